"""Importing in the window: drop, check the grouping, import or stop."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from oculoop.operations import intake
from oculoop.operations.annotating import load_annotation
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from tests.core.clinic_files import corner_mask, noise, save, save_dicom, save_scans
from tests.graded_photos import write_photos
from tests.journeys.scans import drops


@pytest.fixture
def importer(user, project):
    user.opens(project.folder)
    user.chooses("import_scans")
    return user


def table(user):
    files = user.dialog.table.model()
    lines = [[files.index(row, column).data() for column in range(5)] for row in range(files.rowCount())]
    return {name: rest for name, *rest in lines}


def selects(user, name):
    view = user.dialog.table
    cell = view.visualRect(view.model().index(list(table(user)).index(name), 0))
    QTest.mouseClick(
        view.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, cell.center()
    )


def test_the_user_sees_what_will_happen_and_corrects_the_grouping(importer, project, tmp_path):
    user, folder = importer, tmp_path / "in"
    save_scans(folder, "A_OD_1.png", "A_OS_2.png", "odd one.png")
    save(folder / "copy.png", noise(0))
    save_dicom(folder / "volume.dcm", noise(9, (3, 8, 8)))
    (folder / "notes.txt").touch()
    assert "Drop files or folders here" in user.reads()
    drops(user, folder)
    assert "6 new scans of 4 patients, 1 duplicate, 1 file skipped" in user.reads()
    assert "counts as a patient of its own" in user.reads()
    assert table(user)["notes.txt"][0] == "Skipped" and table(user)["copy.png"][0] == "Duplicate"
    assert table(user)["volume.dcm"][1] == "DICOM patient 1" and "INVENTED" not in str(table(user))

    user.dialog.grouping.rule.setCurrentText("The file name up to the first _")
    user.rests()
    assert table(user)["A_OS_2.png"][1:3] == ["A", "OS"]
    selects(user, "odd one.png")
    QTest.keyClicks(user.dialog.grouping.patient, "a")
    QTest.keyClick(user.dialog.grouping.patient, Qt.Key.Key_Return)
    user.rests()
    user.clicks("Left eye (OS)")
    user.rests()
    assert "of 2 patients" in user.reads() and not list_images(project, "scan")

    user.dialog.link.setChecked(True)
    with user.qtbot.waitSignal(user.session.images_changed):
        user.clicks("Import")
    user.rests()
    first, _, odd, frame, *_ = list_images(project, "scan")
    assert user.dialog is None
    assert (odd.patient_id, odd.eye) == (first.patient_id, "OS") and frame.patient_id != first.patient_id
    assert odd.link == str(folder / "odd one.png")


def test_a_manifest_among_the_files_is_used_and_its_faults_hold_the_import_back(importer, project, tmp_path):
    user = importer
    save_scans(tmp_path / "in", "a.png", "b.png")
    (tmp_path / "in" / "manifest.csv").write_text("image,patient,eye\na,<b>P</b>,up\n")
    (tmp_path / "better.csv").write_text("image;patient;split\na;<b>P</b>;test\nb;<b>P</b>;\n")
    user.dialog.kind.setCurrentText("Fundus photographs")
    drops(user, tmp_path / "in")
    assert "Row 2 of manifest.csv has 'up'" in user.reads()
    with pytest.raises(AssertionError, match="No button"):
        user.clicks("Import")
    user.clicks("Do without it")
    user.clicks("Use a manifest…")
    user.picks(tmp_path / "better.csv")
    user.rests()
    assert table(user)["b.png"][1] == "<b>P</b>"
    user.clicks("Import")
    user.rests()
    assert [photo.split for photo in list_images(project, "photo")] == ["test", "test"]


def test_stopping_imports_nothing_and_the_user_can_go_again(importer, project, tmp_path, monkeypatch):
    user = importer
    drops(user, *save_scans(tmp_path / "in", "a.png", "b.png"))
    slow_disk, put = threading.Event(), intake.files.put
    monkeypatch.setattr(intake.files, "put", lambda *arguments: slow_disk.wait(20) and put(*arguments))
    user.clicks("Import")
    user.clicks("Stop")
    slow_disk.set()
    user.rests()
    assert "Nothing was imported" in user.reads() and not list_images(project, "scan")
    (tmp_path / "in" / "b.png").write_bytes(b"spoilt since it was checked")
    user.clicks("Import")
    user.rests()
    assert "Imported 1 scan." in user.reads() and table(user)["b.png"][0] == "Skipped"
    user.clicks("Close")
    assert user.dialog is None


def test_masks_are_checked_against_their_scans(importer, project, tmp_path):
    user = importer
    scan, _ = import_images(project, "scan", save_scans(tmp_path / "in", "a.png", "b.png")).added
    save(tmp_path / "masks" / "a.png", corner_mask())
    save(tmp_path / "masks" / "b.png", corner_mask((30, 30)))
    user.dialog.kind.setCurrentText("Full masks")
    user.clicks("Add a folder…")
    user.picks(tmp_path / "masks")
    user.rests()
    assert table(user)["a.png"][3] == "For in/a.png" and "30 x 30" in table(user)["b.png"][3]
    with user.qtbot.waitSignal(user.session.annotations_changed):
        user.clicks("Import")
    assert np.array_equal(load_annotation(project, scan).mask, corner_mask())


def test_imported_photographs_bring_up_the_screen_that_grades_them(user, project, tmp_path):
    write_photos(tmp_path / "photos", range(2), size=96)
    user.opens(project.folder)
    user.clicks("Import fundus photographs…")
    drops(user, tmp_path / "photos")
    user.clicks("Import")
    user.rests()
    assert {"Grading as tester", "2 to go"} <= set(user.reads().splitlines())
