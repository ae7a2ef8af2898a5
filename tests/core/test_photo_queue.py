"""The order in which photographs are offered. A model's opinions are planted, so no network runs."""

from collections import Counter

import numpy as np
import pytest

from oculoop.operations.photo_queue import photo_queue
from oculoop.operations.voting import cast_vote, skip
from oculoop.selection.photo_queue import Lane, interleave
from oculoop.store import images, votes
from oculoop.store.photo_predictions import PhotoPrediction
from oculoop.store.votes import Vote
from tests.ballots import add_photo_rows, plant_predictions

COUNT, HELD_OUT, VOTED = 300, range(0, 300, 5), range(200, 300)


def plant(project, ids, uncertainty, entropy, points=None):
    points = np.random.default_rng(0).normal(size=(len(ids), 8)) if points is None else points
    found = {
        key: (PhotoPrediction((1, 0, 0), "unlikely", 0, 0.5, False, e, "simple", u), point.astype(np.float32))
        for key, u, e, point in zip(ids, uncertainty, entropy, points, strict=True)
    }
    plant_predictions(project, found, {ids[i] for i in VOTED})


@pytest.fixture
def ids(project):
    ids = add_photo_rows(project, COUNT)
    with project.write() as db:
        held_out = images.patients.c.id.in_([f"p{i}" for i in HELD_OUT])
        db.execute(images.patients.update().where(held_out).values(split="test"))
        votes.add(db, [Vote(ids[i], "Grader A", "vote", 1) for i in VOTED])
    return ids


def numbers(queue, reason=""):
    return [int(entry.name.removesuffix(".jpg")) for entry in queue if entry.reason.startswith(reason)]


def test_lanes_are_drawn_by_share_and_nothing_comes_twice():
    lanes = [
        Lane(3, [(key, "") for key in "abc"]),
        Lane(1, [(key, "") for key in "ax"]),
        Lane(0, [("z", "")]),
    ]
    assert "".join(interleave(lanes, [0.1, 0.8, 0.74, 0.9, 0.5, 0.5])) == "axbcz"


def test_new_photographs_go_by_model_uncertainty_and_opinions_by_predicted_entropy(project, ids):
    plant(project, ids, np.where(np.arange(COUNT) < 60, 0.9, 0.05), np.linspace(0, 1, COUNT))
    queue = photo_queue(project, top=60)
    new, opinions, drawn = (numbers(queue, r) for r in ("Model uncertainty", "A further opinion", "Drawn"))
    assert max(new) < 60
    assert opinions == sorted(opinions, reverse=True)
    assert min(opinions) > 250
    assert min(len(new), len(opinions), len(drawn)) >= 6
    assert len({*new, *opinions, *drawn}) == 60


def test_near_copies_do_not_fill_the_queue(project, ids):
    points = np.random.default_rng(0).normal(size=(COUNT, 8))
    points[:60] = points[0]
    plant(project, ids, np.where(np.arange(COUNT) < 60, 0.9, 0.6), np.zeros(COUNT), points)
    assert sum(number < 60 for number in numbers(photo_queue(project), "Model uncertainty")) == 1


def test_what_the_model_says_of_held_out_patients_does_not_move_them(project, ids):
    orders = []
    for said in 0.0, 1.0:
        values = np.where(np.isin(np.arange(COUNT), HELD_OUT), said, np.linspace(0.1, 0.9, COUNT))
        plant(project, ids, values, values)
        orders.append([numbers(photo_queue(project, grader, None)) for grader in (None, "Grader B")])
    assert orders[0] == orders[1]
    assert [sorted(order) for order in orders[0]] == [list(range(COUNT))] * 2


def test_a_graders_queue_tells_nothing_of_votes_or_predictions(project, ids):
    plant(project, ids, np.linspace(1, 0, COUNT), np.linspace(0, 1, COUNT))
    before = photo_queue(project, "Grader B")
    assert {entry.reason for entry in before} == {"Next in your queue."}
    assert [entry.score for entry in before] == [1 / place for place in range(1, 21)]
    for grade, entry in enumerate(before[:9]):
        cast_vote(project, entry.image_id, 1 + grade % 3, "Grader C")
    assert photo_queue(project, "Grader B") == before
    kinds = Counter(number in VOTED for number in numbers(before))
    assert min(kinds[True], kinds[False]) > 3


def test_a_grader_is_not_offered_what_they_voted_on_or_skipped_or_what_is_settled(project, ids):
    skip(project, ids[1], "Grader A")
    for grader in "Grader B", "Grader C", "Grader D":
        cast_vote(project, ids[2], 1, grader)
    assert sorted(numbers(photo_queue(project, "grader a", None))) == [0, *range(3, 200)]


def test_without_a_model_first_votes_come_first_and_the_queue_says_why(project, ids):
    queue = photo_queue(project, top=None)
    assert sorted(numbers(queue[:200])) == list(range(200))
    assert len(numbers(queue, "There is no model yet")) == COUNT
