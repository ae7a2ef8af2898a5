"""What a scan puts in the way of a growing stroke: its brightness and edges on a coarse grid."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from oculoop.arrays import Floats
from oculoop.segmentation.resampling import blurred, dilated, resized

GRID_CELLS = 36_000
"""Every scan gets a grid of about this size, so that lengths in cells mean the same on every device."""

FADING_SKEW = 1.2
"""The skewness of the downward brightness change is above 1.5 in AS-OCT and below 0.8 in cardiac MRI."""

_FARTHEST_PULL_PX = 6


@dataclass(frozen=True)
class Tolls:
    """What a path pays in each cell."""

    step: float
    rise: float
    """Per unit of an edge that brightens with depth."""
    fall: float
    """Per unit of an edge that darkens with depth."""
    vertical: float
    """The length of a vertical step; a horizontal one is 1."""


@dataclass(frozen=True)
class Profile:
    """The constants for one kind of image. Brightness runs from 0 to 1, and lengths are in cells."""

    tissue: Tolls
    background: Tolls
    smoothing_x: float
    smoothing_y: float
    trend_share: float
    """How much of the broad brightness trend is removed before edges are measured."""
    noise_floor: float
    """Edges count from this multiple of the median slope."""
    gentle_fall: float
    """A fall up to this slope is no edge."""
    tone_floor: float
    """Edges are divided by the nearest stroke's brightness plus this, so that dim tissue has edges too."""
    darker: float
    brighter: float
    """The tissue's tolls for a cell unlike its stroke."""
    alike: float
    """The background's toll for a cell as bright as the nearest tissue stroke."""
    distance: float
    mismatch: float
    """Paid once, per cell of distance from the stroke and per unit of difference from its brightness."""
    pace: float
    """A class with shorter strokes is a smaller thing: its costs grow with this power of the shortfall."""
    budget: float
    """What no tissue reaches at this cost is background."""
    void: float
    """So is what has less than this share of the nearest stroke's brightness."""
    mending: int
    mended: float
    """Holes and bites of this radius are closed, where they have this share of the stroke's brightness."""
    rival: float
    """A background stroke on something as bright as tissue, such as an eyelid, grows at this multiple of
    the tissue's costs. At 0 it grows only as all background does."""
    rounding: float
    """The blur that smooths outlines."""
    edge_level: float
    edge_pull: float
    """How far up a blurred edge the outline lies, and how strongly it is drawn there."""


OCT = Profile(
    tissue=Tolls(step=0.006, rise=2.6, fall=0.37, vertical=0.6),
    background=Tolls(step=0.005, rise=31, fall=1.4, vertical=0.55),
    smoothing_x=0.67,
    smoothing_y=0.25,
    trend_share=0.6,
    noise_floor=0.5,
    gentle_fall=0.06,
    tone_floor=0.15,
    darker=0.16,
    brighter=0.004,
    alike=0.012,
    distance=0.0013,
    mismatch=0.03,
    pace=0.9,
    budget=1.4,
    void=0.44,
    mending=3,
    mended=0.25,
    rival=0.7,
    rounding=1.1,
    edge_level=0.22,
    edge_pull=1.5,
)
"""Light fades behind tissue. The background climbs that fade cheaply, and stops at the first surface."""

PLAIN = Profile(
    tissue=Tolls(step=0.016, rise=4.8, fall=4.8, vertical=1),
    background=Tolls(step=0.007, rise=4.7, fall=4.7, vertical=1),
    smoothing_x=0.4,
    smoothing_y=0.4,
    trend_share=0.4,
    noise_floor=0.8,
    gentle_fall=0,
    tone_floor=0.16,
    darker=0.04,
    brighter=0.3,
    alike=0.012,
    distance=0.017,
    mismatch=0.3,
    pace=0,
    budget=2.3,
    void=0.14,
    mending=0,
    mended=0.25,
    rival=0,
    rounding=0.75,
    edge_level=0.5,
    edge_pull=0,
)
"""For images in which up and down are alike."""


class Terrain:
    """`brightness`, `rises` and `falls` lie on the grid; `fine` has twice its resolution."""

    def __init__(self, grey: Floats) -> None:
        scale = (GRID_CELLS / grey.size) ** 0.5
        self.shape = tuple(int(np.clip(round(side * scale), 8, 2000)) for side in grey.shape)
        fine = resized(grey, tuple(2 * side for side in self.shape))
        calm = blurred(fine, 1.5)
        black, white = np.percentile(calm[::3, ::3], [20, 99.5]).tolist()
        fine = (fine - black) / max(white - black, 1e-4)

        downward = calm[2:, ::2] - calm[:-2, ::2]
        skew = float(np.mean(downward * downward * downward)) / (float(downward.std()) ** 3 + 1e-20)
        self.profile = profile = OCT if abs(skew) > FADING_SKEW else PLAIN
        if profile is OCT:
            # A streak's faintest stretch is all that the opening finds, so more than that is taken off.
            fine = np.maximum(fine - 1.3 * _reflex(fine), np.minimum(fine, 0))

        smooth = np.asarray(
            cv2.GaussianBlur(fine, (0, 0), 2 * profile.smoothing_x, sigmaY=2 * profile.smoothing_y)
        )
        self.brightness = np.maximum(resized(smooth, self.shape), 0)
        smooth -= profile.trend_share * resized(blurred(self.brightness, 4.5), smooth.shape)
        dx, dy = cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)
        slope = cv2.magnitude(dx, dy) + 1e-6
        # A scan that was saved upside down fades upwards.
        rising = np.clip(0.5 + (dy if skew >= 0 else -dy) / slope, 0, 1)
        slope -= profile.noise_floor * np.median(slope[::3, ::3])
        self.fine = blurred(fine, 1)
        self.rises = resized(rising * np.maximum(slope, 0), self.shape)
        falling = np.asarray(1 - rising, np.float32)
        self.falls = resized(falling * np.maximum(slope - profile.gentle_fall, 0), self.shape)

        self._pull = profile.edge_pull * _tissue_side(fine, profile.edge_level)

    def drawn_to_edges(self, planes: Iterable[Floats]) -> Floats:
        """Class shares, background first, on the fine grid. Unsure outlines move to the tissue's surface."""
        shares = np.stack([resized(plane, self.fine.shape) for plane in planes])
        # A model that has barely begun is unsure everywhere, and every grain of speckle would become tissue.
        near_tissue = dilated(shares[1:].max(0, initial=0) > shares[0], _FARTHEST_PULL_PX)
        near_outline = np.clip(16 * shares[0] * (1 - shares[0]), 0, 1) * near_tissue
        shares[0] = np.clip(shares[0] - self._pull * near_outline, -0.3, 1.3)
        return shares

    def edges(self, tolls: Tolls) -> Floats:
        return tolls.rise * self.rises + tolls.fall * self.falls


def _tissue_side(fine: Floats, level: float) -> Floats:
    """From -1 on the dark side of an edge against the void to 1 on its bright side; 0 elsewhere."""
    smooth, window = blurred(fine, 0.7), np.ones((7, 7), np.uint8)
    low, high = cv2.erode(smooth, window), cv2.dilate(smooth, window)
    span = high - low
    noise = float(np.median(span[::3, ::3])) / 2
    clear = np.clip(2 * (span - noise) / (np.abs(high) + 0.05) - 1, 0, 1)
    side: Floats = clear * np.clip(4 * ((smooth - low - noise) / (span + 1e-3) - level), -1, 1)
    return side


def _reflex(fine: Floats) -> Floats:
    """The light in long, narrow, vertical streaks: the corneal reflex, which tissue must not flow down."""
    narrow = cv2.morphologyEx(cv2.blur(fine, (1, 9)), cv2.MORPH_TOPHAT, np.ones((1, 25), np.uint8))
    bridged = cv2.morphologyEx(narrow, cv2.MORPH_CLOSE, np.ones((21, 1), np.uint8))  # Across the cornea.
    return np.minimum(narrow, cv2.morphologyEx(bridged, cv2.MORPH_OPEN, np.ones((51, 1), np.uint8)))
