"""`splitter` on threshold functions of many inputs, where a SAT solver stalls on the adders.

Each answer is a linear constraint on (w, θ). Real weights that fit are sampled, and queried where they split, until
few integer points are left. Integer programming then shows that these are all one function.
"""

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.encodings import Thresholds, VersionSpace
from nporacle.encodings.thresholds import linear_difference
from nporacle.learners.questioning import Ask, Settled
from nporacle.learners.splits import search_split
from nporacle.oracle import Verdict
from nporacle.oracle.integer import Integers, find_integer_point
from nporacle.sampling.polytope import PolytopeWalk

__all__ = ["LinearSplit"]

_NOTE = "Thresholds this wide use a walk over real weights and integer programming; the query count had no guarantee."
_TOO_MANY = "Too many weight vectors fit the answers to compare them all; a smaller weight bound allows a proof."
_CONSTANT = "Every answer was the same, and only a query to every input could prove a threshold function constant."
# A split is weak if it cuts off less than this share of the real weights.
_WEAK_SHARE = 0.1
# Branch-and-bound nodes for each input. Weak splits mean that the end is near, so each raises the effort.
_FIRST_NODES = 8
_MOST_NODES = 512
# While splits are good the end is far, so it is looked for only this often.
_QUERIES_BETWEEN_SEARCHES = 8


class LinearSplit:
    """The `Questioner` for wide thresholds."""

    def __init__(self, space: VersionSpace, concept_class: Thresholds, rng: np.random.Generator) -> None:
        self._space, self._class, self._rng = space, concept_class, rng
        self._inputs = inputs = space.universal.inputs
        self._limits = np.array([concept_class.size] * inputs + [concept_class.size * inputs + 1])
        self._walk = PolytopeWalk(self._limits + 0.5, rng)
        self._nodes = _FIRST_NODES

    def step(self) -> Ask | Settled | None:
        examples = self._space.examples
        points = np.array([[*example.point, -1] for example in examples], np.int64).reshape(-1, self._inputs + 1)
        positive = np.array([example.labels[0] for example in examples], np.bool_)
        # w·x - θ is at least 0 on a positive example, and at most -1 on a negative one.
        rows, levels = np.where(positive[:, None], points, -points), (~positive).astype(np.int64)
        if positive.all() or not positive.any():
            return self._look_for_other_label(positive)
        walkers = self._walk.draw(rows.astype(np.float64), levels.astype(np.float64) - 0.5)
        self._space.oracles.ledger.charge("simulated", len(walkers))
        point, share = self._best_split(walkers) if len(walkers) else (None, 0.0)
        if point is None or share < _WEAK_SHARE:
            self._nodes *= 2
            return self._search(rows, levels, point, is_weak=True)
        self._nodes = max(self._nodes // 2, _FIRST_NODES)
        if len(examples) % _QUERIES_BETWEEN_SEARCHES:
            return Ask(point, note=_NOTE)
        return self._search(rows, levels, point, is_weak=False)

    def close(self) -> None:
        pass

    def _look_for_other_label(self, labels: Bits) -> Ask | Settled:
        """Any one input can be the lone exception to a constant, so no split is good. The spot checks search on."""
        if len(labels) < self._inputs:
            return Ask(self._rng.random(self._inputs) < self._rng.random(), note=_NOTE)
        constant = np.array([0] * self._inputs + [not labels[0]])
        return Settled(self._class.describe(constant), is_proved=False, note=_CONSTANT)

    def _best_split(self, walkers: NDArray[np.float64]) -> tuple[Bits | None, float]:
        """An input, and the share of the walkers on its smaller side."""

        def table(points: Bits) -> Bits:
            return (points @ walkers[:, :-1].T > walkers[:, -1] - 0.5)[:, :, None]

        split = search_split(table, self._inputs, [e.point for e in self._space.examples], self._rng)
        return split.point if split.largest < len(walkers) else None, 1 - split.largest / len(walkers)

    def _search(self, rows: Integers, levels: Integers, point: Bits | None, is_weak: bool) -> Ask | Settled | None:
        """Look for two integer points that are different functions. Unless that settles it, ask `point`."""
        first: list[Integers] = []

        def is_rival(weights: Integers) -> bool:
            first[:] = first or [weights]
            return linear_difference(first[0], weights) is not None

        while True:
            nodes = self._nodes * self._inputs
            found = find_integer_point(rows, levels, self._limits, is_rival, self._space.oracles.ledger, nodes)
            if found is Verdict.UNSATISFIABLE:
                return Settled(self._class.describe(first[0]), note=_NOTE) if first else None
            if not isinstance(found, Verdict):
                self._nodes = max(self._nodes // 4, _FIRST_NODES)
                if is_weak:
                    point = linear_difference(first[0], found)
            elif first and self._nodes >= _MOST_NODES:
                self._nodes = _FIRST_NODES
                return Settled(self._class.describe(first[0]), is_proved=False, note=_TOO_MANY)
            if point is not None:
                return Ask(point, note=_NOTE)
            self._nodes *= 2
