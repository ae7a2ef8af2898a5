"""Scales, entropy, protocols and the records that graders make."""

import random

import numpy as np
import pytest
import sqlalchemy as sa
from scipy.stats import entropy

from oculoop.errors import OculoopError
from oculoop.grading.entropy import label_entropy
from oculoop.grading.protocols import REPEAT_AFTER_READS, Protocol
from oculoop.grading.scales import Scale, load_scale, value_key
from oculoop.operations import graders, voting
from oculoop.operations.agreement import grader_quality
from oculoop.operations.projects import create_project
from oculoop.operations.reviewing import review_photo
from oculoop.operations.voting import cast_vote, owed_photos, tally_votes
from oculoop.store import records, votes
from tests.ballots import add_photo_rows, read_until_three_agree, simulated_panel

UNLIKELY, SUSPECT, CERTAIN, POOR_QUALITY, POOR_LOCATION = range(1, 6)


@pytest.fixture
def photo(project):
    return add_photo_rows(project, 1)[0]


def vote_in_turn(project, photo, *grades):
    for grader, grade in zip("ABCDEFG", grades, strict=False):
        cast_vote(project, photo, grade, grader)
    return tally_votes(project)


def test_label_entropy_is_shannons_to_the_base_k():
    counts = np.random.default_rng(0).integers(1, 5, (20, 3)) * [1, 1, 0]
    assert label_entropy(counts) == pytest.approx(entropy(counts, base=3, axis=1))
    assert label_entropy([[4, 1], [2, 2], [3, 0], [0, 0]]) == pytest.approx(
        [0.721928, 1, 0, np.nan], nan_ok=True
    )


def test_built_in_scales():
    gon = load_scale("gon")
    assert [(g.name, g.referable) for g in gon.gradable] == [
        ("unlikely", False),
        ("suspect", True),
        ("certain", True),
    ]
    assert gon.find("Poor_Quality").id == POOR_QUALITY
    assert load_scale("referable").find("Non Referable").name == "non-referable"
    assert Scale.from_json(gon.to_json()) == gon


def test_signs_tell_grades_apart():
    assert len({value_key(text) for text in ("1", "-1", "1+", "<1", ">1", "1-2", "12", "1.2")}) == 8


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,referable\nb,non-referable", "healthiest to worst"),
        ("a,non-referable\nA,referable", "same name"),
        ("a,non-referable\nb,bad", "Row 3"),
    ],
)
def test_a_faulty_scale_is_refused(tmp_path, rows, cause):
    (tmp_path / "own.csv").write_text(f"grade,meaning\n{rows}")
    with pytest.raises(OculoopError, match=cause):
        load_scale(tmp_path / "own.csv")


def test_revising_the_scale_keeps_ids_and_the_votes_of_a_removed_grade(project, photo, tmp_path):
    vote_in_turn(project, photo, SUSPECT, SUSPECT, CERTAIN)
    own = tmp_path / "own.csv"
    own.write_text(
        "grade;meaning;synonyms\nblurred;ungradable\nnormal;non-referable;unlikely\ncertain;referable"
    )
    scale = voting.revise_scale(project, own)
    assert [(grade.id, grade.name) for grade in scale.offered] == [
        (1, "normal"),
        (3, "certain"),
        (6, "blurred"),
    ]
    assert scale.grades[tally_votes(project).label[0]].name == "suspect"
    with pytest.raises(OculoopError, match="no longer in use"):
        cast_vote(project, photo, SUSPECT, "D")


@pytest.mark.parametrize(
    ("protocol", "grades", "status", "needed", "label"),
    [
        (Protocol(), [], "ungraded", 3, -1),
        (Protocol(), [1, 1, 2], "open", 1, 0),
        (Protocol(), [1, 2, 1, 2, 2], "agreed", 0, 1),
        (Protocol(), [1, 2, 3], "needs adjudication", 2, -1),
        (Protocol(), [4, 5, 5], "agreed", 0, 4),
        (Protocol("fixed", 3), [1, 2, 2], "agreed", 0, 1),
        (Protocol("fixed", 4), [1, 2, 2, 1], "needs adjudication", 0, -1),
        (Protocol("adjudicated", 2), [2], "open", 1, 1),
        (Protocol("adjudicated", 2), [2, 2], "agreed", 0, 1),
        (Protocol("adjudicated", 2), [2, 4], "needs adjudication", 0, -1),
    ],
)
def test_protocols(project, photo, protocol, grades, status, needed, label):
    voting.set_protocol(project, protocol)
    tally = vote_in_turn(project, photo, *grades)
    assert (tally.status[0], tally.reads_needed[0], tally.label[0]) == (status, needed, label)
    assert tally.hard[0] or label >= 0 or not grades


def test_entropy_leaves_out_ungradable_votes_and_is_provisional_below_three(project, photo):
    tally = vote_in_turn(project, photo, UNLIKELY, UNLIKELY, POOR_QUALITY)
    assert (tally.entropy[0], tally.provisional[0], tally.hard[0]) == (0, True, False)


def test_a_grader_has_one_vote_and_undo_brings_back_the_one_before(project, photo):
    cast_vote(project, photo, UNLIKELY, "Grader A")
    cast_vote(project, photo, CERTAIN, " grader  a")
    assert tally_votes(project).counts.tolist() == [[0, 0, 1]]
    assert voting.undo_vote(project, "Grader B") is None
    assert voting.undo_vote(project, "Grader A") == photo
    assert tally_votes(project).counts.tolist() == [[1, 0, 0]]
    voting.undo_vote(project, "Grader A")
    assert owed_photos(project, "Grader A") == [photo]


def test_a_skip_concerns_only_its_grader(project, photo):
    voting.skip(project, photo, "A")
    assert (owed_photos(project, "A"), owed_photos(project, "B")) == ([], [photo])
    assert graders.grader_progress(project, "A") == graders.GraderProgress(done=0, left=0, skipped=1)
    assert voting.restore_skipped(project, "A") == 1
    assert owed_photos(project, "A") == [photo]


def test_adjudication_sets_the_label_and_leaves_the_votes(project, photo):
    before = vote_in_turn(project, photo, UNLIKELY, SUSPECT)
    voting.adjudicate(project, photo, UNLIKELY, "Z")
    voting.adjudicate(project, photo, CERTAIN, "Z")
    after = tally_votes(project)
    assert (after.label[0], after.status[0], after.reads_needed[0]) == (2, "adjudicated", 0)
    assert (after.counts.tolist(), after.entropy[0]) == (before.counts.tolist(), before.entropy[0])
    voting.adjudicate(project, photo, None, "Z")
    assert tally_votes(project).label[0] == -1


def test_panel_entry_is_all_or_nothing_and_spares_a_graders_own_vote(project, photo):
    cast_vote(project, photo, UNLIKELY, "A")
    with pytest.raises(OculoopError, match="in person"):
        voting.enter_panel(project, photo, {"B": SUSPECT, "A": SUSPECT}, "typist")
    assert tally_votes(project).counts.tolist() == [[1, 0, 0]]
    voting.enter_panel(project, photo, {"A": UNLIKELY, "B": SUSPECT, "C": SUSPECT}, "typist")
    voting.enter_panel(project, photo, {"B": CERTAIN, "C": None}, "typist")
    assert tally_votes(project).counts.tolist() == [[1, 0, 1]]


def test_withdrawing_a_grader_reopens_their_cases_and_keeps_the_record(project, photo):
    vote_in_turn(project, photo, SUSPECT, SUSPECT, SUSPECT)
    graders.withdraw_grader(project, "b", "lead")
    assert (owed_photos(project, "D"), graders.list_graders(project)) == ([photo], ["A", "C"])
    assert [(row.withdrawn, row.votes) for row in grader_quality(project, 0)] == [
        (False, 1),
        (True, 1),
        (False, 1),
    ]
    with pytest.raises(OculoopError, match="withdrawn"):
        cast_vote(project, photo, SUSPECT, "B")
    graders.reinstate_grader(project, "B", "lead")
    assert owed_photos(project) == []


def test_a_hidden_repeat_comes_later_once_and_is_no_further_vote(project):
    photos = add_photo_rows(project, REPEAT_AFTER_READS + 1)
    voting.set_protocol(project, Protocol("fixed", 1, repeat_share=1))
    for photo in photos:
        with project.read() as db:
            assert voting.due_repeats(db, "A") == []
        cast_vote(project, photo, UNLIKELY, "A", seconds=2)
    assert graders.next_reads(project, "A") == photos[:1]
    cast_vote(project, photos[0], CERTAIN, "A")
    assert graders.next_reads(project, "A") == photos[1:2]
    cast_vote(project, photos[1], UNLIKELY, "A")
    assert tally_votes(project).counts.sum(axis=0).tolist() == [len(photos), 0, 0]
    (quality,) = grader_quality(project, 0)
    assert (quality.self_agreement.value, quality.self_agreement.n, quality.median_seconds) == (0.5, 2, 2)


def test_rounds_ask_for_just_the_reads_of_one_by_one_grading(project):
    photos, names = add_photo_rows(project, 60), list("ABCDEFG")
    panel = simulated_panel(60, 7, np.random.default_rng(0), noise=0.8)
    given = dict.fromkeys(photos, 0)
    first = graders.plan_round(project, names)
    assert {len(share) for share in first.values()} <= {25, 26}
    waiting = [(photo, name) for name, share in first.items() for photo in share]
    assert not any(graders.plan_round(project, names, waiting).values())
    while any((plan := graders.plan_round(project, names)).values()):
        cast = []
        for name, share in plan.items():
            for photo in share:
                cast.append(
                    votes.Vote(photo, name, "vote", int(panel[photos.index(photo), given[photo]]) + 1)
                )
                given[photo] += 1
        with project.write() as db:
            votes.add(db, cast)
    assert list(given.values()) == (read_until_three_agree(panel) >= 0).sum(axis=1).tolist()
    assert set(tally_votes(project).status) == {"agreed"}


def test_records_mean_the_same_in_any_order_of_insertion(project, tmp_path):
    photos, draw = add_photo_rows(project, 3), random.Random(0)
    for _ in range(40):
        photo, grader, grade, action = (
            draw.choice(photos),
            draw.choice("ABC"),
            draw.randint(1, 3),
            draw.random(),
        )
        if action < 0.3:
            voting.undo_vote(project, grader)
        else:
            (cast_vote if action < 0.9 else voting.adjudicate)(project, photo, grade, grader)
    with project.read() as db:
        tables = votes.votes, records.withdrawals
        rows = [
            (table, {**row, "seq": None}) for table in tables for row in db.execute(table.select()).mappings()
        ]
    draw.shuffle(rows)
    with create_project(tmp_path / "copy") as copy:
        add_photo_rows(copy, 3)
        for table, row in rows:
            with copy.write() as db:
                db.execute(table.insert(), row)
            merged = tally_votes(copy)
    original = tally_votes(project)
    assert (merged.counts.tolist(), merged.label.tolist()) == (
        original.counts.tolist(),
        original.label.tolist(),
    )


def test_votes_that_were_erased_are_forgotten_by_an_open_project(project, photo):
    vote_in_turn(project, photo, UNLIKELY, SUSPECT)
    with project.write() as db:
        db.execute(sa.delete(votes.votes).where(votes.votes.c.person == "B"))
    cast_vote(project, photo, CERTAIN, "C")
    assert tally_votes(project).counts.tolist() == [[1, 0, 1]]


def test_dawid_skene_as_the_consensus_lets_a_careful_grader_outweigh_two_who_guess(project):
    photos, draw = sorted(add_photo_rows(project, 200)), np.random.default_rng(0)
    truth = draw.integers(0, 2, 200)
    said = {
        name: np.where(draw.random(200) < error, 1 - truth, truth)
        for name, error in zip("ABCDE", (0.02, 0.02, 0.45, 0.45, 0.45), strict=True)
    }
    with project.write() as db:
        votes.add(
            db,
            [
                votes.Vote(p, name, "vote", int(g) + 1)
                for name in said
                for p, g in zip(photos, said[name], strict=True)
            ],
        )
    by_majority = tally_votes(project).label
    voting.set_protocol(project, Protocol(consensus="dawid-skene"))
    weighed = tally_votes(project).label
    assert (by_majority == truth).mean() < 0.93 < 0.96 < (weighed == truth).mean()
    overruled = np.argmax(weighed != by_majority)
    assert review_photo(project, photos[overruled], "lead").row.label[0] == weighed[overruled]
