"""The ablation in five folds by patient, beside the linear baseline: on DRISHTI-GS, and simulated graders."""

import shutil
from collections import defaultdict

import cv2
import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from oculoop.formats.images import read_image
from oculoop.formats.tables import read_table, write_table
from oculoop.grading.entropy import HARD_ABOVE, label_entropy
from oculoop.grading.scores import auc, resampled_weights
from oculoop.learning.multistream.views import view_of
from oculoop.operations.images import list_images
from oculoop.operations.photo_predictions import photo_predictions
from oculoop.operations.screener import PRESETS, refresh_photo_predictions, train_screener
from oculoop.operations.vote_import import import_votes
from oculoop.synthetic.graders import simulate_vote
from tests.benchmarks.fundus import (
    BASELINE_SIZE,
    class_tokens,
    linear_baseline,
    photo_project,
    sharing_features,
)
from tests.graded_photos import GRADERS, write_photos

QUICK = PRESETS["quick"]
ABLATION = "M1", "M2", "M3", "M4"
GRADES = {"referable": ("non-referable", "referable"), "gon": ("unlikely", "suspect", "certain")}
COMPARED = "AUC", "accuracy of the grade", "balanced accuracy"
DIFFERENCES = ("M4", "M1"), ("M4", "linear baseline on a disc crop"), ("M4", "M4 with a fixed threshold")


def run(bench):
    count, data = max(40, round(101 * bench.scale)), bench.data / "drishti"
    patients = {data / "images" / name: key for name, key in read_table(data / "manifest.csv").rows[:count]}
    ablate(bench, "DRISHTI-GS", patients, data / "votes.csv", "referable")

    folder, votes = bench.work / "phantoms", bench.work / "votes.csv"
    vcdrs = write_photos(folder, range(count), size=384)
    cast = [
        (name, grader, GRADES["gon"][simulate_vote(vcdr, None, position, seed)])
        for seed, (name, vcdr) in enumerate(vcdrs.items())
        for position, grader in enumerate(GRADERS)
    ]
    write_table(votes, ("image", "grader", "grade"), cast)
    ablate(bench, "simulated", {folder / name: name for name in vcdrs}, votes, "gon")


def ablate(bench, title, patient_of, votes, scale):
    paths, patients = list(patient_of), np.array(list(patient_of.values()))
    cast = [(name, grade) for name, _, grade in read_table(votes).rows]
    counts = np.array([[cast.count((path.name, grade)) for grade in GRADES[scale]] for path in paths])
    positive, entropy = counts[:, 1:].sum(1) > counts[:, 0], label_entropy(counts)
    labels = counts.argmax(1)
    photos = [read_image(path) for path in paths]
    features = {"a disc crop": class_tokens([view_of(pixels, QUICK).rgb for pixels in photos])}
    if title != "simulated":
        whole = [cv2.resize(pixels, BASELINE_SIZE, interpolation=cv2.INTER_AREA) for pixels in photos]
        features["the whole photograph"] = class_tokens(whole)

    # By model: (seeds, photographs, 4) of probability, referral, grade and predicted entropy.
    said = defaultdict(lambda: np.zeros((len(bench.seeds), len(paths), 4)))
    for seed in bench.seeds:
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        for train, test in folds.split(paths, positive, patients):
            details = {path: (patients[i], "test" if i in test else "train") for i, path in enumerate(paths)}
            with (
                photo_project(bench.work / "fold", details, scale) as project,
                sharing_features(bench, project, title),
            ):
                import_votes(project, votes, "benchmark")
                for model in ABLATION:
                    found = screened(project, QUICK.ablated(model), seed)
                    said[model][seed, test] = [found[paths[i].name] for i in test]
            shutil.rmtree(bench.work / "fold")
            for view, points in features.items():
                p = linear_baseline(points[train], labels[train], points[test])
                said[f"linear baseline on {view}"][seed, test, :3] = np.column_stack(
                    [1 - p[:, 0], p[:, 0] < 0.5, p.argmax(1)]
                )
    fixed = said["M4 with a fixed threshold"] = said["M4"].copy()
    fixed[..., 1] = fixed[..., 0] > 0.5

    for group, rows in (("all", entropy >= 0), ("hard", entropy > HARD_ABOVE)):
        found = {
            model: figures(r[:, rows], labels[rows], positive[rows], patients[rows])
            for model, r in said.items()
        }
        for a, b in DIFFERENCES:
            found[f"{a} minus {b}"] = {n: found[a][n] - found[b][n] for n in COMPARED}
        for model, named in found.items():
            for name, values in named.items():
                low, high = np.nanpercentile(values.mean(0)[1:], [2.5, 97.5])
                interval = f"[95% interval {low:.3f} to {high:.3f}]"
                bench.report(f"{title}, {group} cases, {model}: {name}", values[:, 0], interval)
    correlations = [np.corrcoef(results[:, 3], entropy)[0, 1] for results in said["M4"]]
    bench.report(f"{title}: correlation of predicted with label entropy", correlations)


def screened(project, settings, seed):
    train_screener(project, preset=settings, seed=seed)
    refresh_photo_predictions(project)
    names = {photo.id: photo.name for photo in list_images(project, "photo")}
    found = photo_predictions(project).items()
    return {
        names[key]: (p.p_referable, p.referable, np.argmax(p.probabilities), p.predicted_entropy or 0)
        for key, p in found
    }


def figures(results, labels, positive, patients):
    """By name, (seeds, 1 + resamples of the patients), pooled over the folds."""
    weights, referred = resampled_weights(patients), results[..., 1] > 0

    def share(hits, rows):
        with np.errstate(invalid="ignore"):  # A resample may lack one side.
            return (hits & rows) @ weights.T / (weights @ rows)

    sensitivity, specificity = share(referred, positive), share(~referred, ~positive)
    return {
        "AUC": np.array([auc(positive, p, weights) for p in results[..., 0]]),
        "accuracy of the grade": share(results[..., 2] == labels, np.ones_like(positive)),
        "balanced accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
    }
