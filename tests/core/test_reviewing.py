"""Review rows, and that nothing reaches a grader who still owes a vote."""

from dataclasses import fields

import numpy as np
import pytest

from oculoop.operations import reviewing, voting
from oculoop.operations.reviewing import FILTERS, SORTS, review_photo, review_photos
from oculoop.store.photo_predictions import PhotoPrediction
from tests.ballots import add_photo_rows, plant_predictions


@pytest.fixture
def photos(project):
    return add_photo_rows(project, 4)


def predict(project, p_referable):
    said = {
        photo: PhotoPrediction(
            (1 - p, p, 0), "suspect" if p > 0.5 else "unlikely", p, 0.5, p > 0.5, p, "simple", 0.1
        )
        for photo, p in p_referable.items()
    }
    plant_predictions(project, {photo: (said[photo], np.zeros(1)) for photo in said})


def panel(project, photo, *grades):
    voting.enter_panel(project, photo, dict(zip("VWXYZ", grades, strict=False)), "typist")


def all_that_shows(project, photos, viewer):
    review = review_photos(project, viewer)
    return repr(
        [
            [getattr(review, field.name) for field in fields(review)],
            [review.select(sort, descending) for sort in SORTS for descending in (False, True)],
            [review.select(only=[name]) for name in FILTERS],
            [review.select(text="1"), review.select(entropy=(0, 1)), review.histogram()],
            [review_photo(project, photo, viewer) for photo in photos],
        ]
    )


def own_votes(project, photo, viewer):
    return [record for record in review_photo(project, photo, viewer).records if record.person == viewer]


def test_others_votes_and_predictions_change_nothing_that_an_owing_grader_sees(project, photos):
    before = all_that_shows(project, photos, "A")
    voting.cast_vote(project, photos[1], 3, "B", note="notch")
    panel(project, photos[2], 1, 2, 3)
    predict(project, dict(zip(photos, (0.1, 0.9, 0.5, 0.99), strict=True)))
    assert all_that_shows(project, photos, "A") == before
    assert ".jpg" not in before
    assert "notch" in all_that_shows(project, photos, "B")


def test_a_vote_after_asking_to_see_is_assisted(project, photos):
    panel(project, photos[0], 1, 2)
    assert reviewing.hidden_opinions(project, "A") == photos[:1]
    reviewing.unmask(project, photos[:1], "A")
    assert reviewing.hidden_opinions(project, "A") == []
    assert [record.grade_id for record in review_photo(project, photos[0], "A").records] == [1, 2]
    assert review_photo(project, photos[0], "B").masked
    for photo in photos[:2]:
        voting.cast_vote(project, photo, 1, "A", seconds=3.5, vcdr=0.4)
    kept = [(v.assisted, v.seconds, v.vcdr) for photo in photos[:2] for v in own_votes(project, photo, "A")]
    assert kept == [(True, 3.5, 0.4), (False, 3.5, 0.4)]


@pytest.mark.parametrize("looks", [False, True])
def test_a_vote_changed_after_a_look_at_review_is_assisted(project, photos, looks):
    voting.cast_vote(project, photos[0], 1, "A")
    if looks:
        review_photos(project, "A")
    voting.undo_vote(project, "A")
    voting.cast_vote(project, photos[0], 2, "A")
    assert [vote.assisted for vote in own_votes(project, photos[0], "A")] == [looks]


def test_a_vote_on_a_photograph_that_review_showed_as_settled_is_assisted(project, photos):
    panel(project, photos[0], 2, 2, 2)
    assert review_photos(project, "A").counts.sum() == 3
    voting.cast_vote(project, photos[0], 2, "A")
    assert own_votes(project, photos[0], "A")[0].assisted


def test_sorting_filtering_and_confident_disagreements(project, photos):
    panel(project, photos[0], 1, 1, 1)
    panel(project, photos[1], 2, 2, 2, 1, 1)
    panel(project, photos[2], 3, 3, 3, 2)
    predict(project, dict(zip(photos, (0.95, 0.3, 0.97, 0.01), strict=True)))
    review = review_photos(project, "A")

    def names(**choice):
        return [review.names[row] for row in review.select(**choice)]

    assert names() == ["0.jpg", "1.jpg", "2.jpg", ""]
    assert names(sort="entropy", descending=True) == ["1.jpg", "2.jpg", "0.jpg", ""]
    assert names(sort="p_referable") == ["1.jpg", "0.jpg", "2.jpg", ""]
    assert names(only=["hard", "referred"]) == ["2.jpg"]
    assert names(only=["disagrees"]) == ["0.jpg"]
    assert names(entropy=(0.6, 1)) == names(text="1.JPG") == ["1.jpg"]
    assert np.flatnonzero(review.histogram()[0]).tolist() == [0, 5, 6]


def test_a_look_at_review_leaves_votes_on_masked_photographs_unassisted(project, photos):
    panel(project, photos[0], 2, 2)
    review_photos(project, "A")
    voting.cast_vote(project, photos[0], 2, "B")
    voting.cast_vote(project, photos[0], 2, "A")
    assert not own_votes(project, photos[0], "A")[0].assisted
