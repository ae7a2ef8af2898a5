import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from oculoop.grading.protocols import Protocol
from oculoop.operations import voting
from oculoop_app.widgets.table import Table
from tests.graded_photos import GRADERS
from tests.journeys.graders import add_photos, cells, grades, lists, quick_eyes, recorded, shown, widgets  # noqa: F401

pytestmark = pytest.mark.usefixtures("quick_eyes")


def test_a_vote_after_asking_to_see_the_others_is_assisted(user, project, tmp_path):
    add_photos(project, tmp_path, 2, GRADERS[:1])
    user.opens(project.folder, "Grader B", "review")
    seen = shown(user)
    user.presses("J", "1", "J")
    assert "Grader A" not in user.reads() and not recorded(project, "adjudication")
    user.presses("O")
    user.clicks("Show this one")
    assert "Grader A: " in user.reads()
    user.presses("D")
    assert shown(user) != seen and "Grader A" not in user.reads()
    user.goes_to("grade")
    grades(user, "1"), grades(user, "1")
    assert {v.image_id for v in recorded(project) if v.assisted} == {seen}


def test_a_panel_is_typed_key_by_key_and_the_entropy_follows(user, project, tmp_path):
    add_photos(project, tmp_path, 2)
    user.opens(project.folder, screen="review")
    user.presses("O")
    user.clicks("Show all 2")
    user.rests()
    user.presses("A", "P")
    user.types("Grader A, Grader B, Grader C")
    user.presses("Return")
    for key, entropy in (
        ("1", "0.00, simple, provisional"),
        ("1", "0.00"),
        ("2", "0.58, hard"),
        ("3", "0.58"),
    ):
        first = grades(user, key)
        assert entropy in user.reads()
    user.clicks("Grader A: certain")
    assert "1.00, hard" in user.reads()
    user.presses("D")
    grades(user, "0")
    second = grades(user, "3")
    assert {(v.image_id, v.person, v.grade_id) for v in recorded(project)} == {
        (first, "Grader A", 3),
        (first, "Grader B", 1),
        (first, "Grader C", 2),
        (second, "Grader B", 3),
    }
    user.waits_until(lambda: [row[1] for row in cells(user.screen.listing.table)] == ["3", "1"])


def test_the_histogram_and_the_filters_narrow_the_list(user, project, tmp_path):
    photos = add_photos(project, tmp_path, 3)
    voting.set_protocol(project, Protocol("fixed", 3))
    for photo, votes in zip(photos, ((1, 1, 1), (1, 1, 2), (1, 2, 3)), strict=True):
        voting.enter_panel(project, photo.id, dict(zip(GRADERS, votes, strict=False)), "typist")
    user.opens(project.folder, screen="review")

    def listed():
        return [row[0] for row in cells(user.screen.listing.table)]

    lists(user, "hard")
    assert listed() == [photos[1].name, photos[2].name]
    plot = user.screen.histogram._plot
    bar = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(0.95, 0.5)))
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=bar)
    assert listed() == [photos[2].name]
    lists(user, "simple")
    assert "No photograph matches" in user.reads()
    user.clicks("Entropy 0.9 to 1.0  ×")
    assert listed() == [photos[0].name] and shown(user) == photos[0].id


def test_markup_in_names_and_notes_stays_text(user, project, tmp_path):
    name, note = "<b>Grader</b> &A", "<img src=x> <i>thin</i> rim"
    voting.set_protocol(project, Protocol("fixed", 2))
    (photo,) = add_photos(project, tmp_path, 1, GRADERS[1:2])
    voting.cast_vote(project, photo.id, 1, name, note=note)
    user.opens(project.folder, screen="review")
    assert name in user.reads() and note in user.reads()
    user.presses("P")
    user.types(name)
    user.goes_to("study")
    user.screen.tabs.setCurrentIndex(1)
    user.rests()
    labels = [each for each in widgets(user, QLabel) if "<" in each.text()]
    assert len(labels) >= 3 and all(each.textFormat() == Qt.TextFormat.PlainText for each in labels)
    tips = [each.toolTip() for each in widgets(user) if "Grader" in each.toolTip()]
    table = user.screen.tabs.currentWidget().findChild(Table)
    tips.append(table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole))
    assert len(tips) >= 2 and all(name in QTextDocumentFragment.fromHtml(tip).toPlainText() for tip in tips)
