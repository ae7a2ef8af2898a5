"""Each agreement statistic against an independent implementation, on random incomplete tables."""

import json
from itertools import permutations

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from oculoop.formats.tables import write_table
from oculoop.grading.agreement import measure_agreement
from oculoop.grading.dawid_skene import dawid_skene
from oculoop.grading.reads import Reads
from oculoop.operations import voting
from oculoop.operations.agreement import grader_quality, project_agreement, table_agreement
from oculoop.operations.annotating import set_mask
from oculoop.operations.mask_agreement import mask_agreement, mask_difference
from oculoop.operations.vote_export import export_votes
from oculoop.progress import silent
from tests.ballots import add_photo_rows, read_until_three_agree, simulated_panel
from tests.studies import add_noise_images, block_mask


def incomplete_panel(seed, photos=40):
    random = np.random.default_rng(seed)
    return np.where(random.random((photos, 4)) < 0.35, -1, simulated_panel(photos, 4, random, noise=0.7))


def reads_of(panel, first_reads=0):
    item, grader = np.nonzero(panel >= 0)
    plain = np.zeros(len(item), bool)
    return Reads(item, grader, panel[item, grader], plain, np.full(len(item), first_reads), (*panel.shape, 3))


def measured(panel, patients=None, samples=0, first_reads=0):
    patients = np.arange(len(panel)) if patients is None else patients
    return measure_agreement(reads_of(panel, first_reads), patients, "ABCDEFG", "xyz", 3, samples, silent)


def alpha(panel, level):
    return krippendorff.alpha(np.where(panel < 0, np.nan, panel).T, level_of_measurement=level)


def by_pairs(panel):
    """Raw agreement, Fleiss kappa and AC1 from their definitions, one pair of votes at a time."""
    items = [[grade for grade in row if grade >= 0] for row in panel.tolist()]
    raw = np.mean([np.mean([a == b for a, b in permutations(votes, 2)]) for votes in items if len(votes) > 1])
    shares = [np.mean([votes.count(k) / len(votes) for votes in items if votes]) for k in range(3)]
    chances = sum(p * p for p in shares), sum(p * (1 - p) for p in shares) / 2
    return raw, *((raw - chance) / (1 - chance) for chance in chances)


@pytest.mark.parametrize("seed", range(8))
def test_coefficients_match_independent_implementations(seed):
    found = measured(panel := incomplete_panel(seed))
    expected = *by_pairs(panel), alpha(panel, "nominal"), alpha(panel, "ordinal")
    assert [estimate.value for estimate in found.coefficients.values()] == pytest.approx(expected)
    assert {estimate.n for estimate in found.coefficients.values()} == {((panel >= 0).sum(axis=1) > 1).sum()}
    assert len(found.pairs) == 6
    for pair, kappa in found.pairs.items():
        both = panel[:, ["ABCD".index(name) for name in pair]]
        both = both[(both >= 0).all(axis=1)]
        assert kappa.value == pytest.approx(cohen_kappa_score(*both.T, labels=range(3), weights="quadratic"))
        assert kappa.n == len(both)


def test_the_interval_is_that_of_drawing_patients_one_by_one():
    panel, random = incomplete_panel(0, photos=200), np.random.default_rng(1)
    eyes = np.repeat(panel, 4, axis=0)
    drawn = [
        alpha(np.repeat(panel[random.integers(200, size=200)], 4, axis=0), "nominal") for _ in range(1500)
    ]
    by_patient = measured(eyes, np.repeat(np.arange(200), 4), 10_000).coefficients["alpha_nominal"].ci
    by_image = measured(eyes, samples=2000).coefficients["alpha_nominal"].ci
    assert by_patient == pytest.approx(np.percentile(drawn, [2.5, 97.5]), abs=0.012)
    assert np.ptp(by_patient) / np.ptp(by_image) == pytest.approx(2, abs=0.25)


def test_stopping_once_three_agree_biases_nothing():
    panel = simulated_panel(20_000, 7, np.random.default_rng(0))
    whole, stopped = measured(panel), measured(read_until_three_agree(panel), first_reads=3)
    for name, estimate in whole.coefficients.items():
        assert stopped.coefficients[name].value == pytest.approx(estimate.value, abs=0.015), name
    naive = measured(read_until_three_agree(panel)).coefficients["fleiss_kappa"].value
    assert naive > whole.coefficients["fleiss_kappa"].value + 0.04


def test_dawid_skene_matches_a_plain_implementation_and_uses_repeats():
    panel = simulated_panel(60, 5, np.random.default_rng(0), noise=0.6)
    item, column = np.nonzero(panel >= 0)
    grader, grade = np.maximum(column - 1, 0), panel[item, column]  # The first grader reads twice.
    belief = np.array([[np.mean(row == k) for k in range(3)] for row in panel])
    for _ in range(200):
        rates = np.full((4, 3, 3), 1e-6)
        for i, j, k in zip(item, grader, grade, strict=True):
            rates[j, :, k] += belief[i]
        rates /= rates.sum(axis=2, keepdims=True)
        belief = belief.mean(axis=0) * rates[grader, :, grade].reshape(60, 5, 3).prod(axis=1)
        belief /= belief.sum(axis=1, keepdims=True)
    found = dawid_skene(Reads(item, grader, grade, column == 1, 0 * item, (60, 4, 3)))
    assert found.posterior == pytest.approx(belief, abs=0.01)
    assert found.priors == pytest.approx(belief.mean(axis=0), abs=0.001)


@pytest.mark.parametrize("rows", [[], [[0, -1]], [[0, 0], [0, 0]]])
def test_too_little_data_gives_no_value_rather_than_an_error(rows):
    found = measured(np.array(rows, dtype=np.int64).reshape(-1, 2), samples=20)
    assert found.coefficients["fleiss_kappa"].value is found.coefficients["alpha_ordinal"].value is None
    assert json.dumps(found.to_json(), allow_nan=False)


def test_a_grader_is_judged_without_their_own_vote(project):
    photos = add_photo_rows(project, 5)
    panels = [(1, 1, 1), (2, 1, 1), (1, 2, 3), (3, 3, 3), (2, 1, 2)]
    for photo, grades in zip(photos, panels, strict=True):
        voting.enter_panel(project, photo, dict(zip("ABC", grades, strict=True)), "typist")
    first = grader_quality(project, 0)[0]
    assert first.confusion[:3, :3].tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
    assert [(rate.value, rate.n) for rate in (first.sensitivity, first.specificity)] == [(0.5, 2), (0.5, 2)]


def test_a_project_and_its_exported_votes_agree(project, tmp_path):
    photos = add_photo_rows(project, 20, per_patient=2)
    panel = read_until_three_agree(simulated_panel(20, 7, np.random.default_rng(0), noise=0.8))
    panel[0, :3] = 3, 4, 3
    for i, j in np.argwhere(panel >= 0):
        voting.cast_vote(project, photos[i], int(panel[i, j]) + 1, "GFEDCBA"[j])
    export_votes(project, tmp_path / "votes.csv")
    found, again = project_agreement(project, 50), table_agreement(tmp_path / "votes.csv", samples=50)
    assert (found.coefficients, found.pairs) == (again.coefficients, again.pairs)
    assert found.coefficients["raw_agreement"].value == pytest.approx(
        by_pairs(np.minimum(panel[:, :3], 3))[0]
    )


def test_a_bare_table_from_the_command_line(tmp_path, oculoop_cli):
    panel, path = incomplete_panel(0), tmp_path / "votes.csv"

    def run(names, *options, status=0):
        write_table(path, ["case", *"ABCD"], [[i, *(names[g] for g in row)] for i, row in enumerate(panel)])
        printed = oculoop_cli("agreement", path, "--json", *options, status=status)
        return printed.err if status else json.loads(printed.out)["alpha_ordinal"]["value"]

    words = ["none", "mild", "severe", "NA"]
    assert (
        run(["2", "10", "11", ""])
        == run(words, "--order", "none,mild,severe")
        == pytest.approx(alpha(panel, "ordinal"))
    )
    assert run(words) is None
    assert run(["2", "10", "11", "U"]) == pytest.approx(alpha(panel, "ordinal"))
    assert "holds 1l among numbers" in run(["2", "10", "1l", ""], status=1)
    assert "severe, which the order lacks" in run(words, "--order", "none,mild", status=1)


def test_a_bare_table_tells_images_apart_by_extension_only_where_it_must(tmp_path):
    rows = [["a.jpg", "A", 1], ["A", "B", 1], ["b.jpg", "A", 2], ["b.png", "A", 1]]
    write_table(tmp_path / "votes.csv", ["image", "grader", "grade"], rows)
    found = table_agreement(tmp_path / "votes.csv", samples=0)
    assert (found.items, found.votes) == (3, 4)


def test_two_peoples_masks_of_a_scan(project):
    scan, alone = add_noise_images(project, "scan", ["a_1", "b_1"])
    for image, rows, person in ((scan, 1, "A"), (scan, 4, "A"), (scan, 6, "B"), (alone, 3, "A")):
        set_mask(project, image, block_mask(rows), "drawn", person)
    (pair,) = mask_agreement(project)
    assert (pair.first, pair.second, pair.dice) == ("A", "B", pytest.approx(0.8))
    assert np.flatnonzero(mask_difference(project, pair).any(axis=1)).tolist() == [4, 5]
