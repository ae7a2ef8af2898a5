import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from oculoop.formats.images import encode_png
from oculoop.operations.annotating import set_mask
from oculoop.operations.device_profiles import set_device_profile
from oculoop.operations.importing import import_images
from oculoop.operations.landmarks import load_landmarks
from oculoop.synthetic.scans import make_scan
from oculoop_app.views.scribble.angles import AnglePanel
from oculoop_app.widgets.angles_overlay import STATE_COLOURS
from oculoop_app.widgets.canvas import Canvas

SCAN = make_scan(0, (300, 600))
AOD500_LEFT = 1, 1


@pytest.fixture
def image_id(project, tmp_path):
    (path := tmp_path / "scan.png").write_bytes(encode_png(SCAN.pixels))
    (image_id,) = import_images(project, "scan", [path]).added
    set_mask(project, image_id, SCAN.mask, "imported", "tester")
    return image_id


def measures(user, project):
    user.opens(project.folder, screen="scribble")
    user.presses("M")
    user.rests()
    return user.screen.findChild(AnglePanel), user.screen.findChild(Canvas)


def states(project, image_id):
    return {name: landmark.state for name, landmark in load_landmarks(project, image_id).items()}


def test_scale_then_drag_confirm_hide_and_undo(user, project, image_id):
    panel, canvas = measures(user, project)
    aod = panel.table.item(*AOD500_LEFT)
    assert aod.text() == "–" and "need the scan's scale" in user.reads()
    user.clicks("Set the scale…")
    user.presses("Return")
    assert "cannot be right" in user.reads()
    user.presses("Ctrl+A")
    user.types("26.6667")
    user.presses("Tab", "Tab", "Tab")
    user.types("8")
    user.clicks("Set scale")
    user.rests()
    assert user.dialog is None and "need the scan's scale" not in user.reads()

    proposal, truth = panel.landmarks["left"].xy, SCAN.spurs_xy[0]
    assert QColor(*user.sees(canvas, proposal)).name() == STATE_COLOURS["proposed"]
    user.drags(canvas, proposal, truth)
    assert states(project, image_id) == {"left": "confirmed"}
    assert load_landmarks(project, image_id)["left"].xy == pytest.approx(truth, abs=1)
    assert QColor(*user.sees(canvas, panel.landmarks["left"].xy)).name() == STATE_COLOURS["confirmed"]
    assert float(aod.text()) == pytest.approx(SCAN.aod500_mm[0], abs=0.04)

    user.clicks("The right spur is not visible")
    user.presses("L")
    assert states(project, image_id) == {"left": "confirmed", "right": "not visible", "lens": "confirmed"}
    assert "The right spur is not visible." in user.reads()
    user.presses("Ctrl+Z")
    user.rests()
    assert panel.landmarks["lens"].state == "proposed"

    user.clicks("Place the right spur with a click")
    user.drags(canvas, SCAN.spurs_xy[1])
    assert panel.measurements.parts["right"]["aod500_mm"].value == pytest.approx(SCAN.aod500_mm[1], abs=0.03)


def test_numbers_follow_the_spur_before_it_is_dropped(user, project, image_id):
    set_device_profile(project, SCAN.spacing_um)
    panel, canvas = measures(user, project)
    aod = panel.table.item(*AOD500_LEFT)
    before, (x, y) = float(aod.text()), panel.landmarks["left"].xy
    start, forwards = (canvas.mapFromScene(QPointF(*xy)) for xy in ((x, y), (x + 8, y - 9)))
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(canvas.viewport(), forwards)
    user.rests()
    assert float(aod.text()) > before + 0.1 and states(project, image_id) == {}
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=forwards)
    assert states(project, image_id) == {"left": "confirmed"}


def test_a_spur_dropped_beyond_the_other_is_refused_and_goes_back(user, project, image_id):
    panel, canvas = measures(user, project)
    user.presses("L")
    before = panel.landmarks
    user.drags(canvas, before["left"].xy, (595, 200))
    assert "to the left of the right spur" in user.reads()
    assert panel.landmarks == before
