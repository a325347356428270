"""How runs are arranged in figures: what lies along the axis, what makes a series, and what gets a figure apart."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from nporacle.bench.summary import Row, grouped
from nporacle.errors import unknown_name

__all__ = ["MEASURES", "SCALES", "View"]

MEASURES = {"log2_class_size": "log₂ |C|", "inputs": "inputs", "target_gates": "gates in the target"}
"""Axes that are measured and not set, with their titles. Each puts all the targets of a block in one figure."""
SCALES = ("auto", "linear", "log")

_CROSSED = ("learner", "teacher", "solver")


@dataclass(frozen=True)
class View:
    """What is left out is as the suite has it. Runs that differ in anything but the seed never share a point."""

    axis: str | None = None
    series: Sequence[str] = ()
    scale: str = "auto"
    """Of the counts."""

    def check(self, rows: Sequence[Row]) -> None:
        """Refuse a name that no run has."""
        known = list(dict.fromkeys(name for row in rows for name in (*_of_target(row), *row.get("swept", ()))))
        if self.axis is not None and self.axis not in (*known, *MEASURES):
            raise unknown_name("axis", self.axis, [*known, *MEASURES])
        for name in self.series:
            if name not in (*_CROSSED, *known) or name == self.axis:
                raise unknown_name("series", name, [other for other in (*_CROSSED, *known) if other != self.axis])
        if self.scale not in SCALES:
            raise unknown_name("scale", self.scale, SCALES)

    def figures(self, rows: Sequence[Row]) -> dict[str, list[Row]]:
        """The rows of each figure, by its title."""
        found: dict[str, list[Row]] = {}
        for block, runs in grouped(rows, lambda row: row.get("block", row["group"])).items():
            axis = self.axis_of(runs)
            is_default = not self.series and axis in (runs[0]["axis"], "target_gates" if _has_files(runs) else None)
            apart = [] if self._is_measured(runs) else _varied(runs, _of_target)
            apart += _varied(runs, _of_learner) if self.series else []
            for row in runs:
                values = _of_target(row) | _of_learner(row)
                shown = [
                    f"{name}={values[name]}" for name in apart if name not in (axis, *self.series) and name in values
                ]
                found.setdefault(row["group"] if is_default else ", ".join([str(block), *shown]), []).append(row)
        return found

    def axis_of(self, rows: Sequence[Row]) -> str | None:
        """For the rows of one figure. None if they have one size only."""
        for name in (self.axis, rows[0].get("figure_axis")):
            if name is not None and any(self._value(row, name) is not None for row in rows):
                return name
        return "target_gates" if _has_files(rows) else rows[0]["axis"]

    def series_of(self, rows: Sequence[Row]) -> Callable[[Row], str]:
        """Names a row by its learner, and by whatever else varies among `rows` and is not on the axis."""
        axis = self.axis_of(rows)
        names = self.series or list(dict.fromkeys(["learner", *_varied(rows, _of_learner)]))

        def name(row: Row) -> str:
            values = _of_target(row) | _of_learner(row)
            present = (key for key in names if key in values and key != axis)
            return ", ".join(values[key] if key in _CROSSED else f"{key}={values[key]}" for key in present) or "others"

        return name

    def points(self, rows: Sequence[Row], among: Sequence[Row]) -> list[tuple[Any, list[Row]]]:
        """One series of the figure `among`: each place on the axis, with its runs. The place is None if it has none."""
        axis, is_measured = self.axis_of(among), self._is_measured(among)

        def cell(row: Row) -> Hashable:
            return row["target"], *_of_target(row).items(), repr(row.get("swept", {}).get(axis))

        def place(runs: list[Row]) -> Any:
            known = [value for row in runs if axis and (value := self._value(row, axis)) is not None]
            return None if not known else median(known) if is_measured else known[0]

        # A learner with no class, or a run that was killed, takes the place of the others on the same targets.
        everyone = grouped(among, cell)
        found = [
            (place(everyone[key]) if place(runs) is None and is_measured else place(runs), runs)
            for key, runs in grouped(rows, cell).items()
        ]
        return sorted(found, key=lambda point: point[0]) if all(isinstance(x, int | float) for x, _ in found) else found

    def _is_measured(self, rows: Sequence[Row]) -> bool:
        return (axis := self.axis_of(rows)) in MEASURES and axis not in _of_target(rows[0])

    @staticmethod
    def _value(row: Row, name: str) -> Any:
        return (_of_target(row) | row.get("swept", {})).get(name, row[name] if name in MEASURES else None)


def _has_files(rows: Sequence[Row]) -> bool:
    return len({row["target"] for row in rows}) > 1


def _of_target(row: Row) -> dict[str, Any]:
    """The block's parameters that have several values. A run that was stored without them knows its axis."""
    return row.get("varied", {} if row["axis"] is None else {row["axis"]: row["size"]})


def _of_learner(row: Row) -> dict[str, Any]:
    crossed = {name: row[name] for name in _CROSSED}
    return crossed | {"learner": row.get("entrant", row["learner"])} | row.get("swept", {})


def _varied(rows: Sequence[Row], values: Callable[[Row], dict[str, Any]]) -> list[str]:
    seen: dict[str, set[str]] = {}
    for row in rows:
        for name, value in values(row).items():
            seen.setdefault(name, set()).add(repr(value))
    return [name for name, distinct in seen.items() if len(distinct) > 1]
