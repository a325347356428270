"""Learning a decision diagram in one fixed order, with a discrimination tree for each level.

This is the method of Kearns and Vazirani (1994), as Gavaldà and Guijarro (1995) and Nakamura (2005) apply it to
diagrams, with negated edges and with the queries of all levels asked together.

A prefix is a point that is false from some level down, and a suffix one that is false above it, so their OR is a query.
A node is known by a prefix that leads to it, and is negated if need be so as to be false on the empty suffix.
"""

from collections.abc import Callable

import numpy as np

from nporacle.circuits import Bits, random_points
from nporacle.diagrams import Diagram, Edges
from nporacle.diagrams.diagram import walk
from nporacle.diagrams.separation import access_prefixes, separating_suffixes, separating_trees

__all__ = ["DiscriminationTrees"]

_LEAF = -1


class DiscriminationTrees:
    """A hypothesis that starts out as `guide`, without a query, and is repaired by counterexamples.

    The guide's edges are taken on trust. Each counterexample makes one of them be asked, or shows a node of the
    target that differs from all those found before. So repairs come to an end, and cost nothing where it was right.
    """

    def __init__(self, ask: Callable[[Bits], Bits], inputs: int, guide: Diagram, rng: np.random.Generator) -> None:
        self._ask, self._rng = ask, rng
        self.order = guide.order
        self._variables = np.array(guide.order, np.int64)
        self._above = np.zeros((len(self.order) + 1, inputs), np.bool_)
        self._above[1:, self._variables] = np.tri(len(self.order), dtype=np.bool_)
        self._below = self._above ^ self._above[-1]
        self._root, self._lookahead = int(guide.roots[0]), len(self.order)

        # By node. Rows from `nodes` on are spare.
        self._levels, self._children = guide.graph()
        self.nodes = len(self._levels)
        self._prefixes, self._signs = access_prefixes(self._levels, self._children, self._variables, self._root, inputs)
        # By vertex: the first of its two branches, its suffix, and a leaf's node. A level's number is its tree's root.
        self._branches, self._suffixes, self._owners = separating_trees(
            self._levels, self._children, self._variables, inputs, rng
        )
        self._vertices = len(self._owners)
        leaves = np.flatnonzero(self._branches == _LEAF)
        self._reached = leaves[np.argsort(self._owners[leaves])][self._children >> 1]
        """The vertex at which each edge came to rest."""
        self._untested = np.zeros((self.nodes, 2), np.int64)
        """How many more tests each edge is due."""

    @property
    def inside(self) -> Bits:
        """Which inputs are in the order."""
        return self._above[-1]

    def diagram(self) -> Diagram:
        return Diagram.of_graph(self.order, self._levels, self._children, np.array([self._root]))

    def evaluate(self, points: Bits) -> Bits:
        return walk(self._children, self._variables, self._root, points)[:, -1] & 1 == 1

    # Testing

    def schedule_tests(self, tests: int, variables: list[int] | None = None) -> None:
        """Make some tests due for every edge, or for those that set these variables."""
        levels = self._levels[: self.nodes]
        if variables is None:
            self._untested[: self.nodes][levels < len(self.order)] = tests
        else:
            self._untested[: self.nodes, 1][np.isin(levels, [self.order.index(v) for v in variables])] = tests

    def due_tests(self, most: int) -> Bits:
        """Points that try the edges whose tests are due, at most about this many."""
        due = self._untested[: self.nodes].ravel()
        edges = np.flatnonzero(due)
        edges = edges[: max(np.searchsorted(np.cumsum(due[edges]), most), 1)]
        repeated = edges.repeat(due[edges])
        due[edges] = 0
        return self._tests(repeated)

    def random_tests(self, count: int) -> Bits:
        """Points that try random edges, half of them among the newest."""
        if not self.order:
            return np.zeros((count, len(self.inside)), np.bool_)
        nodes = np.flatnonzero(self._levels[: self.nodes] < len(self.order))
        spans = np.where(np.arange(count) & 1, len(nodes), min(len(nodes), 8))
        return self._tests(2 * nodes[-1 - self._rng.integers(spans)] + self._rng.integers(2, size=count))

    def _tests(self, edges: Edges) -> Bits:
        """An edge's prefix, then a suffix on which the nodes below it differ for long, since there errors show."""
        points = random_points(self._rng, len(edges), len(self.inside))
        levels = self._levels[edges >> 1] + 1
        targets = self._children.ravel()[edges] >> 1
        separating_suffixes(self._levels[: self.nodes], self._children, self._variables, targets, points, self._rng)
        return points & self._below[levels] | self._edge_prefixes(edges)

    # Repairing

    def repair(self, points: Bits, tests: int) -> None:
        """Learn from points inside the order on which the hypothesis is wrong. Changed edges get `tests` due."""
        paths = walk(self._children, self._variables, self._root, points, whole=True)
        nodes, truth = paths >> 1, paths[:, -1] & 1 == 0
        # Put each node's own prefix in place of the point's. At the top that changes nothing; at the sink it must.
        inner = nodes[:, 1:-1]
        swapped = self._prefixes[inner] | points[:, None] & self._below[1:-1]
        values = self._ask(swapped.reshape(-1, points.shape[1])).reshape(inner.shape)
        values = np.column_stack([truth, values ^ self._signs[inner] ^ (paths[:, 1:-1] & 1 == 1), ~truth])

        # Where the value changes from one level to the next, the edge between them is wrong.
        rows, levels = np.nonzero(values[:, :-1] != values[:, 1:])
        edges = 2 * nodes[rows, levels] + points[rows, self._variables[levels]]
        edges, firsts = np.unique(edges, return_index=True)
        rows, levels = rows[firsts], levels[firsts]
        edge_values = values[rows, levels] ^ self._signs[edges >> 1] ^ (paths[rows, levels] & 1 == 1)
        known = self.nodes
        suffixes = points[rows] & self._below[levels + 1]
        is_new = self._admit(levels + 1, self._edge_prefixes(edges), suffixes, edge_values)

        # Below a new node, the point's own prefixes are often new too. Taking them now saves a round for each.
        depths = np.full((len(points), 1), len(self.order))
        depths[rows[is_new], 0] = levels[is_new] + 1
        depths = np.arange(len(self.order) + 1) - depths
        rows, levels = np.nonzero((values != truth[:, None]) & (depths > 0) & (depths <= self._lookahead))
        if len(rows):
            prefixes, suffixes = points[rows] & self._above[levels], points[rows] & self._below[levels]
            is_fruitful = 4 * self._admit(levels, prefixes, suffixes, truth[rows]).sum() >= len(rows)
            self._lookahead = min(2 * self._lookahead, len(self.order)) if is_fruitful else (self._lookahead + 1) // 2
        self._route(np.concatenate([edges, np.arange(2 * known, 2 * self.nodes)]), tests)

    def _admit(self, levels: Edges, prefixes: Bits, suffixes: Bits, values: Bits) -> Bits:
        """Make a node of each prefix whose value on its suffix is not that of the node that its tree takes it for."""
        signs, is_new = self._ask(prefixes), np.zeros(len(levels), np.bool_)
        rows, vertices, values = np.flatnonzero(levels < len(self.order)), levels.copy(), values ^ signs
        while len(rows):
            vertices[rows] = self._descend(vertices[rows], prefixes[rows], signs[rows])
            owners = self._owners[vertices[rows]]
            rows = rows[self._ask(self._prefixes[owners] | suffixes[rows]) ^ self._signs[owners] != values[rows]]
            leaves, firsts = np.unique(vertices[rows], return_index=True)
            chosen, rows = rows[firsts], np.delete(rows, firsts)
            nodes, pairs = self._allocate(len(leaves))
            self._levels[nodes], self._prefixes[nodes], self._signs[nodes] = (
                levels[chosen],
                prefixes[chosen],
                signs[chosen],
            )
            self._branches[leaves], self._suffixes[leaves] = pairs, suffixes[chosen]
            self._owners[pairs + values[chosen]] = nodes
            self._owners[pairs + ~values[chosen]] = self._owners[leaves]
            is_new[chosen] = True
        return is_new

    def _route(self, fresh: Edges, tests: int) -> None:
        """Classify the `fresh` edges from the roots of their trees, and move on those whose leaf has been split."""
        reached, children = self._reached[: self.nodes].ravel(), self._children.ravel()
        reached[fresh] = self._levels[fresh >> 1] + 1
        children[fresh] = self._ask(self._edge_prefixes(fresh)) ^ self._signs[fresh >> 1]
        moving = self._branches[reached] != _LEAF
        moving &= self._levels[: self.nodes].repeat(2) < len(self.order)
        moving[fresh] = True
        edges = np.flatnonzero(moving)
        before = children[edges]
        reached[edges] = self._descend(
            reached[edges], self._edge_prefixes(edges), self._signs[edges >> 1] ^ (before & 1 == 1)
        )
        children[edges] = 2 * self._owners[reached[edges]] + (before & 1)
        self._untested.ravel()[edges[children[edges] != before]] = tests
        self._untested.ravel()[fresh] = tests

    def _descend(self, vertices: Edges, prefixes: Bits, signs: Bits) -> Edges:
        """The leaves that the prefixes reach from these vertices."""
        leaves, rows = vertices.copy(), np.arange(len(vertices))
        while True:
            is_inner = self._branches[vertices] != _LEAF
            if not is_inner.all():
                leaves[rows] = vertices
                rows, vertices, prefixes, signs = (
                    rows[is_inner],
                    vertices[is_inner],
                    prefixes[is_inner],
                    signs[is_inner],
                )
            if not len(rows):
                return leaves
            vertices = self._branches[vertices] + (self._ask(prefixes | self._suffixes.take(vertices, axis=0)) ^ signs)

    def _edge_prefixes(self, edges: Edges) -> Bits:
        prefixes = self._prefixes.take(edges >> 1, axis=0)
        prefixes[np.arange(len(edges)), self._variables[self._levels[edges >> 1]]] = edges & 1
        return prefixes

    def _allocate(self, count: int) -> tuple[Edges, Edges]:
        """The numbers of some new nodes, and for each the first of two new leaves."""
        nodes, pairs = self.nodes + np.arange(count), self._vertices + 2 * np.arange(count)
        self.nodes, self._vertices = self.nodes + count, self._vertices + 2 * count
        if self.nodes > len(self._levels):
            by_node = self._levels, self._children, self._prefixes, self._signs, self._reached, self._untested
            by_vertex = self._branches, self._suffixes, self._owners
            self._levels, self._children, self._prefixes, self._signs, self._reached, self._untested = (
                _extended(array, self.nodes) for array in by_node
            )
            self._branches, self._suffixes, self._owners = (_extended(array, 2 * self.nodes) for array in by_vertex)
        self._branches[self._vertices - 2 * count : self._vertices] = _LEAF
        return nodes, pairs


def _extended(array: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([array, np.zeros((rows, *array.shape[1:]), array.dtype)])
