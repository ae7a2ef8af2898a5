"""The shell: actions, errors, opening projects, the worklist and the Models screen."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from oculoop.formats.packets import RETURN_SUFFIX
from oculoop.operations import annotating, backups
from oculoop.operations.annotating import list_scans
from oculoop.operations.merging import merge_returns
from oculoop.operations.models import ModelCard, current_model, publish_model
from oculoop.operations.packets import issue_packets, plan_packets
from oculoop.operations.projects import create_project
from oculoop_app.actions import MENUS, SCREEN_NAMES
from oculoop_app.widgets.worklist import Worklist
from tests.journeys.scans import add_scans, drops, scan_on_screen


def test_every_screen_fits_a_small_display_with_no_key_used_twice(user, project, tmp_path):
    add_scans(project, tmp_path / "scans", 1)
    user.opens(project.folder, person="<h1>Grader A")
    actions = [user.window.menus[row.id] for groups in MENUS.values() for group in groups for row in group]
    for name in SCREEN_NAMES:
        user.goes_to(name)
        keys = [key.toString() for action in actions if action.isVisible() for key in action.shortcuts()]
        assert len(keys) == len(set(keys))
        needed = user.window.minimumSizeHint()
        assert needed.width() <= 1366 and needed.height() <= 690, name
    naming = [each for each in user.window.findChildren(QLabel) if "<h1>" in each.text()]
    assert naming and all(each.textFormat() == Qt.TextFormat.PlainText for each in naming)
    user.goes_to("scribble")
    user.presses("F1")
    assert "Retrain\nCtrl+R" in user.reads()


def test_an_unexpected_error_is_calm_logged_and_loses_nothing(user, project, tmp_path, monkeypatch, caplog):
    add_scans(project, tmp_path / "scans", 1)
    user.opens(project.folder)
    user.drags(user.screen.desk.canvas, (20, 20), (60, 20))
    monkeypatch.setattr(annotating, "undo", lambda *_: {}["Smith_OD.png"])
    user.presses("Ctrl+Z")
    assert "Everything before it is saved" in user.reads()
    assert "Smith" not in (project.logs / "failures.log").read_text(encoding="utf-8")
    assert scan_on_screen(user).scribbled
    caplog.clear()


def test_a_project_that_will_not_open_leaves_the_open_one_and_offers_its_backup(user, project, tmp_path):
    with create_project(tmp_path / "damaged") as damaged:
        add_scans(damaged, tmp_path / "scans", 1)
        backups.back_up(damaged)
    damaged.database.write_bytes(b"not a database" * 500)
    user.opens(project.folder)
    user.window.open_project(tmp_path / "gone")
    assert "no Oculoop project" in user.reads()
    user.clicks("OK")
    drops(user, damaged.folder)
    assert user.session.project.folder == project.folder
    user.clicks("Restore")
    user.rests()
    assert scan_on_screen(user).image.name == "p0_0.png"


def test_a_project_in_a_synced_folder_is_offered_a_move(user, tmp_path):
    create_project(tmp_path / "OneDrive" / "study").close()
    user.opens(tmp_path / "OneDrive" / "study")
    user.clicks("Move it")
    user.rests()
    assert user.session.project.folder == (tmp_path / "home" / "Oculoop" / "study").resolve()


def test_a_packet_opens_as_its_grader_with_nothing_to_train_and_is_returned(user, project, tmp_path):
    add_scans(project, tmp_path / "scans", 2)
    (tmp_path / "out").mkdir()
    issue_packets(project, plan_packets(project, "scan", ["Grader B"]), tmp_path / "out", "tester")
    user.starts()
    drops(user, *(tmp_path / "out").iterdir())
    user.drags(user.screen.desk.canvas, (20, 20), (60, 20))
    assert user.session.person == "Grader B"
    assert not any(user.window.menus[name].isVisible() for name in ("retrain", "go_study", "import_scans"))
    user.clicks("Return\nwork")
    user.picks(tmp_path / "mine")
    user.rests()
    merge_returns(project, [tmp_path / f"mine{RETURN_SUFFIX}"])
    assert sum(scan.scribbled for scan in list_scans(project)) == 1


def test_a_long_worklist_reads_only_what_shows_and_folds_frames(user, project, tmp_path):
    add_scans(project, tmp_path / "scans", 1)
    (scan,) = list_scans(project)
    frames = (
        replace(
            scan.image, id=f"{n // 128}-{n % 128}", content_hash=str(n // 128), frame=n % 128, frame_count=128
        )
        for n in range(32_000)
    )
    read = []
    worklist = Worklist(lambda image_id: read.append(image_id) or np.zeros((8, 8), np.uint8))
    user.qtbot.addWidget(worklist)
    worklist.resize(240, 700)
    worklist.show()
    worklist.set_scans([replace(scan, image=image) for image in frames])
    user.waits_until(lambda: read)
    user.rests()
    assert worklist.view.model().rowCount() == 250
    assert len(read) < 15
    worklist.set_current("7-127")
    assert worklist.view.model().rowCount() == 249 + 128
    assert worklist.beside(1) == "8-0"


@pytest.fixture
def two_screeners(project):
    def scores(auc):
        metrics = {"AUC": {"value": auc, "ci": [auc - 0.05, auc + 0.05]}}
        roc, confusion = [[0, 0], [0.1, 0.8], [1, 1]], [[17, 3], [4, 26]]
        return {
            "validation": {
                "all": {"photos": 50, "patients": 25, "metrics": metrics, "roc": roc, "confusion": confusion}
            }
        }

    cards = (
        ModelCard(
            "screener",
            "quick",
            {},
            ["no", "yes"],
            0,
            "CPU",
            2,
            1,
            {"annotations": 9},
            "AUC",
            auc,
            scores(auc),
        )
        for auc in (0.8, 0.9)
    )
    return [publish_model(project, card, b"weights", [], None).card for card in cards]


def test_models_are_compared_and_rolled_back_with_one_click(user, project, two_screeners):
    user.opens(project.folder, screen="models")
    assert "No model yet" in user.reads()
    user.screen.tabs.setCurrentIndex(1)
    user.rests()
    assert {"0.900", "0.800", "0.900  (0.850 to 0.950)", "17", "26"} <= set(user.reads().splitlines())
    user.clicks("Roll back")
    assert current_model(project, "screener") == two_screeners[0]
    assert "Model in use: AUC 0.800" in user.reads()


def test_closing_asks_before_it_cancels_a_training(user, project, two_screeners):
    user.opens(project.folder, screen="models")
    user.presses("Ctrl+R")
    user.window.close()
    user.clicks("Keep training")
    assert user.session.training.running
    user.clicks("Cancel")
    assert "cancelled" in user.reads()
    assert current_model(project, "screener") == two_screeners[1]
