"""Drawing with mouse and pen, read back from the screen and from the disk."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QLineEdit

from oculoop.arrays import UNLABELLED
from oculoop.errors import OculoopError
from oculoop.formats.images import encode_png
from oculoop.operations import annotating
from oculoop.operations.annotating import load_annotation
from oculoop.operations.importing import import_images
from oculoop.operations.projects import list_classes
from oculoop_app.theme import class_colour
from tests.journeys.scans import add_scans, scan_on_screen

CORNEA, IRIS = (class_colour(class_id).getRgb()[:3] for class_id in (1, 2))


@pytest.fixture
def canvas(user, project, tmp_path):
    add_scans(project, tmp_path / "scans", 3)
    user.opens(project.folder)
    user.clicks("Got it")
    return user.screen.desk.canvas


def stored(user):
    return load_annotation(user.session.project, user.screen.desk.image_id)


def test_paint_lands_under_the_cursor_after_zoom_and_pan(user, canvas):
    at = canvas.viewportTransform().map(QPointF(100, 60))
    no_keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(canvas.viewport(), QWheelEvent(at, at, QPoint(), QPoint(0, 600), *no_keys))
    assert canvas.to_image(at).toTuple() == pytest.approx((100, 60), abs=0.2)
    user.drags(canvas, (100, 60), (95, 58), button=Qt.MouseButton.RightButton)
    assert canvas.to_image(at).toTuple() == pytest.approx((105, 62), abs=0.3)

    user.presses("2", *"[" * 5)
    user.drags(canvas, (101.4, 59.6))
    assert np.argwhere(stored(user).scribbles == 2).tolist() == [[60, 101]]
    assert user.sees(canvas, (101, 60)) == IRIS


def test_paint_lands_under_the_cursor_on_a_scaled_display(tmp_path):
    """Qt reads the scale once, as it starts."""
    test = f"{__file__}::{test_paint_lands_under_the_cursor_after_zoom_and_pan.__name__}"
    command = [sys.executable, "-m", "pytest", test, "-p", "no:cacheprovider", f"--basetemp={tmp_path}"]
    ran = subprocess.run(command, env=os.environ | {"QT_SCALE_FACTOR": "1.5"}, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


def test_the_pens_eraser_end_erases_in_one_step(user, canvas):
    user.drags(canvas, (20, 20), (60, 20))
    kind, end = QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Eraser
    pen = QPointingDevice("pen", 1, kind, end, QInputDevice.Capability.Position, 1, 1)
    left = Qt.MouseButton.LeftButton
    touch = QTabletEvent(
        QEvent.Type.TabletPress,
        pen,
        QPointF(9, 9),
        QPointF(9, 9),
        1,
        0,
        0,
        0,
        0,
        0,
        Qt.KeyboardModifier.NoModifier,
        left,
        left,
    )
    QApplication.sendEvent(canvas.viewport(), touch)
    # Qt follows an unaccepted pen event with the mouse event that draws.
    assert not touch.isAccepted()
    user.drags(canvas, (30, 20), (35, 20), (40, 20))
    assert stored(user).scribbles[20, [22, 35, 58]].tolist() == [1, UNLABELLED, 1]
    user.presses("Ctrl+Z")
    assert stored(user).scribbles[20, 35] == 1


def test_a_fine_brush_on_a_large_scan_repaints_only_its_surroundings(user, project, tmp_path):
    class Repaints(QObject):
        area = 0

        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                self.area += event.rect().width() * event.rect().height()
            return False

    (tmp_path / "large.png").write_bytes(encode_png(np.zeros((2000, 3000), np.uint8)))
    import_images(project, "scan", [tmp_path / "large.png"])
    user.opens(project.folder)
    canvas = user.screen.desk.canvas
    user.presses(*"[" * 16)
    canvas.tool.hover(QPointF(1000, 500))
    user.rests()
    repaints = Repaints()
    canvas.viewport().installEventFilter(repaints)
    canvas.tool.press(QPointF(1000, 500))
    canvas.tool.drag(QPointF(1100, 520))
    user.rests()
    assert 0 < repaints.area < 0.02 * canvas.width() * canvas.height()
    assert canvas.viewport().cursor().shape() == Qt.CursorShape.CrossCursor
    assert CORNEA in [user.sees(canvas, (1050, y)) for y in range(504, 517, 2)]


def test_undo_history_is_there_on_return_and_after_a_restart(user, canvas, project):
    user.drags(canvas, (20, 20), (60, 20))
    user.drags(canvas, (20, 40), (60, 40))
    user.presses("D")
    user.rests()
    assert not scan_on_screen(user).scribbled
    user.presses("A")
    user.rests()
    user.presses("Ctrl+Z")
    assert (user.sees(canvas, (40, 20)) == CORNEA) and (user.sees(canvas, (40, 40)) != CORNEA)
    user.quits()
    user.opens(project.folder)
    user.presses("Ctrl+Shift+Z")
    assert user.sees(user.screen.desk.canvas, (40, 40)) == CORNEA


def test_a_stroke_never_spills_onto_the_next_scan(user, canvas, project):
    canvas.tool.press(QPointF(20, 20))
    user.presses("D")
    user.rests()
    user.drags(canvas, (90, 90))
    assert stored(user).scribbles[20, 20] == stored(user).scribbles[55, 55] == UNLABELLED
    assert sum(scan.scribbled for scan in annotating.list_scans(project)) == 1


def test_full_mask_by_polygon_fill_and_eraser(user, canvas):
    user.presses("P")
    for corner in (20, 20), (80, 20), (80, 60), (20, 60), (20, 20):
        user.drags(canvas, corner)
    assert (stored(user).mask == 1).sum() == 61 * 41
    assert stored(user).mask_origin == "drawn"
    user.presses("E")
    user.drags(canvas, (50, 10), (50, 70))
    user.presses("2", "F")
    user.drags(canvas, (70, 40))
    assert stored(user).mask[40, [30, 50, 70]].tolist() == [1, 0, 2]
    filled = user.sees(canvas, (70, 40))
    user.presses("O")
    assert filled != user.sees(canvas, (70, 40))
    assert len(set(user.sees(canvas, (70, 40)))) == 1
    user.presses(*["Ctrl+Z"] * 3)
    assert stored(user).mask is None


def test_a_corrected_preview_stays_accepted(user, canvas):
    user.drags(canvas, (100, 20), (150, 20))
    user.presses("Ctrl+Return")
    user.drags(canvas, (20, 100), (30, 100))
    assert (stored(user).mask_origin, stored(user).mask[100, 25]) == ("accepted", 1)


def test_a_failed_write_is_shown_and_nothing_moves_on(user, canvas, monkeypatch):
    def full_disk(*arguments, **keywords):
        raise OculoopError("The disk is full.")

    image_id = user.screen.desk.image_id
    monkeypatch.setattr(annotating, "add_stroke", full_disk)
    monkeypatch.setattr(annotating, "mark_done", full_disk)
    user.drags(canvas, (20, 20), (60, 20))
    assert "The disk is full." in user.reads()
    user.clicks("OK")
    user.rests()
    assert scan_on_screen(user).mask is None
    assert user.sees(canvas, (40, 20)) != CORNEA
    user.presses("Return")
    assert "The disk is full." in user.reads()
    assert user.screen.desk.image_id == image_id


def test_an_annotation_that_fails_to_load_is_not_shown_as_empty(user, project, tmp_path):
    (image_id,) = add_scans(project, tmp_path / "scans", 1)
    annotating.set_mask(project, image_id, np.ones((128, 256), np.uint8), "drawn", "tester")
    revision = annotating.annotation_revision(project, image_id)
    (file,) = (path for path in project.masks.rglob("*") if path.is_file())
    intact = file.read_bytes()
    file.write_bytes(intact[:20])
    user.opens(project.folder)
    assert "could not be opened" in user.reads()
    assert not user.screen.desk.canvas.isVisible()
    user.presses("Ctrl+Return", "Ctrl+Z")
    user.chooses("empty_mask")
    assert annotating.annotation_revision(project, image_id) == revision
    file.write_bytes(intact)
    user.clicks("Try again")
    user.rests()
    assert scan_on_screen(user).mask.all()


def test_a_retired_class_keeps_its_labels_and_others_keep_their_keys(user, canvas, project):
    user.drags(canvas, (20, 20), (60, 20))
    user.chooses("edit_classes")
    user.types("<b>lens</b>")
    user.clicks("In use")
    user.dialog.findChildren(QLineEdit)[1].setText("Iris & root")
    user.clicks("Save")
    names = [(tissue.name, tissue.retired) for tissue in list_classes(project)]
    assert names == [("cornea", True), ("Iris & root", False), ("<b>lens</b>", False)]
    user.presses("3", "1")
    user.drags(canvas, (20, 40), (60, 40))
    assert stored(user).scribbles[[20, 40], 40].tolist() == [1, 3]


def test_enter_in_the_search_box_finds_a_scan_and_marks_nothing_done(user, canvas, project):
    user.presses("Ctrl+L")
    user.types("p1_2")
    user.presses("Return")
    user.rests()
    assert scan_on_screen(user).image.name == "p1_2.png"
    assert not any(scan.done for scan in annotating.list_scans(project))
