"""The whole AS-OCT loop in the real window, with real worker processes and a tiny network."""

import numpy as np

from oculoop.operations.models import current_model, list_models
from oculoop.operations.segmenter import scan_uncertainties
from oculoop.segmentation.metrics import class_dice
from oculoop.synthetic.scribbles import simulate_strokes
from tests.journeys.scans import draws, drops, scan_on_screen, write_scans
from tests.tiny_segmenter import TINY


def test_import_draw_retrain_and_reopen(user, tmp_path):
    phantoms = write_scans(tmp_path / "øjne 眼", 4)
    user.starts()
    user.clicks("New project")
    user.types("Angles")
    user.presses("Return")
    assert "Who is working?" in user.reads()
    user.types("Grader A")
    user.presses("Return")
    user.rests()
    assert "No scans yet" in user.reads()

    drops(user, tmp_path / "øjne 眼")
    user.clicks("Import")
    user.rests()
    assert "A few strokes are enough" in user.reads()
    desk, worklist, project = user.screen.desk, user.screen.worklist, user.session.project
    reasons_without_model = set(worklist.reasons.values())

    drawn = {}
    for _ in range(2):
        image = scan_on_screen(user).image
        truth = phantoms[image.name].mask
        draws(user, *simulate_strokes(truth, 0))
        assert class_dice(scan_on_screen(user).mask, truth)[1] > 0.7
        drawn[image.id] = scan_on_screen(user).annotation.scribbles
        user.presses("Return")
        user.rests()
    assert len(drawn) == 2
    assert "2 of 4 done" in user.reads()

    # Offline, with no weights, the choice is the user's.
    user.presses("Ctrl+R")
    user.waits_until(lambda: user.dialog, seconds=120)
    assert "pretrained weights are not on this computer" in user.reads()
    assert list_models(project) == []
    user.session.training.presets["segmenter"] = TINY
    user.clicks("Train without them")
    assert user.session.training.running
    user.presses("0")
    user.drags(desk.canvas, (5, 5), (20, 5))
    assert scan_on_screen(user).annotation.scribbles[5, 10] == 0
    user.presses("Ctrl+Z")

    user.waits_until(lambda: scan_on_screen(user).prediction, seconds=180)
    user.waits_until(lambda: "up to date" in user.reads())
    user.rests()
    assert "The new model is in use" in user.reads()
    assert len(scan_uncertainties(project)) == 4
    assert set(worklist.reasons.values()) - reasons_without_model - {""}
    scan = scan_on_screen(user)
    assert not scan.scribbled
    assert class_dice(scan.mask, phantoms[scan.image.name].mask)[1] > 0.5

    without = desk.canvas.grab().toImage()
    user.presses("U")
    assert desk.canvas.grab().toImage() != without
    user.presses("Ctrl+Return")
    assert "Full mask (accepted)" in user.reads()

    user.goes_to("models")
    assert current_model(project, "segmenter").id in user.reads()
    assert len(user.screen.page.curves.lines["Training loss"].xData) > 0

    user.quits()
    user.starts()
    user.window.welcome.recent.itemActivated.emit(user.window.welcome.recent.item(0))
    user.rests()
    assert user.session.person == "Grader A"
    assert scan_on_screen(user).image.id == scan.image.id
    assert np.array_equal(scan_on_screen(user).annotation.mask, scan.mask)
    assert "A few strokes are enough" not in user.reads()
    for image_id, scribbles in drawn.items():
        user.screen.open_scan(image_id)
        user.rests()
        assert np.array_equal(scan_on_screen(user).annotation.scribbles, scribbles)
    assert user.session.inference.pid is None
