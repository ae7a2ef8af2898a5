from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.arrays import UNLABELLED
from oculoop.errors import OculoopError
from oculoop.operations.annotating import (
    add_stroke,
    list_scans,
    load_annotation,
    mark_done,
    redo,
    set_mask,
    set_scribbles,
    undo,
)
from oculoop.operations.projects import add_class, change_class, create_project, list_classes, open_project
from oculoop.segmentation.strokes import Stroke
from oculoop.store import records
from tests.studies import SHAPE, add_noise_images, block_mask, dot

ACTIONS = st.tuples(st.sampled_from([0, 1, 2, UNLABELLED]), st.integers(0, 3)) | st.sampled_from(
    ["undo", "redo", "restart"]
)


@pytest.fixture
def scan(project):
    return add_noise_images(project, "scan", ["a_1"])[0]


@given(st.lists(ACTIONS, min_size=4, max_size=16))
def test_any_sequence_of_strokes_undo_redo_and_restarts_matches_two_stacks(tmp_path_factory, actions):
    project = create_project(tmp_path_factory.mktemp("undo") / "project")
    (scan,) = add_noise_images(project, "scan", ["a_1"])
    drawn, undone = [], []
    for action in actions:
        if action == "restart":
            project.close()
            project = open_project(project.folder)
        elif action in ("undo", "redo"):
            step, source, target = (undo, drawn, undone) if action == "undo" else (redo, undone, drawn)
            assert step(project, scan, "tester") == bool(source)
            if source:
                target.append(source.pop())
        else:
            add_stroke(project, scan, dot(action[0], 4 * action[1], 5), "tester")
            drawn.append(action)
            undone.clear()
        expected = [next((c for c, x in reversed(drawn) if x == place), UNLABELLED) for place in range(4)]
        assert load_annotation(project, scan).scribbles[5, :16:4].tolist() == expected
    project.close()


def test_undo_leaves_other_people_and_other_scans_alone(project):
    first, second = add_noise_images(project, "scan", ["a_1", "a_2"])
    add_stroke(project, first, dot(1, 3, 3), "Grader A")
    add_stroke(project, first, dot(2, 9, 3), "Grader B")
    add_stroke(project, second, dot(1, 3, 3), "Grader A")
    assert undo(project, first, "Grader A")
    assert load_annotation(project, first).scribbles[3, [3, 9]].tolist() == [UNLABELLED, 2]
    assert load_annotation(project, second).scribbles[3, 3] == 1


def test_a_clock_set_back_does_not_reorder_the_work(project, scan, monkeypatch):
    add_stroke(project, scan, dot(1, 3, 3), "tester")

    class EarlierClock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2001, 1, 1, tzinfo=UTC)

    monkeypatch.setattr(records, "datetime", EarlierClock)
    add_stroke(project, scan, dot(2, 3, 3), "tester")
    assert undo(project, scan, "tester") and redo(project, scan, "tester")
    assert load_annotation(project, scan).scribbles[3, 3] == 2


def test_imported_scribbles_lie_under_earlier_strokes(project, scan):
    add_stroke(project, scan, dot(2, 3, 3), "tester")
    assert set_scribbles(project, scan, block_mask(10), "tester")
    assert not set_scribbles(project, scan, block_mask(10), "tester")
    assert load_annotation(project, scan).scribbles[3, [3, 9]].tolist() == [2, 1]


def test_a_mask_keeps_its_origin_and_done_does_not_change_the_revision(project, scan):
    set_mask(project, scan, block_mask(5), "accepted", "tester")
    before = load_annotation(project, scan)
    mark_done(project, scan, "tester")
    (row,) = list_scans(project)
    assert (row.mask_origin, row.done, row.scribbled) == ("accepted", True, False)
    assert load_annotation(project, scan).revision == before.revision
    assert np.array_equal(before.mask, block_mask(5))


def test_a_retired_class_keeps_its_labels_and_its_number(project, scan):
    add_stroke(project, scan, dot(1, 3, 3), "tester")
    change_class(project, 1, "cornea", retired=True)
    assert add_class(project, "lens").id == 3
    assert [(c.id, c.retired) for c in list_classes(project)] == [(1, True), (2, False), (3, False)]
    assert load_annotation(project, scan).scribbles[3, 3] == 1


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda p, s: add_stroke(p, s, dot(7, 1, 1), "tester"), "no class 7"),
        (lambda p, s: add_stroke(p, s, Stroke(1, (), 2), "tester"), "at least one"),
        (lambda p, s: add_stroke(p, s, dot(1, float("nan"), 1), "tester"), "at least one"),
        (lambda p, s: add_stroke(p, s, dot(1, 1, 1), "  "), "who is working"),
        (lambda p, s: add_stroke(p, "nothing", dot(1, 1, 1), "tester"), "no image"),
        (lambda p, s: set_mask(p, s, np.zeros((3, 3), np.uint8), "drawn", "tester"), r"\(24, 32\)"),
        (lambda p, s: set_mask(p, s, np.full(SHAPE, 9, np.uint8), "drawn", "tester"), r"\[9\]"),
    ],
)
def test_bad_edits_are_refused_and_leave_nothing(project, scan, action, cause):
    with pytest.raises(OculoopError, match=cause):
        action(project, scan)
    assert not undo(project, scan, "tester")
