"""Medians and spread that stay honest when some runs did not finish."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nporacle.bench.rows import LEARNER_KINDS
from nporacle.bench.store import FINISHED

__all__ = ["Row", "Spread", "asked_kinds", "count_skipped", "grouped", "median_bound", "number", "spread"]

Row = dict[str, Any]
"""As `rows.flatten` gives it."""

_Key = TypeVar("_Key", bound=Hashable)


class Spread(NamedTuple):
    """Quartiles."""

    low: float
    median: float
    high: float
    is_floor: bool
    """Whether the median would be higher had the unfinished runs gone on."""


def spread(rows: Sequence[Row], column: str) -> Spread | None:
    """The quartiles. An unfinished run counts as what it had reached, which is a floor on what it needed.

    >>> runs = [{"outcome": "proved", "np": 4}, {"outcome": "proved", "np": 6}, {"outcome": "timeout", "np": 1}]
    >>> spread(runs, "np")
    Spread(low=2.5, median=4.0, high=5.0, is_floor=True)
    """
    ended = [row for row in rows if row["outcome"] not in ("pending", "skipped")]
    if all(row[column] is None for row in ended):
        return None
    reached = [row[column] or 0 for row in ended]
    at_most = [value if row["outcome"] in FINISHED else math.inf for row, value in zip(ended, reached, strict=True)]
    low, median, high = np.quantile(reached, [0.25, 0.5, 0.75]).tolist()
    return Spread(low, median, high, bool(np.median(at_most) > np.median(reached)))


def median_bound(rows: Iterable[Row], kind: str) -> float | None:
    """Of the runs that have one."""
    bounds = [float(row[f"{kind}_bound"]) for row in rows if row[f"{kind}_bound"] is not None]
    return float(np.median(bounds)) if bounds else None


def asked_kinds(rows: Sequence[Row]) -> list[str]:
    """The kinds of query that some run asked, or had a bound on."""
    return [kind for kind in LEARNER_KINDS if any(row[kind] or row[f"{kind}_bound"] for row in rows)]


def grouped(rows: Iterable[Row], key: Callable[[Row], _Key]) -> dict[_Key, list[Row]]:
    """In order of first appearance."""
    groups: dict[_Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def count_skipped(rows: Iterable[Row]) -> list[tuple[str, str, int]]:
    """Each pairing that cannot work, the first reason given, and its number of runs."""
    counts, reasons = Counter[str](), dict[str, str]()
    for row in rows:
        if row["outcome"] == "skipped":
            pairing = f"{row['learner']} with the teacher {row['teacher']} on {row['group']}"
            counts[pairing] += 1
            reasons.setdefault(pairing, row["reason"])
    return [(pairing, reasons[pairing], count) for pairing, count in counts.items()]


def number(value: float) -> str:
    """Short enough for a table.

    >>> [number(value) for value in (0.01234, 7.5, 1234.0, 3e12)]
    ['0.012', '7.5', '1,234', '3.0e+12']
    """
    if value >= 1e9:
        return f"{value:.1e}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"
