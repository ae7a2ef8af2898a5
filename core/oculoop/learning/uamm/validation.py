"""Scoring segmenters on validation scans, and keeping the best one in case training is stopped."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oculoop.arrays import BACKGROUND, UNLABELLED
from oculoop.learning.loop import Run
from oculoop.learning.uamm.examples import Example
from oculoop.learning.uamm.inference import predict
from oculoop.learning.uamm.network import Network
from oculoop.segmentation.metrics import class_dice
from oculoop.segmentation.refine import full_mask

_SHARE_OF_TIME = 0.05
_LEAST_SECONDS_APART = 3.0


@dataclass(frozen=True)
class Score:
    by_scan: list[dict[int, float]]
    """Dice by class id, over the pixels that a person labelled."""

    @property
    def scans(self) -> list[float]:
        return [float(np.mean(list(scan.values()))) if scan else 1.0 for scan in self.by_scan]

    @property
    def mean(self) -> float:
        return float(np.mean(self.scans))

    @property
    def by_class(self) -> dict[int, float]:
        class_ids = sorted(set().union(*self.by_scan))
        return {c: float(np.mean([scan[c] for scan in self.by_scan if c in scan])) for c in class_ids}

    def standard_error_against(self, other: "Score") -> float:
        """Of the difference of the means. Below five scans it would excuse a model that fails on one."""
        differences = np.subtract(self.scans, other.scans)
        return float(differences.std(ddof=1) / np.sqrt(len(differences))) if len(differences) >= 5 else 0.0


def score(network: Network, examples: Sequence[Example]) -> Score:
    training = network.training
    network.eval()
    by_scan = []
    for example in examples:
        grey, labelled = np.divide(example.image, 255, dtype=np.float32), example.dense != UNLABELLED
        mask = full_mask(grey, predict(network, grey).probabilities)
        truth = np.where(labelled, example.dense, np.uint8(BACKGROUND))
        by_scan.append(class_dice(mask * labelled, truth))
    network.train(training)
    return Score(by_scan)


class Validator:
    """Draws the validation curve while a network trains, for a small share of the time."""

    def __init__(self, examples: Sequence[Example], run: Run) -> None:
        self._examples, self._run = examples, run
        self._due = 0.0
        self._best: tuple[Network, Score] | None = None

    def watch(self, network: Network) -> None:
        if self._examples and self._run.elapsed > self._due:
            result = self._measure(network)
            if self._best is None or result.mean > self._best[1].mean:
                self._best = copy.deepcopy(network).cpu(), result

    def finish(self, network: Network) -> tuple[Network, Score | None]:
        """After Stop, the best so far. Otherwise the last: the best of a few noisy scores would flatter."""
        if not self._examples:
            return network, None
        result = self._measure(network)
        if self._run.stopped and self._best and self._best[1].mean > result.mean:
            return self._best
        return network, result

    def _measure(self, network: Network) -> Score:
        run, started = self._run, self._run.elapsed
        result = score(network, self._examples)
        cost = run.elapsed - started
        if not self._due:
            run.reserve_seconds += 1.3 * cost
        self._due = run.elapsed + max(cost / _SHARE_OF_TIME, _LEAST_SECONDS_APART)
        if self._due - run.elapsed + cost > run.seconds_left:
            self._due = np.inf
        run.report("Checking on validation scans", {"Validation Dice": result.mean})
        return result
