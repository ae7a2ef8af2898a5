"""Three graders vote by keyboard, one adjudicates, a screener is trained, and its answers are reviewed."""

import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from oculoop.grading.protocols import Protocol
from oculoop.operations import voting
from oculoop.operations.models import current_model
from oculoop.operations.reviewing import review_photo
from tests.graded_photos import GRADERS, add_graded_photos, write_photos
from tests.journeys.graders import cells, grades, lists, quick_eyes, shown, widgets  # noqa: F401

pytestmark = pytest.mark.usefixtures("quick_eyes")


def everything_readable(user):
    return "\n".join([user.reads(), *(w.toolTip() + w.accessibleName() for w in widgets(user))])


def test_from_votes_to_a_reviewed_model(user, project, tmp_path):
    vcdrs = write_photos(tmp_path / "photos", range(8), size=96)
    photos = add_graded_photos(project, tmp_path / "photos", vcdrs, graders=())
    ids = [photo.id for photo in sorted(photos, key=lambda photo: vcdrs[photo.name])]
    voting.set_protocol(project, Protocol("fixed", 3))
    disputed, torch_before = ids[4], "torch" in sys.modules

    first_sights = []
    user.opens(project.folder)
    for number, grader in enumerate(GRADERS[:3], start=1):
        user.becomes(grader)
        user.goes_to("review")
        first_sights.append((cells(user.screen.listing.table), everything_readable(user).replace(grader, "")))
        user.goes_to("grade")
        assert "8 to go" in user.reads() and "eye0" not in everything_readable(user)
        for _ in ids:
            image_id = shown(user)
            grades(user, str(number) if image_id == disputed else "1" if ids.index(image_id) < 4 else "3")
        assert "You are up to date" in user.reads()
    # Review is the same for the third grader as for the first, although sixteen votes lie between them.
    assert first_sights[0] == first_sights[1] == first_sights[2]
    assert {row[0] for row in first_sights[2][0]} == {"Masked"}
    assert user.session.inference.pid is None and user.session.training.worker.pid is None

    user.goes_to("review")
    review = user.screen
    lists(user, "needs adjudication")
    assert review.photo.row.image_ids == [disputed] and "1.00, hard" in user.reads()
    user.presses("J", "N")
    user.types("a notch at 6")
    user.presses("Return")
    grades(user, "2")
    ruled = review_photo(project, disputed, "tester")
    assert ruled.row.counts.tolist() == [[1, 1, 1, 0, 0]] and ruled.row.label[0] == 1
    assert (ruled.records[-1].kind, ruled.records[-1].note) == ("adjudication", "a notch at 6")
    assert not any(vote.assisted for vote in ruled.records[:3])

    user.session.training.presets["screener"] = "tiny"
    user.presses("J", "Ctrl+R")
    lists(user, "")
    user.waits_until(lambda: (review.listing.review.stream != "").all(), seconds=120)
    assert current_model(project, "screener").data["annotations"] > 0
    assert "the threshold of" in user.reads() and "Stream used" in user.reads()
    header = review.listing.table.horizontalHeader()
    chance = QPoint(header.sectionViewportPosition(7) + 20, 10)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=chance)
    chances = [float(row[7]) for row in cells(review.listing.table)]
    assert chances == sorted(chances) and chances[0] < chances[-1]
    user.presses("T", "Shift+T")
    assert (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (8, Qt.SortOrder.DescendingOrder)

    user.presses("U")
    user.waits_until(lambda: review.viewer.heat.values is not None, seconds=60)
    assert review.viewer.heat.values.max() > review.viewer.heat.values.min()
    assert ("torch" in sys.modules) == torch_before
