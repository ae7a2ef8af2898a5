"""The segmenter on real AS-OCT scans in 120 s, and what a user then gets from the 1+16 model."""

import statistics

import cv2
import numpy as np
from sklearn.metrics import average_precision_score

from oculoop.operations.segmenter import predict_image
from oculoop.segmentation.refine import full_mask
from oculoop.segmentation.resampling import distance_to
from tests.benchmarks import forest
from tests.benchmarks.harness import timed
from tests.benchmarks.paper_size import PaperSize
from tests.benchmarks.segmenting import (
    few_mask_model,
    few_masks,
    read_pair,
    report_scores,
    report_training,
    scans_in,
    scores,
    study,
)

SECONDS = 120


def run(bench):
    few, scans = few_masks(bench), scans_in(bench.data / "asoct" / "test")
    report_training(bench, "1+16", few, SECONDS)
    answers = []
    for seed in bench.seeds:
        with few_mask_model(bench, seed) as project:
            answers.append([(scan, predict_image(project, scan.grey)) for scan in scans])
    report_uncertainty(bench, answers)
    report_speed(bench, scans[0].grey)
    report_forest(bench, few, scans)
    report_training(bench, "scribbles only", study(bench, scribbles="scribbles"), SECONDS)
    report_training(bench, "1+16, mixed in one network with the same losses", few, SECONDS, method="mixing")
    report_training(bench, "all masks", study(bench, masks="masks"), SECONDS)
    report_training(bench, "the one mask alone", study(bench, masks="one-mask"), SECONDS)


def report_uncertainty(bench, answers):
    by_seed = np.mean([[error_finding(*answer) for answer in answered] for answered in answers], axis=1)
    for name, areas in zip(("uncertainty", "nearness to the boundary"), by_seed.T, strict=True):
        bench.report(f"finding wrong pixels by {name}: area under precision-recall", areas)


def error_finding(scan, prediction):
    mask = full_mask(scan.grey, prediction.probabilities)
    boundary = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    suspicions = cv2.resize(prediction.uncertainty, mask.shape[::-1]), -distance_to(boundary)
    lattice = np.s_[::3, ::3]  # Sorting every pixel would take longer than all other scoring.
    return [
        average_precision_score((mask != scan.truth)[lattice].ravel(), s[lattice].ravel()) for s in suspicions
    ]


def report_speed(bench, grey):
    """Both go from the decoded scan to a mask and an uncertainty map of its size."""

    def answer():
        prediction = predict_image(project, grey)
        return full_mask(grey, prediction.probabilities), cv2.resize(prediction.uncertainty, grey.shape[::-1])

    with few_mask_model(bench) as project:
        ours = timed(answer, 11)[1:]
    baseline = PaperSize(0)
    baseline.answer(grey)
    theirs = timed(lambda: baseline.answer(grey, passes=8), 2)
    bench.report("mask and uncertainty of one scan", np.multiply(ours, 1000), "ms")
    bench.report("the same from eight passes of the paper-size network", np.multiply(theirs, 1000), "ms")
    bench.report("ratio of the medians", statistics.median(theirs) / statistics.median(ours), "times faster")


def report_forest(bench, few, scans):
    pairs = (read_pair(few.folder / "train", path) for path in few.masks + few.scribbles)
    labelled = [(forest.Forest(grey), labels) for grey, labels in pairs]
    unseen = [forest.Forest(scan.grey) for scan in scans]
    forests = (forest.fit(labelled, seed) for seed in bench.seeds)
    by_seed = [scores([scan.predict(trees) for scan in unseen], scans) for trees in forests]
    report_scores(bench, "1+16, forest baseline", by_seed)
