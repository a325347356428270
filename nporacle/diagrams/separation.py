"""Prefixes that reach the nodes of a layered graph, and suffixes that tell them apart. None of this asks a query."""

import numpy as np

from nporacle.circuits import Bits
from nporacle.diagrams.diagram import Edges
from nporacle.runtime.kernels import kernel

__all__ = ["access_prefixes", "separating_suffixes", "separating_trees"]

# Suffixes tried at each vertex of a tree, of which the one that splits most evenly is kept.
_CANDIDATES = 3
# Steps of one kernel call, between chances for Ctrl-C.
_SLICE = 1 << 24


def access_prefixes(levels: Edges, children: Edges, order: Edges, root: int, inputs: int) -> tuple[Bits, Bits]:
    """For each node, a prefix that leads to it, and whether it arrives negated. Nodes are numbered from the top."""
    parents = np.zeros(len(levels), np.int64)
    parents[children[:-1].ravel()[::-1] >> 1] = np.arange(2 * len(levels) - 2)[::-1]
    prefixes, signs = np.zeros((len(levels), inputs), np.bool_), np.full(len(levels), bool(root & 1))
    _inherit(levels, children, order, parents, prefixes, signs)
    return prefixes, signs


def separating_trees(
    levels: Edges, children: Edges, order: Edges, inputs: int, rng: np.random.Generator
) -> tuple[Edges, Bits, Edges]:
    """A tree for each level of a reduced graph: each vertex's first branch or -1, its suffix, and a leaf's node."""
    starts = np.searchsorted(levels, np.arange(len(order) + 2))
    vertices = 2 * len(levels) - len(order) - 1
    branches, owners = np.full(vertices, -1), np.zeros(vertices, np.int64)
    suffixes, spans = np.zeros((vertices, inputs), np.bool_), np.empty((vertices, 2), np.int64)
    spans[: len(order) + 1] = np.column_stack([starts[:-1], starts[1:]])
    members, values = np.arange(len(levels)), np.empty((2, len(levels)), np.bool_)
    graph = levels, children, order, starts, np.arange(len(levels)), rng.integers(1 << 62, size=1)
    room, progress = (spans, members, values, np.zeros((1, inputs), np.bool_)), np.array([0, len(order) + 1])
    while progress[0] < vertices:
        _grow(*graph, *room, branches, suffixes, owners, progress)
    return branches, suffixes, owners


def separating_suffixes(
    levels: Edges, children: Edges, order: Edges, nodes: Edges, points: Bits, rng: np.random.Generator
) -> None:
    """Steer each random point, from its node's level down, so that it keeps that node apart from another.

    Every fourth point is left as it is.
    """
    by_level = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[by_level], np.arange(len(order) + 2))
    _steer(levels, children, order, starts, by_level, rng.integers(1 << 62, size=1), nodes, points)


@kernel
def _random(state: Edges, bound: int) -> int:
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return (state[0] >> 32 & 0x7FFFFFFF) * bound >> 31


@kernel
def _separate(
    levels: Edges,
    children: Edges,
    order: Edges,
    starts: Edges,
    by_level: Edges,
    state: Edges,
    a: int,
    b: int,
    points: Bits,
    row: int,
) -> None:
    """Write a suffix on which edges `a` and `b` differ, if they do. Whenever they meet, a new pair is followed."""
    for level in range(levels[a >> 1], len(order)):
        if a >> 1 == b >> 1:
            b = 2 * by_level[starts[level] + _random(state, starts[level + 1] - starts[level])]
        branch = _random(state, np.int64(2))
        gap = children[a >> 1, branch] ^ children[b >> 1, branch] ^ ((a ^ b) & 1)
        if gap <= 1 and children[a >> 1, 1 - branch] ^ children[b >> 1, 1 - branch] ^ ((a ^ b) & 1) > gap:
            branch = 1 - branch
        points[row, order[level]] = branch
        a, b = children[a >> 1, branch] ^ (a & 1), children[b >> 1, branch] ^ (b & 1)


@kernel
def _steer(
    levels: Edges,
    children: Edges,
    order: Edges,
    starts: Edges,
    by_level: Edges,
    state: Edges,
    nodes: Edges,
    points: Bits,
) -> None:
    for row in range(len(nodes)):
        kind, node = _random(state, np.int64(4)), nodes[row]
        if kind == 1:
            level = levels[node]
            node = by_level[starts[level] + _random(state, starts[level + 1] - starts[level])]
        if kind:
            _separate(levels, children, order, starts, by_level, state, 2 * node, 2 * node, points, row)


@kernel
def _inherit(levels: Edges, children: Edges, order: Edges, parents: Edges, prefixes: Bits, signs: Bits) -> None:
    for node in range(1, len(levels)):
        parent, branch = parents[node] >> 1, parents[node] & 1
        for variable in range(prefixes.shape[1]):
            prefixes[node, variable] = prefixes[parent, variable]
        prefixes[node, order[levels[parent]]] = branch
        signs[node] = signs[parent] != (children[parent, branch] & 1)


@kernel
def _grow(
    levels: Edges,
    children: Edges,
    order: Edges,
    starts: Edges,
    by_level: Edges,
    state: Edges,
    spans: Edges,
    members: Edges,
    values: Bits,
    trial: Bits,
    branches: Edges,
    suffixes: Bits,
    owners: Edges,
    progress: Edges,
) -> None:
    """Split some vertices, each a span of `members`. `progress` is the next to split, and the first unused."""
    work = 0
    while progress[0] < len(spans) and work < _SLICE:
        vertex, free = progress[0], progress[1]
        progress[0] += 1
        start, stop = spans[vertex, 0], spans[vertex, 1]
        count, top, best, kept = stop - start, levels[members[start]], 0, 0
        owners[vertex], work = members[start], work + count * len(order)
        for _ in range(_CANDIDATES):
            if 3 * best + 1 >= count:
                break
            first = _random(state, count)
            second = (first + 1 + _random(state, count - 1)) % count
            a, b = 2 * members[start + first], 2 * members[start + second]
            _separate(levels, children, order, starts, by_level, state, a, b, trial, np.int64(0))
            ones = 0
            for index in range(start, stop):
                edge = 2 * members[index]
                for level in range(top, len(order)):
                    edge = children[edge >> 1, 1 if trial[0, order[level]] else 0] ^ (edge & 1)
                values[1 - kept, index] = edge & 1
                ones += edge & 1
            if ones > best and count - ones > best:
                best, kept = ones if 2 * ones < count else count - ones, 1 - kept
                for level in range(top, len(order)):
                    suffixes[vertex, order[level]] = trial[0, order[level]]
        if count > 1:
            middle = start
            for index in range(start, stop):
                if not values[kept, index]:
                    members[index], members[middle] = members[middle], members[index]
                    middle += 1
            branches[vertex] = free
            spans[free, 0], spans[free, 1], spans[free + 1, 0], spans[free + 1, 1] = start, middle, middle, stop
            progress[1] += 2
