import csv
import zipfile

import cv2
import numpy as np
import pytest

from oculoop.formats.images import encode_png
from oculoop.grading.protocols import Protocol
from oculoop.operations import voting
from oculoop.operations.annotating import set_mask
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from oculoop_app.views.study.contact_sheet import ContactSheet
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.widgets.table import Table
from tests.graded_photos import GRADERS
from tests.journeys.graders import add_photos, cells, grades, quick_eyes, recorded  # noqa: F401


def turns_to(user, title):
    user.screen.tabs.setCurrentWidget(page := user.screen.pages[title])
    user.rests()
    return page


def answers(user, *texts):
    for text in texts:
        user.clicks(text)
        user.rests()


def picks(user, path):
    user.picks(path)
    user.rests()


def test_votes_are_imported_once_their_values_are_mapped(user, project, tmp_path):
    add_photos(project, tmp_path, 2)
    table = tmp_path / "votes.csv"
    table.write_text("image,A,B,Final\neye000,1,-1,1\neye001,-1,?,\nlost,1,1,\n")
    user.opens(project.folder)
    user.chooses("import_votes")
    picks(user, table)
    dialog = user.dialog
    assert "Unknown value '?'" in dialog.outcome.toPlainText() and "'lost'" in dialog.outcome.toPlainText()
    answers(user, "Import")
    assert "no vote to import" in user.reads()
    dialog.mapping.values["1"].choose("certain")
    dialog.mapping.values["-1"].choose("unlikely")
    dialog.mapping.roles["Final"].choose("adjudicator")
    user.rests()
    answers(user, "Import", "OK")
    assert sorted((v.person, v.grade_id) for v in recorded(project)) == [("A", 1), ("A", 3), ("B", 1)]
    assert [ruling.grade_id for ruling in recorded(project, "adjudication")] == [3]
    assert "3 votes by 2 graders" in user.reads()


def test_study_does_not_unmask_a_grader_unless_they_agree_to_it(user, project, tmp_path):
    add_photos(project, tmp_path, 2, GRADERS[:2])
    user.opens(project.folder, "Grader C", "study")
    for title in ("Graders", "Agreement"):
        turns_to(user, title)
        assert "Masked for now" in user.reads()
    out = tmp_path / "labels.csv"
    for reply in ("Cancel", "Write it anyway"):
        assert not out.exists() and not recorded(project, "unmask")
        user.chooses("export")
        answers(user, "Choose where…")
        picks(user, out)
        answers(user, reply)
    assert [row["votes"] for row in csv.DictReader(out.open(encoding="utf-8-sig"))] == ["2", "2"]
    assert len(recorded(project, "unmask")) == 2
    answers(user, "OK")
    assert "Fleiss kappa" in user.reads()


def test_withdrawing_a_grader_reopens_their_cases(user, project, tmp_path):
    add_photos(project, tmp_path, 2, GRADERS[:2])
    user.opens(project.folder, "Grader A", "study")
    user.clicks("Change the protocol…")
    user.presses("Down", "Tab", "Down", "Return")
    assert voting.get_protocol(project) == Protocol("fixed", 2) and not voting.owed_photos(project)
    page = turns_to(user, "Graders")
    page.findChild(Table).pick(1)
    user.rests()
    answers(user, "Withdraw…", "Withdraw")
    assert len(voting.owed_photos(project)) == 2 and len(recorded(project)) == 4
    answers(user, "Reinstate")
    assert not voting.owed_photos(project)


def test_two_masks_show_their_dice_and_where_they_differ(user, project, tmp_path):
    (tmp_path / "scan.png").write_bytes(encode_png(np.full((40, 60), 90, np.uint8)))
    (scan,) = import_images(project, "scan", [tmp_path / "scan.png"]).added
    for person, right in (("Grader A", 20), ("Grader B", 30)):
        mask = np.zeros((40, 60), np.uint8)
        mask[10:30, :right] = 1
        set_mask(project, scan, mask, "drawn", person)
    user.opens(project.folder, screen="study")
    page = turns_to(user, "Mask agreement")
    assert cells(page.findChild(Table))[0][:3] == ["scan.png", "Grader A and Grader B", "0.800"]
    assert (
        user.sees(page.findChild(Canvas), (10, 20))
        == (90, 90, 90)
        != user.sees(page.findChild(Canvas), (25, 20))
    )


def test_a_patient_is_erased_only_by_the_button_that_says_so(user, project, tmp_path):
    photos = add_photos(project, tmp_path, 2, GRADERS[:1])
    user.opens(project.folder, screen="study")
    for erase, left in ((False, 2), (True, 1)):
        user.chooses("erase")
        user.types(photos[0].name)
        user.presses("Return")
        assert "1 image" in user.reads()
        answers(user, "Erase for good", "OK") if erase else user.presses("Return")
        assert len(list_images(project, "photo")) == len(recorded(project)) == left


@pytest.mark.usefixtures("quick_eyes")
def test_a_packet_goes_out_blanked_and_its_votes_come_back(user, project, tmp_path):
    add_photos(project, tmp_path, 2)
    (outbox := tmp_path / "outbox").mkdir()
    user.opens(project.folder)
    user.chooses("issue_packets")
    user.types("Grader B")
    answers(user, "Next")
    user.drags(user.dialog.findChild(ContactSheet).canvas, (-5, -5), (47.5, 100))
    answers(user, "Issue 1 packet…")
    picks(user, outbox)
    answers(user, "OK")
    assert "1 packet still out" in user.reads()
    (packet,) = outbox.iterdir()
    with zipfile.ZipFile(packet) as archive:
        sent = [archive.read(name) for name in archive.namelist() if name.startswith("images/")]
    sent = np.stack([cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) for data in sent])
    assert sent[:, :, :48].max() < 8 and sent[:, :, 48:].max() > 100

    user.window.open_project(packet)
    user.rests()
    voted = {grades(user, key): int(key) for key in "13"}
    answers(user, "Return my work…")
    picks(user, returned := tmp_path / "work.oculoop-return")
    answers(user, "OK")

    user.opens(project.folder)
    user.chooses("merge_packets")
    picks(user, returned)
    assert "1 file merged" in user.reads()
    assert {v.image_id: v.grade_id for v in recorded(project) if v.person == "Grader B"} == voted
