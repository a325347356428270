"""Summaries as a picture. This module needs matplotlib."""

import textwrap
from collections.abc import Sequence
from io import BytesIO

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nporacle.spectra.summary import Summary

__all__ = ["draw"]

_MOST_BARS = 40
_FEWEST_ROWS = 6


def draw(summaries: Sequence[Summary], top: int, file_format: str) -> bytes:
    """A row of three charts for each output."""
    top = min(top, _MOST_BARS)
    # Signal names are the user's text, so a dollar sign starts no formula.
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((13, (1.4 + 0.2 * max(top, _FEWEST_ROWS)) * len(summaries)), layout="constrained")
        for summary, row in zip(summaries, figure.subplots(len(summaries), 3, squeeze=False), strict=True):
            _bars(row[0], f"{summary.output}: heavy coefficients", summary.heaviest(top), summary.coefficient_radius)
            _bars(row[1], f"{summary.output}: influences", summary.most_influential(top), summary.influence_radius)
            row[2].bar(range(len(summary.weight_by_degree)), summary.weight_by_degree)
            scope = "heavy weight" if summary.delta else "weight"
            row[2].set(title=f"{summary.output}: {scope} by degree", xlabel="degree", ylabel="sum of squares")
            row[2].xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.suptitle(textwrap.shorten(f"Distribution: {summaries[0].distribution}", 120))
        picture = BytesIO()
        figure.savefig(picture, format=file_format)
    return picture.getvalue()


def _bars(axes: Axes, title: str, bars: list[tuple[str, float]], radius: float) -> None:
    axes.barh(range(len(bars)), [value for _, value in bars], xerr=radius or None)
    axes.set_yticks(range(len(bars)), [label if len(label) <= 32 else f"{label[:31]}…" for label, _ in bars])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_ylim(max(len(bars), _FEWEST_ROWS) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_title(title)
