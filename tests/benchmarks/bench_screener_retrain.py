"""The screener on ACRIMA: its test scores beside the linear baseline, a retrain beside the paper-size one."""

import statistics

import cv2
import numpy as np
import timm
import torch
from sklearn.metrics import recall_score, roc_auc_score

from oculoop.formats.images import read_image
from oculoop.operations.images import list_images
from oculoop.operations.photo_predictions import photo_predictions
from oculoop.operations.screener import predict_grades, refresh_photo_predictions, train_screener, warm_up
from oculoop.operations.voting import cast_vote
from tests.benchmarks.fundus import (
    BASELINE_SIZE,
    class_tokens,
    labels_of,
    linear_baseline,
    photo_project,
    sharing_features,
)
from tests.benchmarks.harness import timed

BASELINE_BATCH, BASELINE_STEPS = 8, 2
NEW_VOTES, NEW_FILES = 5, 16


def run(bench):
    train, test = (labels_of(bench.data / "acrima" / part, bench.scale) for part in ("train", "test"))
    referable = {path.name: label for path, label in (train | test).items()}
    # The test folder is in the project without votes, so that it is encoded once for all seeds.
    details = dict.fromkeys(train) | {path: (path.name, "test") for path in test}
    with photo_project(bench.work / "acrima", details) as project, sharing_features(bench, project, "ACRIMA"):
        ids = {photo.name: photo.id for photo in list_images(project, "photo")}
        names = sorted((path.name for path in train), key=ids.get)

        def vote(chosen):
            for name in chosen:
                cast_vote(project, ids[name], 1 + referable[name], "reference")

        vote(names[NEW_VOTES * len(bench.seeds) :])
        warm_up(project)
        train_screener(project)
        refresh_photo_predictions(project)  # The window does this in the background after a training.
        retrains, outcomes, scores = [], [], []
        for seed in bench.seeds:
            vote(names[NEW_VOTES * seed : NEW_VOTES * (seed + 1)])
            retrains += timed(lambda seed=seed: outcomes.append(train_screener(project, seed=seed)))
            refresh_photo_predictions(project)
            found = photo_predictions(project)
            said = [found[ids[path.name]] for path in test]
            scores.append(scores_of(test, [p.p_referable for p in said], [p.referable for p in said]))
        screening = timed(lambda: predict_grades(project, list(test)[:NEW_FILES]), 2)[1] / NEW_FILES
    bench.report("retrained models that were put in use", [outcome.in_use for outcome in outcomes])

    features = [class_tokens([shrunk(path) for path in part]) for part in (train, test)]
    p = linear_baseline(features[0], list(train.values()), features[1])[:, 1]
    for model, results in (("screener", scores), ("linear baseline", [scores_of(test, p, p > 0.5)])):
        for name, values in zip(("AUC", "sensitivity", "specificity"), np.array(results).T, strict=True):
            bench.report(f"test folder, {model}: {name}", values)

    count = outcomes[-1].card.data["photographs"]
    epoch, sample = baseline_seconds_per_image() * count, BASELINE_BATCH * BASELINE_STEPS
    bench.report("a photograph that the backbone has not seen, from its file to a grade", screening, "s")
    bench.report("retrain after five new votes, from the call to the model in use", retrains, "s")
    bench.report(f"paper-size baseline, one epoch of {count} images (timed on {sample}, scaled)", epoch, "s")
    bench.report("retrain against that epoch", [epoch / seconds for seconds in retrains], "times faster")


def shrunk(path):
    return cv2.resize(read_image(path), BASELINE_SIZE, interpolation=cv2.INTER_AREA)


def scores_of(labels, p_referable, referred):
    truth = list(labels.values())
    sides = (recall_score(truth, referred, pos_label=side) for side in (True, False))
    return roc_auc_score(truth, p_referable), *sides


def baseline_seconds_per_image():
    """One Xception at 299 pixels, in plain float32. Neither reading images nor a first step is counted."""
    network = timm.create_model("legacy_xception", num_classes=2)
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    images, labels = torch.rand(BASELINE_BATCH, 3, 299, 299), torch.arange(BASELINE_BATCH) % 2

    def step():
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images), labels).backward()
        optimizer.step()

    return statistics.mean(timed(step, 1 + BASELINE_STEPS)[1:]) / BASELINE_BATCH
