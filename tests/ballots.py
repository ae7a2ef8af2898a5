"""Simulated votes, and photographs that are only rows in a project, for tests that never look at pixels."""

import hashlib

import numpy as np

from oculoop.operations.models import ModelCard, publish_model
from oculoop.store import images, photo_predictions


def add_photo_rows(project, count, per_patient=1):
    """Add 0.jpg, 1.jpg and so on. Returns their ids in that order."""
    ids = [hashlib.sha256(str(i).encode()).hexdigest()[:32] for i in range(count)]
    patients = [f"p{i // per_patient}" for i in range(count)]
    fixed = {"kind": "photo", "width": 1, "height": 1, "person": "tester", "created_at": "2026-01-01"}
    with project.write() as db:
        images.add(
            db,
            [{"id": p, "key": p, "split": "train", "grouped": True} for p in dict.fromkeys(patients)],
            [
                {"id": ids[i], "content_hash": ids[i], "name": f"{i}.jpg", "patient_id": patients[i], **fixed}
                for i in range(count)
            ],
        )
    return ids


def plant_predictions(project, found, voted=()):
    """Put in use a screener without weights, with a prediction and an embedding for each photograph."""
    card = ModelCard("screener", "tiny", {}, [], 0, "", 0, 0, {}, "AUC")
    model = publish_model(project, card, b"", [], None).card
    with project.write() as db:
        photo_predictions.put(db, model.id, found, voted)


def simulated_panel(photos, graders, random, noise=0.35):
    """(photos, graders) grades 0 to 2: each grader sees a photograph's severity through their own noise."""
    severity = random.normal(size=(photos, 1))
    return np.digitize(severity + noise * random.normal(size=(photos, graders)), [0.7, 1.4])


def read_until_three_agree(panel):
    """The panel with -1 for the reads that come after three have agreed."""
    leading = np.max([(panel == grade).cumsum(axis=1) for grade in range(3)], axis=0)
    return np.where(np.pad(leading, ((0, 0), (1, 0)))[:, :-1] < 3, panel, -1)
