"""The screener on ACRIMA: scores on its test folder, and a retrain beside the paper-size baseline."""

import statistics

import numpy as np
import timm
import torch
from sklearn.metrics import recall_score, roc_auc_score

from oculoop.operations.images import list_images
from oculoop.operations.screener import predict_grades, refresh_photo_predictions, train_screener, warm_up
from oculoop.operations.voting import cast_vote
from tests.benchmarks.fundus import labels_of, photo_project
from tests.benchmarks.harness import timed

BASELINE_BATCH = 8


def run(bench):
    train, test = (labels_of(bench.data / "acrima" / part, bench.scale) for part in ("train", "test"))
    referable = {path.name: label for path, label in (train | test).items()}
    with photo_project(bench.work / "acrima", dict.fromkeys(train)) as project:
        photos = sorted(list_images(project, "photo"), key=lambda photo: photo.id)

        def vote(chosen):
            for photo in chosen:
                cast_vote(project, photo.id, 1 + referable[photo.name], "reference")

        later = [photos[seed * 5 : seed * 5 + 5] for seed in bench.seeds]
        vote(photos[5 * len(later) :])
        warm_up(project)
        bench.report(
            "first training, with every photograph to encode", timed(lambda: train_screener(project)), "s"
        )
        retrains, scores = [], []
        for seed, chosen in zip(bench.seeds, later, strict=True):
            refresh_photo_predictions(project)  # The window does this in the background after a training.
            vote(chosen)
            outcomes = []
            retrains += timed(lambda s=seed, o=outcomes: o.append(train_screener(project, seed=s)))
            scores.append(scores_of(predict_grades(project, list(test)).predictions, referable))
        count = outcomes[0].card.data["photographs"]

    for name, values in zip(("AUC", "sensitivity", "specificity"), np.array(scores).T, strict=True):
        bench.report(f"test folder: {name}", values)
    epoch = baseline_seconds_per_image() * count
    bench.report("retrain after five new votes, from the call to the model in use", retrains, "s")
    bench.report(f"paper-size baseline, one epoch of {count} photographs (scaled from 3 batches)", epoch, "s")
    bench.report("retrain against that epoch", [epoch / seconds for seconds in retrains], "times faster")


def scores_of(predictions, referable):
    truth = [referable[name] for name in predictions]
    referred = [p.referable for p in predictions.values()]
    area = roc_auc_score(truth, [p.p_referable for p in predictions.values()])
    return area, recall_score(truth, referred), recall_score(truth, referred, pos_label=False)


def baseline_seconds_per_image():
    """One Xception at 299 pixels, in plain float32. Reading the images is not counted."""
    network = timm.create_model("legacy_xception", num_classes=2)
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    images, labels = torch.rand(BASELINE_BATCH, 3, 299, 299), torch.arange(BASELINE_BATCH) % 2

    def step():
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images), labels).backward()
        optimizer.step()

    return statistics.mean(timed(step, 4)[1:]) / BASELINE_BATCH
