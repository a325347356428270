"""The report's figures. Draw and save them under `rc_context(style.STYLE)`."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from nporacle.bench.rows import LEARNER_KINDS, count_calls
from nporacle.bench.store import FINISHED
from nporacle.bench.style import COLOURS, WIDTH, add_legend, new_figure, scale_axis, series_looks, shortened
from nporacle.bench.summary import Row, asked_kinds, grouped, median_bound, spread
from nporacle.bench.view import MEASURES, View

__all__ = ["bits_by_round", "cactus", "calls_by_purpose", "queries_by_size"]

# Series are shifted this many inches apart, so that equal counts do not hide each other.
_DODGE = 0.035
# More lines of one series are a blur.
_MOST_TRACES = 20
# A log axis overflows a little beyond this.
_HIGHEST = 1e100

_Points = list[tuple[Any, list[Row]]]


def queries_by_size(rows: Sequence[Row], view: View | None = None) -> Figure | None:
    """For one group of targets: a panel for each kind of query, with the theorems' bounds."""
    if not (kinds := asked_kinds(rows)):
        return None
    view = view or View()
    series, axis = grouped(rows, view.series_of(rows)), view.axis_of(rows)
    if axis is None:
        return _queries_at_one_size(series, kinds, view.scale)
    is_files, looks = len({row["target"] for row in rows}) > 1, series_looks(series)
    figure = new_figure(2.5, len(series) + 2, min(WIDTH, 1.5 + 2.75 * len(kinds)))
    points = {name: view.points(runs, rows) for name, runs in series.items()}
    sizes = list(dict.fromkeys(size for line in points.values() for size, _ in line if size is not None))
    if not all(isinstance(size, int | float) for size in sizes):
        points = {
            name: [(size if size is None else str(size), runs) for size, runs in line] for name, line in points.items()
        }
        sizes = list(map(str, sizes))
    # A learner that lacks the swept setting is the same all along the axis.
    points = {
        name: [(x, runs) for size, runs in line for x in (sizes if size is None else [size])]
        for name, line in points.items()
    }
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True):
        for place, (name, line) in enumerate(points.items()):
            _draw_series(axes, line, kind, looks[name], not is_files, _DODGE * (place - (len(points) - 1) / 2))
        _draw_bounds(axes, points, kind, looks, joined=not is_files)
        axes.set(title=f"{LEARNER_KINDS[kind]} queries", xlabel=MEASURES.get(axis, axis.replace("_", " ")))
        scale_axis(axes, "y", scale=view.scale)
        if is_files and not isinstance(sizes[0], str):
            scale_axis(axes, "x", ticks=4)
        elif len(sizes) <= 8 and axis != "log2_class_size" and not isinstance(sizes[0], str):
            axes.set_xticks(sizes)
    bound = Line2D([], [], color="0.3", linestyle="" if is_files else "--", marker="_" if is_files else "")
    add_legend(figure, {name: Line2D([], [], **look) for name, look in looks.items()} | _keys(rows, kinds, bound))
    return figure


def _draw_series(axes: Axes, points: _Points, kind: str, look: dict[str, Any], joined: bool, shift: float) -> None:
    known = [(size, found) for size, cell in points if (found := spread(cell, kind))]
    sizes, colour, before = [size for size, _ in known], look["color"], set(axes.get_children())
    # A median that unfinished runs hold down is no point of the curve.
    medians = [math.nan if found.is_floor else found.median for _, found in known]
    axes.plot(sizes, medians, linestyle="-" if joined else "", **look)
    axes.vlines(sizes, [found.low for _, found in known], [found.high for _, found in known], colour, linewidth=0.8)
    floors = [(size, found.median) for size, found in known if found.is_floor]
    axes.plot(*_columns(floors), linestyle="", markerfacecolor="white", markersize=6.5, **look)
    stopped = [(size, row[kind]) for size, cell in points for row in cell if _was_stopped(row, kind)]
    axes.plot(*_columns(stopped), "x", color=colour)
    for artist in set(axes.get_children()) - before:
        artist.set_transform(axes.transData + ScaledTranslation(shift, 0, axes.figure.dpi_scale_trans))


def _draw_bounds(
    axes: Axes, series: dict[str, _Points], kind: str, looks: dict[str, dict[str, Any]], joined: bool
) -> None:
    """In its series' colour, or once in grey if every series has the same."""
    lines = {
        name: [(size, bound) for size, cell in points if (bound := median_bound(cell, kind)) and bound < _HIGHEST]
        for name, points in series.items()
    }
    longest = max(lines.values(), key=len)
    is_shared = len(lines) > 1 and all(line and set(line) <= set(longest) for line in lines.values())
    for colour, line in [("0.3", longest)] if is_shared else [(looks[name]["color"], lines[name]) for name in lines]:
        axes.plot(*_columns(line), "--" if joined and len(line) > 1 else "_", color=colour, linewidth=1, markersize=7)


def _was_stopped(row: Row, kind: str) -> bool:
    return row["outcome"] not in FINISHED and row[kind] is not None


def _queries_at_one_size(series: dict[str, list[Row]], kinds: list[str], scale: str) -> Figure:
    figure, colour = new_figure(0.8 + 0.22 * len(series), 3), COLOURS[0]
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0], strict=True):
        for place, runs in enumerate(series.values()):
            if found := spread(runs, kind):
                axes.hlines(place, found.low, found.high, colour)
                axes.plot(found.median, place, "o", color=colour, markerfacecolor="white" if found.is_floor else colour)
            if (bound := median_bound(runs, kind)) and bound < _HIGHEST:
                axes.plot(bound, place, "|", color="0.2", markersize=9, markeredgewidth=1.5)
            stopped = [row[kind] for row in runs if _was_stopped(row, kind)]
            axes.plot(stopped, [place] * len(stopped), "x", color=colour)
        axes.set(xlabel=f"{LEARNER_KINDS[kind]} queries", ylim=(len(series) - 0.5, -0.5))
        axes.set_yticks(range(len(series)), [shortened(name) for name in series])
        scale_axis(axes, "x", ticks=4, scale=scale)
    rows = [row for runs in series.values() for row in runs]
    bound_key = Line2D([], [], color="0.2", linestyle="", marker="|", markersize=9, markeredgewidth=1.5)
    add_legend(
        figure, {"median and quartiles": Line2D([], [], color=colour, marker="o")} | _keys(rows, kinds, bound_key)
    )
    return figure


def bits_by_round(rows: Sequence[Row], view: View) -> Figure | None:
    """For one group: a line for each run on the last of its targets that has any. Rows need their `bits`."""
    traced = [row for row in rows if len(row["bits"]) > 1]
    if not traced:
        return None
    last = traced[-1]
    chosen = [row for row in traced if all(row[key] == last[key] for key in ("group", "target", "size"))]
    series, looks = grouped(chosen, view.series_of(rows)), series_looks(grouped(rows, view.series_of(rows)))
    figure = new_figure(2.4, len(series), 4.25)
    axes = figure.subplots()
    for name, runs in series.items():
        for row in runs[:_MOST_TRACES]:
            look: dict[str, Any] = looks[name] | {"markevery": [-1], "linewidth": 0.9, "alpha": 0.75}
            axes.plot(range(1, len(row["bits"]) + 1), row["bits"], **look)
    title = last["target"] if last["axis"] is None else f"{last['target']}, {last['axis']}={last['size']}"
    axes.set(xlabel="round", ylabel="version space (bits)", title=shortened(title), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(figure, {name: Line2D([], [], **looks[name]) for name in series})
    return figure


def calls_by_purpose(rows: Sequence[Row]) -> Figure | None:
    """Each learner's NP calls, and its solver time, shared out by purpose. Rows need their `np_calls`."""
    learners = grouped((row for row in rows if row["np_calls"]), lambda row: row["learner"])
    if not learners:
        return None
    calls, seconds = ({name: Counter[str]() for name in learners} for _ in range(2))
    for name, runs in learners.items():
        for purpose, entry in (item for row in runs for item in row["np_calls"].items()):
            calls[name][purpose] += count_calls(entry)
            seconds[name][purpose] += entry["seconds"]
    purposes = [purpose for purpose, _ in sum(calls.values(), Counter()).most_common()]
    colours = dict(zip(purposes, cycle([*COLOURS[:-1], *colormaps["Set3"](range(12))])))
    figure = new_figure(0.8 + 0.25 * len(learners), len(purposes))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, totals, what in zip(panels, (calls, seconds), ("NP calls", "solver time"), strict=True):
        left = np.zeros(len(learners))
        for purpose in purposes:
            shares = [100 * total[purpose] / (total.total() or 1) for total in totals.values()]
            axes.barh(range(len(learners)), shares, 0.7, left, color=colours[purpose])
            left += shares
        axes.set(xlabel=f"share of {what} (%)", xlim=(0, 100), ylim=(len(learners) - 0.5, -0.5))
        axes.grid(False)
    panels[0].set_yticks(range(len(learners)), [f"{shortened(name)} ({calls[name].total():,})" for name in learners])
    add_legend(figure, {name: Line2D([], [], color=colour, linewidth=6) for name, colour in colours.items()})
    return figure


def cactus(rows: Sequence[Row], column: str) -> Figure | None:
    """How many runs each learner or solver finishes within a given processor time for each."""
    series = grouped(rows, lambda row: row[column])
    if not any(row["outcome"] in FINISHED for row in rows):
        return None
    figure, keys = new_figure(2.6, len(series), 5.5), {}
    axes = figure.subplots()
    for name, look in series_looks(series).items():
        times = sorted(max(row["cpu_seconds"], 1e-4) for row in series[name] if row["outcome"] in FINISHED)
        (line,) = axes.plot(range(1, len(times) + 1), times, markevery=max(len(times) // 12, 1), markersize=3, **look)
        keys[f"{shortened(name, 28)} ({len(times):,} of {len(series[name]):,})"] = line
    axes.set(xlabel="runs finished", ylabel="CPU seconds for each", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    scale_axis(axes, "y")
    add_legend(figure, keys)
    return figure


def _keys(rows: Sequence[Row], kinds: list[str], bound: Line2D) -> dict[str, Line2D]:
    keys = {"theorem's bound": bound} if any(median_bound(rows, kind) for kind in kinds) else {}
    if any(_was_stopped(row, kind) for row in rows for kind in kinds):
        keys["unfinished run"] = Line2D([], [], color="0.3", linestyle="", marker="x")
    return keys


def _columns(points: list[tuple[Any, float]]) -> tuple[list[Any], list[float]]:
    return [x for x, _ in points], [y for _, y in points]
