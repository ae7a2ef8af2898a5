"""Every measure of a scan, each a number or a blank with its reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import numpy as np

from oculoop.arrays import Doubles
from oculoop.segmentation.biometry import chamber, iris
from oculoop.segmentation.biometry.angle import Angle, Construction
from oculoop.segmentation.biometry.curves import Unmeasurable
from oculoop.segmentation.biometry.landmarks import TITLES, Landmarks, Name
from oculoop.segmentation.biometry.outlines import SIDES, Grid, Outlines, Side

Part = Literal["left", "right", "eye"]
NO_SCALE = "The scan has no scale."


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str
    unit: Literal["mm", "mm2", "deg"]
    meaning: str
    in_pixels: bool = False
    """Its construction uses no fixed distance, so a scan with no scale still gives it in pixels."""

    def key(self, scaled: bool = True) -> str:
        """Its name in results and exports, which ends in its unit."""
        return f"{self.name}_{self.unit.replace('mm', 'px') if self.in_pixels and not scaled else self.unit}"


ANGLE_QUANTITIES = (
    *(Quantity(f"aod{um}", f"AOD{um}", "mm", "Angle opening distance") for um in (250, 500, 750)),
    *(Quantity(f"tisa{um}", f"TISA{um}", "mm2", "Trabecular-iris space area") for um in (500, 750)),
    *(Quantity(f"ara{um}", f"ARA{um}", "mm2", "Angle recess area") for um in (500, 750)),
    Quantity("tia500", "TIA500", "deg", "Trabecular-iris angle"),
    *(Quantity(f"it{um}", f"IT{um}", "mm", "Iris thickness") for um in (750, 2000)),
    Quantity("iris_area", "I-Area", "mm2", "Iris area, from spur to pupil", in_pixels=True),
    Quantity("iris_curvature", "I-Curv", "mm", "Iris curvature, forwards positive", in_pixels=True),
)
EYE_QUANTITIES = (
    Quantity("acw", "ACW", "mm", "Anterior chamber width", in_pixels=True),
    Quantity("acd", "ACD", "mm", "Anterior chamber depth", in_pixels=True),
    Quantity("lens_vault", "Vault", "mm", "Lens vault, forwards positive", in_pixels=True),
    Quantity("pupil_diameter", "Pupil", "mm", "Pupil diameter", in_pixels=True),
    Quantity("cct", "CCT", "mm", "Central corneal thickness", in_pixels=True),
)
QUANTITIES: dict[Part, tuple[Quantity, ...]] = {
    "left": ANGLE_QUANTITIES,
    "right": ANGLE_QUANTITIES,
    "eye": EYE_QUANTITIES,
}


@dataclass(frozen=True)
class Measure:
    value: float | None
    reason: str | None = None
    """Why the value is None."""
    interval: tuple[float, float] | None = None
    line_xy: Doubles | None = None
    """The construction, as (n, 2) points in the scan's pixels."""


@dataclass(frozen=True)
class Measurements:
    parts: dict[Part, dict[str, Measure]]
    """By `Quantity.key`."""
    flags: list[str]


def measure(outlines: Outlines, landmarks: Landmarks, samples: Sequence[Outlines] = ()) -> Measurements:
    """`samples`, the outlines of a model's dropout passes, give each measure a 95% interval."""
    parts = _parts(outlines, landmarks)
    flags = _implausible(parts["eye"])
    if len(samples) > 1:
        passes = [_parts(sample, landmarks) for sample in samples]
        for part, measures in parts.items():
            for key, result in measures.items():
                values = [value for one in passes if (value := one[part][key].value) is not None]
                if result.value is not None and 2 * len(values) > len(passes):
                    measures[key] = replace(result, interval=_interval(key, result.value, values))
        flags += [f"The model is unsure of the {side} angle." for side in SIDES if _doubtful(parts[side])]
    return Measurements(parts, flags)


def unmeasured(reason: str) -> Measurements:
    return Measurements({p: {q.key(): Measure(None, reason) for q in qs} for p, qs in QUANTITIES.items()}, [])


def _parts(outlines: Outlines, landmarks: Landmarks) -> dict[Part, dict[str, Measure]]:
    def point(name: Name) -> complex:
        landmark = landmarks.get(name)
        if landmark is None or landmark.xy is None:
            raise Unmeasurable(f"The {TITLES[name].lower()} is not {'visible' if landmark else 'placed'}.")
        return outlines.grid.to_mm(landmark.xy)

    constructions = {side: _of_angle(outlines, side, partial(point, side)) for side in SIDES}
    parts: dict[Part, dict[str, Measure]] = {}
    for part, quantities in QUANTITIES.items():
        construct = _of_eye(outlines, point) if part == "eye" else constructions[part]
        parts[part] = {}
        for quantity in quantities:
            if not outlines.grid.scaled:
                parts[part][quantity.key()] = Measure(None, NO_SCALE)
            if outlines.grid.scaled or quantity.in_pixels:
                result = _attempt(construct[quantity.name], quantity, outlines.grid, part == "right")
                parts[part][quantity.key(outlines.grid.scaled)] = result
    return parts


def _of_angle(
    outlines: Outlines, side: Side, scan_spur: Callable[[], complex]
) -> dict[str, Callable[[], Construction]]:
    half = partial(outlines.half, side)

    def spur() -> complex:
        point = scan_spur()
        return half().mirrored(point)

    @cache
    def angle() -> Angle:
        return Angle(spur=spur(), half=half(), pixel_mm=outlines.pixel_mm)

    return {
        "aod250": lambda: angle().aod(0.25),
        "aod500": lambda: angle().aod(0.5),
        "aod750": lambda: angle().aod(0.75),
        "tisa500": lambda: angle().tisa(0.5),
        "tisa750": lambda: angle().tisa(0.75),
        "ara500": lambda: angle().ara(0.5),
        "ara750": lambda: angle().ara(0.75),
        "tia500": lambda: angle().tia(0.5),
        "it750": lambda: iris.thickness(half(), angle().spur, 0.75, outlines.grid),
        "it2000": lambda: iris.thickness(half(), angle().spur, 2.0, outlines.grid),
        "iris_area": lambda: iris.cross_section(half(), angle().spur),
        "iris_curvature": lambda: iris.curvature(half()),
    }


def _of_eye(outlines: Outlines, point: Callable[[Name], complex]) -> dict[str, Callable[[], Construction]]:
    def spurs() -> chamber.Ends:
        return point("left"), point("right")

    def ends() -> chamber.Ends:
        try:
            return spurs()
        except Unmeasurable:
            return chamber.recesses(outlines)

    return {
        "acw": lambda: chamber.width(spurs()),
        "acd": lambda: chamber.depth(outlines, ends(), point("lens")),
        "lens_vault": lambda: chamber.lens_vault(spurs(), point("lens")),
        "pupil_diameter": lambda: chamber.pupil(outlines),
        "cct": lambda: chamber.corneal_thickness(outlines, ends()),
    }


def _attempt(
    construct: Callable[[], Construction], quantity: Quantity, grid: Grid, mirrored: bool
) -> Measure:
    try:
        value, line = construct()
    except Unmeasurable as blank:
        return Measure(None, str(blank))
    if not grid.scaled:
        value /= grid.pixel_mm[0] ** (2 if quantity.unit == "mm2" else 1)
    line_mm = np.column_stack([-line.real if mirrored else line.real, line.imag])
    return Measure(float(value), line_xy=line_mm / grid.pixel_mm)


def _interval(key: str, value: float, samples: list[float]) -> tuple[float, float]:
    """The passes are too coarse to locate the value, so they give only the spread about it."""
    reach = 1.96 * float(np.std(samples, ddof=1))
    signed = key.startswith(("lens_vault", "iris_curvature"))
    return value - reach if signed else max(value - reach, 0.0), value + reach


def _doubtful(angle: dict[str, Measure]) -> bool:
    """Most passes cannot measure AOD500, or they disagree by the whole opening of a narrow angle."""
    aod = angle["aod500_mm"]
    return aod.value is not None and (aod.interval is None or aod.interval[1] - aod.value > 0.1)


def _implausible(eye: dict[str, Measure]) -> list[str]:
    flags = []
    if (acw := eye["acw_mm"].value) is not None and not 10 <= acw <= 13.5:
        flags.append(
            f"The chamber is {acw:.1f} mm wide, not 10 to 13.5. Check the scale across, and the spurs."
        )
    if (cct := eye["cct_mm"].value) is not None and not 0.4 <= cct <= 0.68:
        flags.append(
            f"The cornea is {cct * 1000:.0f} µm thick, not 400 to 680. Check the scale in depth"
            + (": a scan not corrected for refraction reads about 750." if 0.68 < cct < 0.95 else ".")
        )
    return flags
