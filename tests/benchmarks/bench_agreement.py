"""A reading centre's size, simulated: 47,000 photographs, 21 graders, about 155,000 votes.

Agreement with 1,000 bootstrap samples is timed beside `krippendorff` and scikit-learn called in a loop,
of which a few turns are timed. The product's time also covers reading the project, three more
coefficients and Dawid-Skene. `--scale 10` gives ten times the rows.
"""

from itertools import combinations

import krippendorff
import numpy as np
from sklearn.metrics import cohen_kappa_score

from oculoop.formats.tables import write_table
from oculoop.operations import agreement, graders, reviewing, vote_export, vote_import, voting
from oculoop.operations.projects import create_project
from tests.ballots import add_photo_rows, read_until_three_agree, simulated_panel
from tests.benchmarks.harness import timed

GRADERS = 21
LOOP_SAMPLES = 20


def run(bench):
    photos = round(47_000 * bench.scale)
    random = np.random.default_rng(0)
    votes = read_until_three_agree(simulated_panel(photos, 7, random))
    readers = random.random((photos, GRADERS)).argsort(axis=1)
    names = [f"Grader {number:02}" for number in range(GRADERS)]
    grades = ["unlikely", "suspect", "certain"]
    rows = [(f"{i}.jpg", names[readers[i, j]], grades[votes[i, j]]) for i, j in np.argwhere(votes >= 0)]
    write_table(table := bench.work / "votes.csv", ["image", "grader", "grade"], rows)
    bench.report("votes", len(rows))

    with create_project(bench.work / "project") as project:
        ids = add_photo_rows(project, photos, per_patient=2)
        layout, next_id = vote_import.Layout(first_reads=3), iter(ids).__next__

        def measure(figure, function, repeats=1):
            bench.report(figure, seconds := timed(function, repeats), "s")
            return np.mean(seconds)

        measure("import votes", lambda: vote_import.import_votes(project, table, "tester", layout))
        measure("first tally after opening", lambda: voting.tally_votes(project))
        product = measure("agreement, all of it", lambda: agreement.project_agreement(project), 3)
        measure("grader quality", lambda: agreement.grader_quality(project))
        measure("plan a round", lambda: graders.plan_round(project, names))
        measure("review rows", lambda: reviewing.review_photos(project, "tester"))
        measure("export labels", lambda: vote_export.export_labels(project, bench.work / "labels.csv"))
        measure("export votes", lambda: vote_export.export_votes(project, bench.work / "out.csv"))
        measure("cast a vote", lambda: voting.cast_vote(project, next_id(), 1, names[0]), 50)
        measure("review one photograph", lambda: reviewing.review_photo(project, next_id(), names[0]), 50)
        measure("progress after a vote", lambda: graders.grader_progress(project, names[0]))

    given = np.full((photos, GRADERS), np.nan)
    np.put_along_axis(given, readers[:, :7], np.where(votes < 0, np.nan, votes), axis=1)
    counts = np.stack([(votes == grade).sum(axis=1) for grade in range(3)], axis=1)

    def resampled(rows):
        by_patient = rows[: photos // 2 * 2].reshape(photos // 2, 2, -1)
        return by_patient[random.integers(photos // 2, size=photos // 2)].reshape(-1, rows.shape[1])

    def alphas():
        sample = resampled(counts)
        for level in ("nominal", "ordinal"):
            krippendorff.alpha(value_counts=sample, level_of_measurement=level)

    def kappas():
        sample = resampled(given).T
        for first, second in combinations(sample, 2):
            both = ~np.isnan(first + second)
            cohen_kappa_score(first[both], second[both], weights="quadratic")

    alone = 1000 * np.mean(timed(alphas, LOOP_SAMPLES))
    loop = alone + 1000 * np.mean(timed(kappas, 3))
    bench.report("baseline: the two alphas from ready-made counts, extrapolated", alone, "s")
    bench.report("baseline: the two alphas and the pairwise kappas, extrapolated", loop, "s")
    bench.report("speed-up over the alphas alone", alone / product, "x")
    bench.report("speed-up", loop / product, "x")
