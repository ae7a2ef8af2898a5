import time

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from oculoop.errors import OculoopError
from oculoop.operations.images import get_image
from oculoop.operations.originals import original_path
from oculoop_app.widgets import photo
from tests.journeys.graders import add_photos, grades, quick_eyes, recorded, shown  # noqa: F401


@pytest.fixture
def grader(user, project, tmp_path):
    add_photos(project, tmp_path, 4)
    user.opens(project.folder, "Grader A", "grade")
    return user


def test_a_burst_of_keys_casts_one_vote_on_the_photograph_that_was_seen(grader, project, monkeypatch):
    first = shown(grader)
    grader.screen.canvas._painted_at -= 60
    monkeypatch.setattr("oculoop_app.widgets.photo.LEAST_SECONDS_SEEN", 60)
    grader.presses("2", "1", "1")
    grader.rests()
    grader.presses("3", "S")
    assert [(vote.image_id, vote.grade_id) for vote in recorded(project)] == [(first, 2)]
    assert not recorded(project, "skip") and "ignored" in grader.reads()


@pytest.mark.usefixtures("quick_eyes")
class TestWithQuickEyes:
    def test_a_held_key_votes_once(self, grader, project):
        for repeat in (False, True, True):
            shown(grader)
            held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1", repeat)
            grader.waits_until(grader.window.isActiveWindow)
            QApplication.sendEvent(grader.screen.canvas, held)
        assert len(recorded(project)) == 1

    def test_no_vote_is_cast_on_a_photograph_that_is_still_loading(self, grader, project, monkeypatch):
        load = photo.load_photo
        monkeypatch.setattr(photo, "load_photo", lambda *which: (time.sleep(0.1), load(*which))[1])
        grader.screen.refresh()
        grader.waits_until(lambda: grader.screen.deck.image_id)
        grader.presses("1")
        assert not recorded(project)
        assert grades(grader, "2") == recorded(project)[0].image_id

    def test_a_failed_write_is_shown_and_stays_on_the_photograph(self, grader, project, monkeypatch):
        def full(*_):
            raise OculoopError("The disk is full.")

        grader.presses("N")
        grader.types("keep 1 of me")
        grader.presses("Return")
        with monkeypatch.context() as patch:
            patch.setattr("oculoop.store.votes.add", full)
            image_id = grades(grader, "1")
        assert "The disk is full." in grader.reads()
        grader.clicks("OK")
        assert grades(grader, "2") == image_id
        assert [(vote.grade_id, vote.note) for vote in recorded(project)] == [(2, "keep 1 of me")]

    def test_undo_goes_back_through_votes_and_skips(self, grader, project):
        first, second = grades(grader, "1"), grades(grader, "S")
        assert "2 to go, 1 skipped" in grader.reads()
        for expected in (second, first):
            grader.presses("Ctrl+Z")
            assert shown(grader) == expected
        grader.rests()
        assert not recorded(project) and "4 to go" in grader.reads()

    def test_skipped_photographs_come_back_on_request(self, grader):
        skipped = [grades(grader, key) for key in "1S11"][1]
        grader.clicks("Grade the skipped ones")
        assert shown(grader) == skipped

    def test_the_caliper_measures_one_photograph_and_sets_no_grade(self, grader, project):
        shown(grader)
        grader.presses("C")
        for y in (30, 70, 40, 55):
            grader.drags(grader.screen.canvas, (48, y))
        grader.drags(grader.screen.canvas, (48, 56), (48, 64))
        assert "ratio 0.60" in grader.reads() and not recorded(project)
        grades(grader, "1"), grades(grader, "1")
        assert [vote.vcdr for vote in recorded(project)] == [pytest.approx(0.6), None]

    def test_red_free_and_disc_zoom_stay_on(self, grader):
        canvas = grader.screen.canvas
        whole = canvas.zoom
        grader.presses("R", "Z")
        grades(grader, "1"), shown(grader)
        red, green, blue = grader.sees(
            canvas, (x := round(canvas.photo.disc.x), y := round(canvas.photo.disc.y))
        )
        channel = canvas.photo.pixels[..., 1]
        assert red == green == blue == pytest.approx(channel[y, x] / channel.max() * 255, abs=1)
        assert canvas.zoom > 1.3 * whole

    def test_a_lost_file_can_be_skipped_but_not_graded(self, grader, project):
        image = get_image(project, shown(grader))
        original_path(project, image).unlink()
        grader.screen.refresh()
        grader.rests()
        assert "could not be opened" in grader.reads() and image.name not in grader.reads()
        grader.presses("1", "S")
        assert not recorded(project) and [skip.image_id for skip in recorded(project, "skip")] == [image.id]
