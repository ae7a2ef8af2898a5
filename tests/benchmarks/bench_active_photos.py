"""Active learning on ACRIMA: a simulated grader gives its reference labels, by the queue or at random."""

import shutil

import numpy as np
from matplotlib.figure import Figure

from oculoop.grading.protocols import Protocol
from oculoop.operations.images import list_images
from oculoop.operations.photo_queue import photo_queue
from oculoop.operations.projects import open_project
from oculoop.operations.screener import refresh_photo_predictions, train_screener
from oculoop.operations.voting import cast_vote, set_protocol
from tests.benchmarks.fundus import labels_of, photo_project, sharing_features

COUNTS = 6, 10, 15, 20, 30, 40, 50, 60, 80, 100
REPORTED = 20, 30, 40, 60, 80, 100
METRICS = "AUC", "Balanced accuracy"
GRADER = "simulated grader"


def run(bench):
    pool, test = (labels_of(bench.data / "acrima" / part, bench.scale) for part in ("train", "test"))
    referable = {path.name: label for path, label in (pool | test).items()}
    details = {path: (path.name, "test" if path in test else "train") for path in pool | test}
    counts = [count for count in COUNTS if count <= len(pool) / 2]
    with photo_project(bench.work / "start", details) as project:
        set_protocol(project, Protocol("fixed", 1))
        photos = list_images(project, "photo")
        grades = {photo.id: 1 + referable[photo.name] for photo in photos}
        for photo in photos:
            if photo.split == "test":
                cast_vote(project, photo.id, grades[photo.id], "reference")
    unlabelled = [photo.id for photo in photos if photo.split == "train"]
    seeds = range(max(5, len(bench.seeds)) if bench.scale == 1 else len(bench.seeds))
    curves = {
        order: np.array([learn(bench, order, unlabelled, grades, counts, seed) for seed in seeds])
        for order in ("queue", "random")
    }

    figure = Figure(figsize=(10, 4), layout="constrained")
    for column, (metric, plot) in enumerate(zip(METRICS, figure.subplots(1, len(METRICS)), strict=True)):
        for order, scores in curves.items():
            values = scores[..., column]
            plot.plot(counts, values.mean(0), marker="o", label=order)
            plot.fill_between(counts, values.min(0), values.max(0), alpha=0.2)
        plot.set(xlabel="Photographs graded", ylabel=f"{metric} on the test folder")
        plot.legend()
        for order, scores in curves.items():
            for count in sorted(set(REPORTED) & set(counts)):
                bench.report(f"{metric}: {order} after {count}", scores[:, counts.index(count), column])
        for count in sorted(set(REPORTED[2:]) & set(counts)):
            goal = curves["random"][:, counts.index(count), column].mean()
            # Beyond the last count, the queue's curve is not known.
            reached = np.append(curves["queue"][..., column].mean(0) >= goal, True).argmax()
            needed = [*counts, np.inf][reached]
            bench.report(f"{metric}: grades that the queue needs to match {count} at random", needed)
    figure.savefig(bench.out / "active-photos.png")


def learn(bench, order, unlabelled, grades, counts, seed):
    """Both orders start from the same few photographs, half of them referable."""
    shuffled = np.random.default_rng(seed).permutation(unlabelled).tolist()
    chosen = [
        key for grade in (1, 2) for key in [k for k in shuffled if grades[k] == grade][: counts[0] // 2]
    ]
    rest = iter([key for key in shuffled if key not in chosen])
    folder, scores = shutil.copytree(bench.work / "start", bench.work / "run"), []
    with open_project(folder) as project, sharing_features(bench, project, "ACRIMA"):
        for more in np.diff(counts, append=counts[-1]).tolist():
            for key in chosen:
                cast_vote(project, key, grades[key], GRADER)
            metrics = train_screener(project, seed=seed).card.scores["test"]["all"]["metrics"]
            scores.append([metrics[name]["value"] for name in METRICS])
            if order == "queue":
                refresh_photo_predictions(project)
                chosen = [entry.image_id for entry in photo_queue(project, GRADER, more)]
            else:
                chosen = [next(rest) for _ in range(more)]
    shutil.rmtree(folder)
    return scores
