"""What a grader does and sees, on top of the `user` fixture."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QWidget

from oculoop.store import votes
from tests.graded_photos import add_graded_photos, write_photos


@pytest.fixture
def quick_eyes(monkeypatch):
    """A photograph counts as seen as soon as it is painted."""
    monkeypatch.setattr("oculoop_app.widgets.photo.LEAST_SECONDS_SEEN", 0)


def add_photos(project, tmp_path, count, graders=()):
    vcdrs = write_photos(tmp_path / "photos", range(count), size=96)
    return add_graded_photos(project, tmp_path / "photos", vcdrs, graders=graders)


def canvas(user):
    return user.screen.canvas if user.window.current == "grade" else user.screen.viewer.canvas


def shown(user):
    """The id of the photograph on screen, once it has been seen."""
    user.waits_until(lambda: canvas(user).seen)
    return canvas(user).photo.image_id


def grades(user, key):
    image_id = shown(user)
    user.presses(key)
    user.rests()
    return image_id


def lists(user, only):
    user.screen.listing.graders_filter.choose(only)
    user.rests()


def widgets(user, kind=QWidget):
    """Hidden ones too, but not those that only wait to be deleted."""
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return user.window.findChildren(kind)


def cells(table):
    model = table.model()
    return [
        [model.index(row, i).data() for i in range(model.columnCount())] for row in range(model.rowCount())
    ]


def recorded(project, kind="vote"):
    with project.read() as db:
        return [record for record in votes.live(db) if record.kind == kind]
