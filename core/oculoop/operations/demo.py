"""A synthetic study that is ready for Retrain, and the same loops run without a window."""

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np

from oculoop.errors import OculoopError, WeightsUnavailable
from oculoop.formats.images import encode_png, to_grey
from oculoop.formats.manifests import Details
from oculoop.formats.overlays import draw_overlay
from oculoop.operations.annotating import add_stroke, set_mask
from oculoop.operations.images import load_pixels
from oculoop.operations.importing import import_images
from oculoop.operations.projects import DEFAULT_CLASSES, create_project, is_project, open_project
from oculoop.operations.voting import cast_vote, get_scale, owed_photos
from oculoop.progress import Progress, Update, silent, track
from oculoop.selection.splits import Split
from oculoop.store import files, settings
from oculoop.store.project import Project
from oculoop.synthetic.graders import simulate_vote
from oculoop.synthetic.photos import make_photo, random_defect
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_strokes

SCAN_PATIENTS, PHOTO_PATIENTS = 10, 40
SCAN_SHAPE, PHOTO_SIDE_PX = (600, 1200), 640
HEADLESS_SECONDS = 40

_SIMULATOR = "Simulated annotator"
_GRADERS = [f"Simulated grader {letter}" for letter in "ABCDE"]
_SPLITS: tuple[Split, ...] = "train", "train", "validation", "train", "test", "train", "train", "validation"


def create_demo(folder: Path | str, progress: Progress = silent) -> Project:
    """Make the demo study, or open the one that is already in the folder."""
    if is_project(folder):
        with open_project(folder) as project, project.read() as db:
            if not settings.get(db, "demo"):
                raise OculoopError(f"{folder} holds a real project. Give the demo a folder of its own.")
        return open_project(folder)
    project = create_project(folder)
    try:
        with tempfile.TemporaryDirectory() as sources:
            _add_scans(project, Path(sources), progress)
            _add_photos(project, Path(sources), progress)
        with project.write() as db:
            settings.put(db, "demo", True)
    except BaseException:
        project.close()
        shutil.rmtree(project.folder)
        raise
    return project


def _add_scans(project: Project, folder: Path, progress: Progress) -> None:
    """Three scans a patient. Most patients have one scribbled, and a few have one masked."""
    scans, details = [], {}
    for seed in track(range(3 * SCAN_PATIENTS), "Making synthetic scans", progress):
        patient = seed // 3
        scans.append(scan := make_scan(seed, SCAN_SHAPE, patient=patient, hard=seed % 15 == 14))
        path = folder / f"synthetic-{patient + 1:02}-scan-{seed % 3 + 1}.png"
        path.write_bytes(encode_png(scan.pixels))
        details[path] = Details(f"scan {patient}", "OD", _split(patient), scan.spacing_um, "corrected")
    added = import_images(project, "scan", details, edits=details, person=_SIMULATOR, progress=progress).added
    for patient in range(SCAN_PATIENTS - 1):
        image_id, mask = added[3 * patient], scans[3 * patient].mask
        if _split(patient) != "train" or patient == 1:
            set_mask(project, image_id, mask, "imported", _SIMULATOR)
        else:
            for stroke in simulate_strokes(mask, patient):
                add_stroke(project, image_id, stroke, _SIMULATOR)


def _add_photos(project: Project, folder: Path, progress: Progress) -> None:
    """Both eyes of each patient. Three in four are graded until three agree; the rest await votes."""
    truths, details = [], {}
    for seed in track(range(2 * PHOTO_PATIENTS), "Making synthetic photographs", progress):
        photo, eye = make_photo(seed, PHOTO_SIDE_PX, defect=random_defect(seed)), ("OD", "OS")[seed % 2]
        path = folder / f"synthetic-{seed // 2 + 1:02}-{eye}.jpg"
        path.write_bytes(cv2.imencode(".jpg", photo.pixels[..., ::-1])[1].tobytes())
        truths.append((photo.vcdr, photo.defect))
        details[path] = Details(f"photo {seed // 2}", eye, _split(seed // 2))
    added = import_images(
        project, "photo", details, edits=details, person=_SIMULATOR, progress=progress
    ).added
    grades = get_scale(project).grades
    for turn in range(len(_GRADERS)):
        owed = set(owed_photos(project))
        for seed, image_id in enumerate(added):
            if image_id in owed and turn < (len(_GRADERS) if seed < 0.75 * len(added) else seed % 3):
                grader = (seed + turn) % len(_GRADERS)
                cast_vote(
                    project, image_id, grades[simulate_vote(*truths[seed], grader, seed)].id, _GRADERS[grader]
                )


def _split(patient: int) -> Split:
    return _SPLITS[patient % len(_SPLITS)]


def run_demo(project: Project, progress: Progress = silent) -> list[str]:
    """Train both models, then write the report and pictures of the queue. Returns what happened."""
    from oculoop.operations.report import write_report
    from oculoop.operations.scan_queue import scan_queue
    from oculoop.operations.screener import train_screener
    from oculoop.operations.screening import refresh_photo_predictions
    from oculoop.operations.segmenter import refresh_scan_predictions, train_segmenter

    lines = [f"No screen was found, so the demo ran by itself on synthetic data in {project.folder}."]
    for name, train in ("Segmenter", train_segmenter), ("Screener", train_screener):
        try:
            outcome = train(project, seconds=HEADLESS_SECONDS, progress=progress)
        except WeightsUnavailable as error:
            progress(Update("Training", notice=f"{error}\nThe demo goes on without pretrained weights."))
            outcome = train(project, seconds=HEADLESS_SECONDS, pretrained=False, progress=progress)
        lines.append(f"{name}: {outcome.message}")
    refresh_scan_predictions(project, progress=progress)
    refresh_photo_predictions(project, progress=progress)
    pictures = project.folder / "pictures"
    for place, entry in enumerate(scan_queue(project, top=3), start=1):
        files.write_file(pictures / f"next-{place}.png", _picture(project, entry.image.id))
        lines.append(f"Annotate next: {pictures / f'next-{place}.png'} ({entry.reason})")
    write_report(project, pictures / "report.html", progress)
    return [*lines, f"Report: {pictures / 'report.html'}"]


def _picture(project: Project, image_id: str) -> bytes:
    """The model's mask above its uncertainty."""
    from oculoop.operations.segmenter import predict_scan
    from oculoop.segmentation.refine import full_mask

    pixels, prediction = load_pixels(project, image_id), predict_scan(project, image_id)
    mask = full_mask(to_grey(pixels), prediction.probabilities)
    above = draw_overlay(pixels, mask, dict(enumerate(DEFAULT_CLASSES, start=1)), "Mask; uncertainty below")
    doubt = cv2.convertScaleAbs(cv2.resize(prediction.uncertainty, above.shape[1::-1]), alpha=255)
    return encode_png(np.vstack([above, cv2.applyColorMap(doubt, cv2.COLORMAP_INFERNO)[..., ::-1]]))
