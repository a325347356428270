"""Tests aimed at a hypothesis's own boundary, where random inputs never go: long carry chains, low bits."""

from contextlib import suppress

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.diagrams import OrderedCircuit
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.conformance import EdgeTests
from nporacle.diagrams.sifting import sift
from nporacle.diagrams.store import Full
from nporacle.ledger import Ledger
from nporacle.teachers.boundary import BoundaryWalk

__all__ = ["Aim"]

# An output with a larger diagram is left to the walk, and after a few such outputs so are the rest.
_MOST_NODES, _FAILURES = 1 << 16, 2
# Tests for each decision: what every hypothesis gets, and the most that are of use.
_FEWEST_TESTS, _MOST_TESTS = 12, 1024
# Of the checks, the share that the outputs' aimed tests add between them.
_SHARE = 0.5
# The chance that an input which the test leaves free is 1. A constant's low bits may be nearly all equal.
_RATES = (0, 1 / 16, 0.5, 0.5, 0.5, 0.5, 15 / 16, 1)
_EXTRA_FLIPS = (0, 0, 0, 1, 1, 2, 2, 3)
_WORD_WIDTHS = (4, 8, 16, 32, 64)
_CORNER_SHARE = _NEIGHBOUR_SHARE = 1 / 8


class Aim:
    """Draws tests for one hypothesis. `seeds` are earlier counterexamples, near which more tend to lie."""

    def __init__(self, hypothesis: Circuit, seeds: Bits, rng: np.random.Generator, ledger: Ledger) -> None:
        self._seeds, self._rng, self._inputs = seeds, rng, len(hypothesis.inputs)
        self._sources: list[EdgeTests | BoundaryWalk] = []
        hint, tangled = hypothesis.order if isinstance(hypothesis, OrderedCircuit) else [], list[int]()
        for output in range(len(hypothesis.outputs)):
            with suppress(Full):
                if len(tangled) < _FAILURES:
                    cone = hypothesis.cone([output]) if len(hypothesis.outputs) > 1 else hypothesis
                    order = list(dict.fromkeys([*hint, *depth_first_order(cone)]))
                    store, roots = collapse(
                        cone, order, min(_MOST_NODES, 1024 + 256 * len(cone.kinds)), ledger, not hint
                    )
                    diagram = store.diagram(roots).trimmed()
                    self._sources.append(EdgeTests(diagram if hint else sift(diagram, ledger), rng))
                    continue
            tangled.append(output)
        if tangled:
            self._sources.append(BoundaryWalk(hypothesis.cone(tangled), seeds, rng, ledger))
        self._sizes = np.array([source.size + 1 for source in self._sources])

    def tests(self, checks: int, part: float) -> int:
        """How many it deserves, if it has this `part` of the outputs and `checks` random tests follow."""
        size = int(self._sizes.sum())
        return int(min(max(_SHARE * checks * part, _FEWEST_TESTS * size), _MOST_TESTS * size, checks))

    def draw(self, count: int) -> Bits:
        """Mostly points on the boundary; the rest are corners and neighbours of seeds. Some have a few bits flipped."""
        rng = self._rng
        points = rng.integers(256, size=(count, self._inputs), dtype=np.uint8) < 256 * rng.choice(_RATES, (count, 1))
        shares = [_CORNER_SHARE, _NEIGHBOUR_SHARE * bool(len(self._seeds))]
        shares += list((1 - sum(shares)) * self._sizes / self._sizes.sum())
        corners, neighbours, *parts = np.split(points, np.cumsum(rng.multinomial(count, shares))[:-1])
        self._make_corners(corners)
        neighbours[:] = self._seeds[rng.integers(max(len(self._seeds), 1), size=len(neighbours))]
        for source, part in zip(self._sources, parts, strict=True):
            if len(part):
                source.steer(part)
        flips = rng.choice(_EXTRA_FLIPS, count)
        flips[len(corners) : len(corners) + len(neighbours)] += 1
        for least in range(flips.max(initial=0)):
            rows = np.flatnonzero(flips > least)
            points[rows, rng.integers(self._inputs, size=len(rows))] ^= True
        return rng.permutation(points)

    def _make_corners(self, points: Bits) -> None:
        """Neighbouring ports tend to be words. Make some all zeros or ones, or a copy or negation of the first."""
        rng, places = self._rng, np.arange(self._inputs)
        widths = rng.choice([*_WORD_WIDTHS, *(max(self._inputs // parts, 1) for parts in (2, 3, 4))], (len(points), 1))
        first = np.take_along_axis(points, places % widths, axis=1)
        kinds = np.take_along_axis(rng.integers(6, size=points.shape, dtype=np.uint8), places // widths, axis=1)
        points[:] = np.choose(kinds, [False, True, first, first, ~first, points])
