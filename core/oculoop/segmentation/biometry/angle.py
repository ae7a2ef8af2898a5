"""The opening of one angle: AOD, TISA, ARA and TIA. Everything is in the frame of its `Half`."""

from dataclasses import dataclass

import numpy as np

from oculoop.segmentation.biometry.curves import (
    Crossing,
    Curve,
    Unmeasurable,
    arc_lengths,
    area,
    leaves_circle,
    line_crossings,
    nearest,
    unit,
)
from oculoop.segmentation.biometry.outlines import ROOT_GAP_MM, Half

Construction = tuple[float, Curve]
"""A value, and the line that shows where it was taken."""

_FURTHEST_SPUR_MM = 0.25
_WIDEST_OPENING_MM = 3.0
_BROKEN_WALL = "The wall is broken or ends near the spur in the mask."


@dataclass(frozen=True)
class _Span:
    """A line across the angle."""

    wall: Crossing
    iris: Crossing
    length_mm: float


class Angle:
    def __init__(self, half: Half, spur: complex, pixel_mm: float) -> None:
        self._half, self.spur, self._pixel_mm = half, spur, pixel_mm
        self._foot = nearest(half.wall, spur)
        self._along_mm = arc_lengths(half.wall)
        self._spans: dict[float, _Span] = {}
        if abs(half.wall[self._foot] - spur) > _FURTHEST_SPUR_MM:
            raise Unmeasurable("The spur does not lie on the inner wall in the mask.")

    def aod(self, distance_mm: float) -> Construction:
        span = self._span(distance_mm)
        return span.length_mm, np.array([span.wall.point, span.iris.point])

    def tisa(self, distance_mm: float) -> Construction:
        return self._space(self._span_at_spur(), self._span(distance_mm))

    def ara(self, distance_mm: float) -> Construction:
        start = self._span_at_spur()
        if start.length_mm:
            apex, contact = _recess_apex(self._half, start.iris.index, self._pixel_mm)
            if (index := nearest(self._half.wall, apex)) < self._foot:
                start = _Span(Crossing(apex, index), Crossing(apex, contact), 0)
        return self._space(start, self._span(distance_mm))

    def tia(self, distance_mm: float) -> Construction:
        span = self._span(distance_mm)
        if not span.length_mm:
            return 0.0, np.array([span.wall.point])
        apex, _ = _recess_apex(self._half, span.iris.index, self._pixel_mm)
        turn = unit(span.iris.point - apex) / unit(span.wall.point - apex)
        return abs(float(np.angle(turn, deg=True))), np.array([span.wall.point, apex, span.iris.point])

    def _span(self, distance_mm: float) -> _Span:
        if distance_mm not in self._spans:
            start = leaves_circle(self._half.wall, self.spur, distance_mm, self._foot)
            if start is None:
                raise Unmeasurable(_BROKEN_WALL)
            tangent = self._tangent(start.index, distance_mm)
            chord = self._half.wall[start.index] - self._half.wall[self._foot]
            detour = self._along_mm[start.index] - self._along_mm[self._foot] > 1.25 * abs(chord)
            if detour or abs(np.angle(chord / tangent)) > np.pi / 4:
                raise Unmeasurable(_BROKEN_WALL)
            if (span := self._across(start, tangent)) is None:
                raise Unmeasurable(f"No iris lies opposite the wall at {distance_mm * 1000:.0f} µm.")
            self._spans[distance_mm] = span
        return self._spans[distance_mm]

    def _span_at_spur(self) -> _Span:
        wall, front = self._half.wall, self._half.front
        tangent = self._tangent(self._foot, 0.4)
        slid = np.clip(((self.spur - wall[self._foot]) / tangent).real, -self._pixel_mm, self._pixel_mm)
        start = Crossing(complex(wall[self._foot] + slid * tangent), self._foot)
        if span := self._across(start, tangent):
            return span
        # The perpendicular passes behind a root that the mask cuts short.
        root = nearest(front, start.point)
        if abs(front[root] - start.point) > ROOT_GAP_MM:
            raise Unmeasurable("No iris lies opposite the spur.")
        return _Span(start, Crossing(complex(front[root]), root), 0)

    def _tangent(self, index: int, reach_mm: float) -> complex:
        """The wall's direction, fitted in front of the spur over enough of it to smooth the pixel steps."""
        along = self._along_mm[self._foot :] - self._along_mm[index]
        near = np.abs(along) < reach_mm
        if near.sum() < 3:
            raise Unmeasurable(_BROKEN_WALL)
        along, weights = along[near], np.cos(along[near] / reach_mm * np.pi / 2)
        centred = along - np.average(along, weights=weights)
        return unit(complex(np.sum(weights * centred * self._half.wall[self._foot :][near])))

    def _across(self, start: Crossing, tangent: complex) -> _Span | None:
        normal = tangent * 1j
        for end in line_crossings(self._half.front, start.point, normal):
            length_mm = ((end.point - start.point) / normal).real
            if -2 * self._pixel_mm < length_mm < _WIDEST_OPENING_MM:
                return _Span(start, end, length_mm if length_mm > self._contact_mm else 0.0)
        return None

    def _space(self, start: _Span, end: _Span) -> Construction:
        wall = self._half.wall[start.wall.index + 1 : end.wall.index + 1]
        between = slice(start.iris.index + 1, end.iris.index + 1)
        iris = self._half.front[between][::-1]
        first, last = [start.iris.point, start.wall.point], [end.wall.point, end.iris.point]
        outline = np.concatenate([first, wall, last, iris, first[:1]])
        touching = not end.length_mm and np.all(self._half.gaps_mm[between] < 2 * self._contact_mm)
        return 0.0 if touching else max(area(outline), 0.0), outline

    @property
    def _contact_mm(self) -> float:
        """Two outlines of one shared boundary differ by less than this."""
        return 0.3 * self._pixel_mm


def open_end(half: Half, pixel_mm: float) -> complex:
    """Where wall and iris first meet, coming from the chamber."""
    return _recess_apex(half, int(np.argmax(half.gaps_mm)), pixel_mm)[0]


def _recess_apex(half: Half, start: int, pixel_mm: float) -> tuple[complex, int]:
    """Where the gap closes, going outwards from a vertex of the iris's front; and the vertex there."""
    gaps, feet = half.gaps_mm, half.wall[half.feet]
    closed = np.flatnonzero(gaps[: start + 1] < pixel_mm)
    contact = int(closed[-1] if len(closed) else np.argmin(gaps[: start + 1]))
    # Pixels fill the last sliver of an angle and smoothing rounds it, so the surfaces are extended to meet.
    first = contact + 4
    beyond = (gaps[first:] > 20 * pixel_mm) | (np.abs(feet[first:] - feet[contact]) > 1)
    opening = slice(first, first + int(np.argmax(np.append(beyond, True))))
    if len(gaps[opening]) > 2 and np.ptp(gaps[opening]) > pixel_mm:
        per_gap, apex = np.polyfit(gaps[opening], half.front[opening], 1)
        if abs(apex - feet[contact]) < (2 + 1.5 * abs(per_gap)) * pixel_mm:
            return complex(apex), contact
    return complex(feet[contact]), contact
