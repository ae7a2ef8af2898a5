"""From the streams' outputs to a referral: routing, the adaptive threshold, and how both are chosen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from oculoop.arrays import Doubles, Floats
from oculoop.grading.entropy import HARD_ABOVE, Bools, Ints, label_entropy
from oculoop.learning.multistream.calibration import Calibration, calibrate, log_loss

FIXED_THRESHOLD = 0.5
PAPER_BETA = 2.0
_SIMPLE_SHARES = 0.25, 0.5, 0.75, 0.9
_BETAS = 0.25, 0.5, 1.0, PAPER_BETA
_LEAST_PER_SIDE = 5
_FALSE_LEADS = 0.05  # How often the best of several challengers may win by chance alone.


@dataclass(frozen=True)
class Outputs:
    """What each stream says of N cases; None from a stream that the model lacks."""

    simple_logits: Floats
    hard_logits: Floats | None
    predicted_entropy: Floats | None


def joined(parts: Sequence[Outputs]) -> Outputs:
    columns: Iterable[Any] = zip(*(vars(part).values() for part in parts), strict=True)
    simple, hard, entropy = (None if arrays[0] is None else np.concatenate(arrays) for arrays in columns)
    assert simple is not None
    return Outputs(simple, hard, entropy)


@dataclass(frozen=True)
class Decisions:
    probabilities: Doubles
    p_referable: Doubles
    threshold: Doubles
    routed_hard: Bools

    @property
    def referable(self) -> Bools:
        return self.p_referable > self.threshold

    @property
    def model_uncertainty(self) -> Doubles:
        return label_entropy(self.probabilities)


def adaptive_threshold(predicted_entropy: Doubles, classes: int, beta: float) -> Doubles:
    """Equation 7: the probability that the negative class must reach."""
    return np.asarray(1 - (classes - 1) / classes * (1 - predicted_entropy.clip(0, 1)) ** beta)


@dataclass(frozen=True)
class Rule:
    first_referable: int
    """Classes run from healthiest to worst: this one and those after it are referable."""
    cut: float = HARD_ABOVE
    """A case goes to HC-Net when its predicted entropy is above this."""
    threshold: float = FIXED_THRESHOLD
    beta: float | None = None
    """None: hard cases have the fixed threshold too."""
    simple: Calibration = field(default_factory=Calibration)
    hard: Calibration = field(default_factory=Calibration)

    def decide(self, outputs: Outputs) -> Decisions:
        probabilities = self.simple.probabilities(outputs.simple_logits, self.first_referable)
        count, classes = probabilities.shape
        threshold, hard = np.full(count, self.threshold), np.zeros(count, bool)
        if outputs.hard_logits is not None and outputs.predicted_entropy is not None:
            entropy = outputs.predicted_entropy.astype(np.float64)
            hard = entropy > self.cut
            probabilities[hard] = self.hard.probabilities(outputs.hard_logits[hard], self.first_referable)
            if self.beta is not None:
                threshold[hard] = 1 - adaptive_threshold(entropy[hard], classes, self.beta)
        return Decisions(probabilities, probabilities[:, self.first_referable :].sum(1), threshold, hard)


def choose_rule(plain: Rule, outputs: Outputs, labels: Ints, adaptive: bool) -> Rule | None:
    """The rule that suits these cases, which the streams did not learn from. None if they are too few."""
    positive = labels >= plain.first_referable
    if min(positive.sum(), (~positive).sum()) < _LEAST_PER_SIDE:
        return None
    rule = replace(plain, simple=calibrate(outputs.simple_logits, labels, plain.first_referable))
    weights = np.where(positive, 1 / positive.mean(), 1 / (1 - positive.mean()))

    def likelihood(candidate: Rule) -> Doubles:
        return -log_loss(candidate.decide(outputs).probabilities, labels)

    def balanced_hits(candidate: Rule) -> Doubles:
        return np.asarray(weights * (candidate.decide(outputs).referable == positive))

    if outputs.hard_logits is not None and outputs.predicted_entropy is not None:
        # HC-Net has learnt from every case, so SC-Net keeps only the plainest unless it proves better.
        cuts = np.quantile(outputs.predicted_entropy, _SIMPLE_SHARES).tolist()
        rule = replace(rule, cut=cuts[0], hard=calibrate(outputs.hard_logits, labels, plain.first_referable))
        rule = _better(rule, [replace(rule, cut=cut) for cut in (*cuts[1:], 1.0)], likelihood)
    # Where disease is rare, even odds would refer almost nobody.
    prevalence = min(FIXED_THRESHOLD, float(positive.mean()))
    rule = _better(rule, [replace(rule, threshold=prevalence)], balanced_hits)
    return _better(rule, [replace(rule, beta=beta) for beta in _BETAS], balanced_hits) if adaptive else rule


def _better(incumbent: Rule, challengers: list[Rule], merit: Callable[[Rule], Doubles]) -> Rule:
    """The challenger of most merit over all cases, if its lead is unlikely to be chance."""
    best = max(challengers, key=lambda rule: merit(rule).sum())
    gains = merit(best) - merit(incumbent)
    standard_errors = NormalDist().inv_cdf(1 - _FALSE_LEADS / len(challengers))
    return best if gains.sum() > standard_errors * np.linalg.norm(gains) else incumbent


def describe_rule(rule: Rule, routed: bool) -> list[str]:
    """Sentences for the model's card."""
    fixed = (
        f"A photograph is referred when its probability of a referable grade is above {rule.threshold:.2f}"
    )
    if not routed:
        return [f"{fixed} (a fixed threshold)."]
    if rule.cut < 1:
        routing = (
            f"Photographs with a predicted entropy above {rule.cut:.2f} go to HC-Net, the rest to SC-Net."
        )
    else:
        routing = "Every photograph goes to SC-Net, which did better than HC-Net."
    if rule.beta is None:
        return [routing, f"{fixed} (a fixed threshold). The adaptive threshold is not in use."]
    return [routing, f"{fixed}; in HC-Net the adaptive threshold applies instead, with beta {rule.beta:g}."]
