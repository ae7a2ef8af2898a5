"""What a release stored opens whole in every later one. The files hold synthetic data, and never change."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import oculoop
from oculoop.formats.images import encode_png
from oculoop.formats.masks import read_labels
from oculoop.operations.landmarks import load_landmarks
from oculoop.segmentation.biometry.landmarks import Landmark
from oculoop.segmentation.metrics import dice
from oculoop.store import schema
from oculoop.store.database import metadata

FORMAT_1 = Path(__file__).parents[1] / "released" / "format-1"


@pytest.fixture
def released(tmp_path):
    with oculoop.open_project(shutil.copytree(FORMAT_1 / "project", tmp_path / "released")) as project:
        yield project


def scan_ids(project):
    return [scan.id for scan in oculoop.list_images(project, "scan")]


def tissue_pixels(labels):
    return [int((labels == class_id).sum()) for class_id in (1, 2)]


def test_its_tables_are_brought_up_to_those_of_a_new_project(released):
    schema.all_tables()
    with released.read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
    assert oculoop.check_project(released) == []


def test_its_drawing_and_undo_history_are_whole(released):
    masked, scribbled, _ = scan_ids(released)
    annotation = oculoop.load_annotation(released, masked)
    assert (tissue_pixels(annotation.mask), annotation.mask_origin, annotation.done) == (
        [847, 193],
        "imported",
        True,
    )
    assert load_landmarks(released, masked) == {
        "left": Landmark((15.5, 36)),
        "right": Landmark(None, "not visible"),
    }
    scribbles = oculoop.load_annotation(released, scribbled).scribbles
    assert tissue_pixels(scribbles) == [103, 30] and (scribbles[1] == 0).all() and scribbles[5, 100] != 2
    assert oculoop.redo(released, scribbled, "Grader A")
    assert oculoop.load_annotation(released, scribbled).scribbles[5, 100] == 2


def test_its_votes_and_ruling_are_whole(released):
    tally = oculoop.tally_votes(released)
    assert sorted(tally.counts.tolist()) == [[0, 0], *[[0, 3]] * 4, [2, 1], *[[3, 0]] * 2]
    assert tally.counts[tally.adjudicated].tolist() == [[2, 1]] and tally.label[tally.adjudicated] == [1]


def test_its_screener_gives_the_same_answers(released, tmp_path):
    for photo in oculoop.list_images(released, "photo"):
        (tmp_path / photo.name).write_bytes(encode_png(oculoop.load_pixels(released, photo.id)))
    predictions = oculoop.predict_grades(released, tmp_path.glob("eye*.png")).predictions
    found = [predictions[name].p_referable for name in sorted(predictions)]
    assert found == pytest.approx([0.680, 0.681, 0.663, 0.668, 0.681, 0.678, 0.686, 0.681], abs=0.005)


def test_its_segmenter_gives_the_same_mask_there_and_as_an_exported_file(released, project, tmp_path):
    (tmp_path / "scan.png").write_bytes(encode_png(oculoop.load_pixels(released, scan_ids(released)[2])))
    oculoop.import_model(project, FORMAT_1 / "segmenter.oculoop-model", "tester")
    expected = read_labels(FORMAT_1 / "predicted-mask.png")
    for holder in released, project:
        (written,) = oculoop.predict_masks(holder, tmp_path / "scan.png", holder.folder / "out").written
        assert expected.any() and dice(read_labels(written), expected) > 0.95


def test_its_packet_opens_and_its_return_merges(released, tmp_path):
    unmarked = scan_ids(released)[2]
    with oculoop.open_packet(FORMAT_1 / "scans.oculoop-packet", tmp_path / "work") as work:
        assert np.array_equal(oculoop.load_pixels(work, unmarked), oculoop.load_pixels(released, unmarked))
    assert oculoop.merge_returns(released, FORMAT_1 / "scans.oculoop-return").refused == []
    assert tissue_pixels(oculoop.load_annotation(released, unmarked).mask) == [923, 292]
