"""Landmarks proposed from the mask: a rule of thumb, corrected by the landmarks that people confirmed.

The rule gives an anchor and a direction. A ridge regression on a few features of the mask predicts the
offset from there, so with no examples the rule stands and each example pulls it towards the user's habit.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from oculoop.segmentation.biometry import chamber, iris
from oculoop.segmentation.biometry.angle import open_end
from oculoop.segmentation.biometry.curves import Unmeasurable, arc_lengths, nearest, unit
from oculoop.segmentation.biometry.landmarks import Landmark, Landmarks, Name
from oculoop.segmentation.biometry.outlines import SIDES, Outlines, Side

_SPUR_FROM_RECESS_MM = 0.2
_SPUR_FROM_ROOT_MM = 0.55
_USUAL_CHAMBER_MM = 11.5
_LENS_RADIUS_MM = 10.0
_FURTHEST_EXAMPLE_MM = 1.5
_RIDGE = 0.05


@dataclass(frozen=True)
class Example:
    """How far from the rule of thumb a person put one landmark."""

    is_lens: bool
    features: Sequence[float]
    offset_mm: Sequence[float]


@dataclass(frozen=True)
class _Rule:
    features: list[float]
    place: Callable[[float, float], complex]
    """The point in the scan at an offset from the rule's own answer."""
    offset: Callable[[complex], list[float]]
    """The inverse of `place`."""


def propose(outlines: Outlines, examples: Sequence[Example] = ()) -> dict[Name, Landmark]:
    """A proposal for each landmark that the mask gives grounds for."""
    proposals = {}
    for name, rule in _rules(outlines):
        offset = _learnt_offset(rule.features, [e for e in examples if e.is_lens == (name == "lens")])
        xy = np.clip(outlines.grid.to_xy(rule.place(*offset)), 0, np.subtract(outlines.grid.shape[::-1], 1))
        proposals[name] = Landmark((float(xy[0]), float(xy[1])), "proposed")
    return proposals


def examples_from(outlines: Outlines, confirmed: Landmarks) -> list[Example]:
    examples = []
    for name, rule in _rules(outlines):
        if name in confirmed and (xy := confirmed[name].xy):
            offset = rule.offset(outlines.grid.to_mm(xy))
            if np.linalg.norm(offset) < _FURTHEST_EXAMPLE_MM:
                examples.append(Example(name == "lens", rule.features, offset))
    return examples


def _learnt_offset(features: list[float], examples: list[Example]) -> list[float]:
    if not examples:
        return [0.0, 0.0]
    known, offsets = np.array([e.features for e in examples]), np.array([e.offset_mm for e in examples])
    centre, mean = known.mean(axis=0), offsets.mean(axis=0)
    spread = known - centre
    weights = np.linalg.solve(spread.T @ spread + _RIDGE * np.eye(len(features)), spread.T @ (offsets - mean))
    return list(mean + (np.clip(features, known.min(axis=0), known.max(axis=0)) - centre) @ weights)


def _rules(outlines: Outlines) -> Iterator[tuple[Name, _Rule]]:
    for side in SIDES:
        with suppress(Unmeasurable):
            yield side, _spur_rule(outlines, side)
    with suppress(Unmeasurable):
        yield "lens", _lens_rule(outlines)


def _spur_rule(outlines: Outlines, side: Side) -> _Rule:
    """On the wall, near the end of the open chamber. Offsets run along the wall and into it."""
    half = outlines.half(side)
    wall, along = half.wall, arc_lengths(half.wall)
    apex = open_end(half, outlines.pixel_mm)
    apex_mm = along[nearest(wall, apex)]
    forwards = unit(np.interp(apex_mm + 1, along, wall) - apex)
    contact_mm = min(-((half.front - apex) / forwards).real.min(), 2.0)
    opening_mm = half.gaps_mm[np.argmin(np.abs(along[half.feet] - apex_mm - 0.5))]
    span_mm = _USUAL_CHAMBER_MM + 1
    with suppress(Unmeasurable):
        span_mm, _ = chamber.width(chamber.recesses(outlines))
    # The spur lies behind the apex only in a closed angle. That shows twice: as a long contact, and as an
    # open chamber narrower than usual. Neither is enough alone, as masks differ on where the root ends.
    closure_mm = min(contact_mm - _SPUR_FROM_ROOT_MM, (_USUAL_CHAMBER_MM - span_mm) / np.sqrt(2))
    rule_mm = apex_mm + min(-closure_mm, _SPUR_FROM_RECESS_MM)

    def on_wall(position_mm: float) -> tuple[complex, complex]:
        behind, point, ahead = np.interp(position_mm + np.array([-0.1, 0, 0.1]), along, wall)
        return point, unit(ahead - behind) * -1j

    def place(along_mm: float, inside_mm: float) -> complex:
        point, inwards = on_wall(rule_mm + along_mm)
        return half.mirrored(point + inside_mm * inwards)

    def offset(spur: complex) -> list[float]:
        position_mm = along[nearest(wall, half.mirrored(spur))]
        point, inwards = on_wall(position_mm)
        return [float(position_mm - rule_mm), float(((half.mirrored(spur) - point) / inwards).real)]

    return _Rule([float(opening_mm), float(rule_mm - apex_mm), float(contact_mm)], place, offset)


def _lens_rule(outlines: Outlines) -> _Rule:
    """On the axis, at the top of a lens on which both iris tips rest. Offsets run forwards."""
    middle, forwards = chamber.axis(chamber.recesses(outlines))
    halves = [iris.whole(outlines.half(side)) for side in SIDES]
    tips = (np.array([half.mirrored(iris.back_surface(half)[-1]) for half in halves]) - middle) / forwards
    sag_mm = float(np.mean(tips.imag**2) / (2 * _LENS_RADIUS_MM))
    top = middle + forwards * (tips.real.mean() + sag_mm)
    return _Rule(
        [sag_mm],
        lambda forwards_mm, _: complex(top + forwards * forwards_mm),
        lambda lens: [float(((lens - top) / forwards).real), 0.0],
    )
