"""The report's plots, as SVG in data addresses, so that one file holds them all."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from oculoop.arrays import Doubles

_STYLE = {
    "text.parse_math": False,  # A dollar sign in a grader's name is a dollar sign.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": "cycler(color=['#0072b2', '#e69f00', '#009e73', '#cc79a7'])",
}


@contextmanager
def _axes(x_label: str, y_label: str, size_inches: tuple[float, float] = (4.2, 3)) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure(size_inches, layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)


def _address(axes: Axes) -> str:
    svg = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(svg, format="svg", metadata={"Creator": None, "Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def lines(series: Mapping[str, ArrayLike], x_label: str, y_label: str, style: str = "-") -> str:
    """Each series is a list of (x, y) points."""
    with _axes(x_label, y_label) as axes:
        for name, points in series.items():
            axes.plot(*np.reshape(points, (-1, 2)).T, style, label=name, markersize=4)
        if len(series) > 1:
            axes.legend(frameon=False)
        return _address(axes)


def entropy_histogram(entropy: Doubles, hard_above: float) -> str:
    with _axes("Label entropy", "Photographs") as axes:
        axes.hist(entropy, bins=20, range=(0, 1), rwidth=0.9)
        axes.axvline(hard_above, color="0.3", linestyle="--", label="Hard cases lie to the right")
        axes.legend(frameon=False)
        return _address(axes)


def kappa_map(kappas: Doubles, graders: Sequence[str]) -> str:
    side = min(9, 2.6 + 0.3 * len(graders))
    with _axes("", "", (side + 0.8, side)) as axes:
        axes.figure.colorbar(
            axes.imshow(kappas, cmap="cividis", vmin=0, vmax=1), label="Weighted kappa", shrink=0.8
        )
        axes.set_xticks(range(len(graders)), graders, rotation=45, ha="right")
        axes.set_yticks(range(len(graders)), graders)
        for row, column in np.argwhere(np.isfinite(kappas)) if len(graders) <= 25 else ():
            kappa = kappas[row, column]
            axes.text(
                column, row, f"{kappa:.2f}", ha="center", va="center", size=7, c="k" if kappa > 0.55 else "w"
            )
        return _address(axes)
