"""A project of any size, written in bulk: simulated votes and predictions on rows that share a few files."""

from dataclasses import asdict

import numpy as np
from PIL import Image as Picture

from oculoop.operations.images import list_images, thumbnail_path
from oculoop.operations.importing import import_images
from oculoop.operations.models import ModelCard, publish_model
from oculoop.operations.projects import create_project
from oculoop.store import images, photo_predictions, records, votes
from oculoop.store.photo_predictions import PhotoPrediction
from oculoop.store.votes import Vote
from oculoop.synthetic.photos import make_photo
from oculoop.synthetic.scans import make_scan

GRADERS = [f"Grader {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTU"]
PHOTO_SIZE_XY = 2048, 1536
BATCH = 10_000
SPLITS = ["train"] * 14 + ["validation"] * 3 + ["test"] * 3


def build_project(folder, scans, photos):
    random = np.random.default_rng(0)
    sources = folder.with_name(f"{folder.name}-files")
    with create_project(folder) as project:
        for kind, count in (("scan", scans), ("photo", photos)):
            (sources / kind).mkdir(parents=True)
            for seed in range(4):
                _picture(kind, seed).save(sources / kind / f"{seed}.jpg", quality=92)
            import_images(project, kind, [sources / kind])
            _multiply(project, kind, count, random)
        with project.read() as db:
            ids = votes.photo_column(db, "id")
        card = ModelCard(
            "screener",
            "quick",
            {},
            ["unlikely", "suspect", "certain"],
            0,
            "cpu",
            0,
            0,
            {"annotations": 0},
            "AUC",
        )
        model_id = publish_model(project, card, b"simulated", [], None).card.id
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            with project.write() as db:
                votes.add(db, [vote for image_id in batch for vote in _votes(image_id, random)])
                photo_predictions.put(db, model_id, {image_id: _prediction(random) for image_id in batch}, ())


def _picture(kind, seed):
    if kind == "scan":
        return Picture.fromarray(make_scan(seed).pixels)
    return Picture.fromarray(make_photo(seed, (384, 512)).pixels).resize(PHOTO_SIZE_XY)


def _multiply(project, kind, count, random):
    real = list_images(project, kind)
    shared = [{k: v for k, v in asdict(image).items() if k in images.images.c} for image in real]
    patients = [
        {"id": f"{kind}-{n}", "key": f"{kind}-{n}", "split": SPLITS[n % len(SPLITS)], "grouped": True}
        for n in range(count // 2)
    ]
    own = {"person": "tester", "created_at": records.now()}
    rows = [
        shared[n % len(real)]
        | own
        | {"id": random.bytes(16).hex(), "name": f"{n:06}.jpg", "patient_id": f"{kind}-{n // 2}"}
        for n in range(count - len(real))
    ]
    with project.write() as db:
        images.add(db, patients, rows)
    if kind == "scan":
        thumbnails = [thumbnail_path(project, image.id).read_bytes() for image in real]
        for n, row in enumerate(rows):
            thumbnail_path(project, row["id"]).write_bytes(thumbnails[n % len(real)])


def _votes(image_id, random):
    """Three or four, 3.3 on average, of which some are drawn at random: many photographs stay open."""
    count, truth = 3 + (random.random() < 0.3), random.integers(1, 4)
    grades = np.where(random.random(count) < 0.3, random.integers(1, 4, count), truth).tolist()
    return [
        Vote(image_id, GRADERS[grader], "vote", grade, first_reads=3, seconds=4.0)
        for grader, grade in zip(random.permutation(len(GRADERS)), grades, strict=False)
    ]


def _prediction(random):
    p = random.dirichlet(np.ones(3)).tolist()
    said = PhotoPrediction(
        tuple(p), "unlikely", 1 - p[0], 0.5, p[0] < 0.5, random.random(), "simple", random.random()
    )
    return said, random.normal(size=32).astype(np.float32)
