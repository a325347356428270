"""Conformance tests of a diagram, as for automata: a way to each edge, then a way on that shows where it leads."""

import numpy as np

from nporacle.circuits import Bits
from nporacle.diagrams.diagram import Diagram, Edges

__all__ = ["EdgeTests"]

# Trial tests of an edge, from which its depth is judged.
_TRIALS = 4
_MOST_TRIAL_BITS = 1 << 22
# Random tests meet whatever takes fewer chosen bits than this.
_SHALLOW_BITS = 8


class EdgeTests:
    """Half of the tests are spread over the edges that random inputs seldom try. The rest favour the very deepest."""

    def __init__(self, diagram: Diagram, rng: np.random.Generator) -> None:
        self._rng, self._order, self.size = rng, diagram.order, diagram.decisions
        self._levels, self._children = diagram.graph()
        self._starts = np.searchsorted(self._levels, np.arange(len(self._order) + 2))
        targets = self._children[:-1].ravel() >> 1
        # The edges into each node are a span of `_incoming`.
        self._incoming = np.argsort(targets, kind="stable")
        self._spans = np.searchsorted(targets[self._incoming], np.arange(len(self._levels) + 1))
        if self._order:
            edges = rng.permutation(np.arange(len(targets)).repeat(_TRIALS))[: _MOST_TRIAL_BITS // len(self._order)]
            bits = np.zeros(len(targets))
            np.maximum.at(bits, edges, self._follow(edges, rng.random((len(self._order), len(edges))) < 0.5))
            spread, deepest = np.where(bits > _SHALLOW_BITS, 1, 1 / 8), 2 ** ((bits - bits.max()) / 2)
            self._weights = (spread / spread.sum() + deepest / deepest.sum()) / 2

    def steer(self, points: Bits) -> None:
        """Turn each point into a test. Bits that the test leaves free stay as they are."""
        if self._order:
            values = points[:, self._order].T.copy()
            self._follow(self._rng.choice(len(self._weights), len(points), p=self._weights), values)
            points[:, self._order] = values.T

    def _follow(self, edges: Edges, values: Bits) -> Edges:
        """Write a test of each edge into a column of `values`. Returns how many bits had to be chosen for each."""
        rng, children, own = self._rng, self._children, self._levels[edges >> 1]
        chosen, nodes = np.zeros(len(edges), np.int64), edges >> 1
        values[own, np.arange(len(edges))] = edges & 1
        for level in range(own.max(initial=0) - 1, -1, -1):
            rows = np.flatnonzero(own > level)
            way_in = self._incoming[rng.integers(self._spans[nodes[rows]], self._spans[nodes[rows] + 1])]
            nodes[rows] = way_in >> 1
            branches = children[way_in >> 1, 0] != children[way_in >> 1, 1]
            values[level, rows[branches]] = way_in[branches] & 1
            # Ways that meet again at once are no rarer than one.
            chosen[rows] += (
                self._spans[children[way_in >> 1, way_in & 1] // 2 + 1]
                - self._spans[children[way_in >> 1, way_in & 1] // 2]
                == 1
            )
        # Each edge is told apart from its sibling or, half the time, from any node beside the one that it leads to.
        ours, theirs = children.ravel()[edges], children.ravel()[edges ^ 1]
        beside = rng.integers(2 * self._starts[own + 1], 2 * self._starts[own + 2])
        theirs = np.where((ours == theirs) | (rng.random(len(edges)) < 0.5), beside, theirs)
        for level in range(own.min(initial=0) + 1, len(self._order)):
            rows = np.flatnonzero(own < level)
            a, b, branch = ours[rows], theirs[rows], values[level, rows].astype(np.int64)
            meets = (children[a >> 1, branch] ^ children[b >> 1, branch] == (a ^ b) & 1) & (a != b)
            values[level, rows] = branch = branch ^ meets
            chosen[rows] += meets
            ours[rows], theirs[rows] = children[a >> 1, branch] ^ (a & 1), children[b >> 1, branch] ^ (b & 1)
        return chosen
