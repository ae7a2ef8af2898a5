"""The screener on DRISHTI-GS in five folds by patient, beside the linear baseline, with the ablation."""

import shutil
from collections import defaultdict

import cv2
import numpy as np
import timm
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oculoop.formats.images import read_image
from oculoop.formats.tables import read_table
from oculoop.grading.entropy import HARD_ABOVE, label_entropy
from oculoop.grading.scores import auc, resampled_weights
from oculoop.learning.multistream.networks import Standardise, as_images
from oculoop.learning.multistream.views import view_of
from oculoop.learning.weights import fetch, timm_options
from oculoop.operations.images import list_images
from oculoop.operations.photo_predictions import photo_predictions
from oculoop.operations.screener import PRESETS, refresh_photo_predictions, train_screener
from oculoop.operations.vote_import import import_votes
from oculoop.progress import silent
from tests.benchmarks.fundus import photo_project

QUICK = PRESETS["quick"]
ABLATION = "M1", "M2", "M3", "M4"


def run(bench):
    data = bench.data / "drishti"
    names, patients = np.array(read_table(data / "manifest.csv").rows[: max(40, round(101 * bench.scale))]).T
    paths = [data / "images" / name for name in names]
    cast = [(name, grade) for name, _, grade in read_table(data / "votes.csv").rows]
    counts = np.array([[cast.count((name, g)) for g in ("non-referable", "referable")] for name in names])
    positive, entropy = counts[:, 1] > counts[:, 0], label_entropy(counts)
    features = baseline_features(paths)

    # By model: (seeds, photographs, 3) of probability, referral and predicted entropy.
    said = defaultdict(lambda: np.zeros((len(bench.seeds), len(names), 3)))
    for seed in bench.seeds:
        for train, test in StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(
            names, positive, patients
        ):
            details = {path: (patients[i], "test" if i in test else "train") for i, path in enumerate(paths)}
            for model, found in product_fold(bench, details, data / "votes.csv", seed):
                said[model][seed, test] = [found[name] for name in names[test]]
            for view, points in features.items():
                linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
                p = linear.fit(points[train], positive[train]).predict_proba(points[test])[:, 1]
                said[f"linear baseline, {view}"][seed, test, :2] = np.column_stack([p, p > 0.5])
    said["M4, fixed threshold"] = said["M4"].copy()
    said["M4, fixed threshold"][..., 1] = said["M4"][..., 0] > 0.5

    for model, results in said.items():
        for group, rows in (("all", entropy >= 0), ("hard", entropy > HARD_ABOVE)):
            report(bench, f"{model}, {group} cases", results[:, rows], positive[rows], patients[rows])
    correlations = [np.corrcoef(results[:, 2], entropy)[0, 1] for results in said["M4"]]
    bench.report("M4: correlation of predicted with label entropy", correlations)


def product_fold(bench, details, votes, seed):
    """Each fold is a project of its own. Only the frozen features, which know no label, are handed on."""
    folder, kept = bench.work / "fold", bench.work / "features"
    with photo_project(folder, details) as project:
        if kept.exists():
            kept.rename(project.cache / "photo-features")
        import_votes(project, votes, "benchmark")
        names = {photo.id: photo.name for photo in list_images(project, "photo")}
        for model in ABLATION:
            train_screener(project, preset=QUICK.ablated(model), seed=seed)
            refresh_photo_predictions(project)
            found = photo_predictions(project).items()
            yield (
                model,
                {names[key]: (p.p_referable, p.referable, p.predicted_entropy or 0) for key, p in found},
            )
        (project.cache / "photo-features").rename(kept)
    shutil.rmtree(folder)


def baseline_features(paths):
    """DINOv2's class token, of the whole photograph and of a disc crop."""
    network = timm.create_model(
        QUICK.backbone, img_size=224, **timm_options(fetch(QUICK.backbone, silent))
    ).eval()
    features = defaultdict(list)
    for pixels in map(read_image, paths):
        whole = cv2.resize(pixels, (224, 224), interpolation=cv2.INTER_AREA)
        for view, rgb in (("whole photograph", whole), ("disc crop", view_of(pixels, QUICK).rgb)):
            with torch.no_grad():
                features[view].append(
                    network(Standardise(network)(as_images(torch.from_numpy(rgb[None]))))[0]
                )
    return {view: torch.stack(points).numpy() for view, points in features.items()}


def report(bench, label, results, positive, patients):
    """Pooled over the folds. The interval resamples patients, for the mean over the seeds."""
    weights = resampled_weights(patients)
    referred = results[..., 1] > 0
    figures = {
        "AUC": [auc(positive, p, weights) for p in results[..., 0]],
        "accuracy": [weights @ (r == positive) / weights.sum(1) for r in referred],
        # The area under a curve of one point is its balanced accuracy.
        "balanced accuracy": [auc(positive, r.astype(float), weights) for r in referred],
    }
    for name, values in figures.items():
        low, high = np.nanpercentile(np.mean(values, axis=0)[1:], [2.5, 97.5])
        bench.report(f"{label}: {name}", np.array(values)[:, 0], f"[95% interval {low:.3f} to {high:.3f}]")
    bench.report(f"{label}: sensitivity", referred[:, positive].mean(1))
    bench.report(f"{label}: specificity", 1 - referred[:, ~positive].mean(1))
