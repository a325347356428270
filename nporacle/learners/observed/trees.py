"""Pruned decision trees that invent their own tests (FRINGE: Pagallo and Haussler 1990).

A tree repeats a subfunction on each path that needs it, and learns each copy from fewer rows. So the pairs of tests
that stand next to its leaves become tests of the next tree.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Circuit, Signal
from nporacle.circuits.simulation import pack, unpack
from nporacle.learners.observed.base import Offer, Rows
from nporacle.learners.observed.spectral import heavy_sets
from nporacle.oracle import Oracles
from nporacle.runtime.kernels import kernel

__all__ = ["trees"]

_ROUNDS = 16
_NEW_PAIRS = 24
_PARITY_TESTS = 16
# What a leaf must save in mistakes to stay. With 0 the tree fits every row.
_LEAF_PRICES = (0, 1.5, 3.5, 8.5, 24.5)
_ROWS_AT_ONCE = 1 << 16
# The columns of a table of nodes. A node's rows are `order[START:STOP]`, and its children are LOW and LOW + 1.
_START, _STOP, _ONES, _TEST, _LOW = range(5)


class _Tree(NamedTuple):
    tests: list[Signal]
    nodes: list[list[int]]
    """Each before its children."""


def trees(rows: Rows, oracles: Oracles) -> Iterator[Offer]:
    """Each round's tree, pruned at each price, until the tests repeat."""
    features = Circuit(rows.inputs)
    parities = [
        features.parity(features.inputs[position] for position in np.flatnonzero(members))
        for members in heavy_sets(rows, oracles.ledger)[:_PARITY_TESTS]
    ]
    invented: list[Signal] = []
    tried = set()
    for round_ in range(_ROUNDS):
        oracles.ledger.check_deadline()
        tests = list(dict.fromkeys(signal & ~1 for signal in features.inputs + invented if signal > 1))
        if round_ > 1 and frozenset(tests) in tried:
            return
        tried.add(frozenset(tests))
        tree = _grown(features, tests, rows)
        for price in _LEAF_PRICES:
            yield Offer(_pruned(features, tree, price), partial(_refit, features, tests, price))
        used = [tests[node[_TEST]] for node in tree.nodes if node[_TEST] >= 0]
        invented = sorted(used + _fringe(features, tree) + parities)


def _refit(features: Circuit, tests: list[Signal], price: float, rows: Rows) -> Circuit:
    return _pruned(features, _grown(features, tests, rows), price)


def _grown(features: Circuit, tests: list[Signal], rows: Rows) -> _Tree:
    program, values = features.compile(tests), np.empty((len(rows), len(tests)), np.bool_)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        points = rows.points[start : start + _ROWS_AT_ONCE]
        values[start : start + len(points)] = unpack(program.run(pack(points)), len(points))
    nodes, counts = np.empty((2 * len(rows), 5), np.int32), np.empty((2, len(tests)), np.int32)
    labels = np.ascontiguousarray(rows.labels).view(np.uint8)
    size = _grow(values.view(np.uint8), labels, np.arange(len(rows)), counts, nodes)
    return _Tree(tests, nodes[:size].tolist())


@kernel
def _grow(
    values: NDArray[np.uint8],
    labels: NDArray[np.uint8],
    order: NDArray[np.int64],
    counts: NDArray[np.int32],
    nodes: NDArray[np.int32],
) -> int:
    """Split until each leaf is pure, on the first test of least Gini impurity. Returns the number of nodes."""
    nodes[0, _START], nodes[0, _STOP] = 0, len(order)
    node, size = 0, 1
    while node < size:
        start, stop, ones = nodes[node, _START], nodes[node, _STOP], 0
        for test in range(values.shape[1]):
            counts[0, test] = counts[1, test] = 0
        for place in range(start, stop):
            row, tally = values[order[place]], counts[labels[order[place]]]
            ones += labels[order[place]]
            for test in range(len(row)):
                tally[test] += row[test]
        best, least = -1, np.inf
        for test in range(values.shape[1] if 0 < ones < stop - start else 0):
            high, high_ones = float(counts[0, test] + counts[1, test]), float(counts[1, test])
            low, low_ones = stop - start - high, ones - high_ones
            if high and low:
                impurity = high_ones * (high - high_ones) / high + low_ones * (low - low_ones) / low
                if impurity < least - 1e-9:
                    best, least = test, impurity
        nodes[node, _ONES], nodes[node, _TEST], nodes[node, _LOW] = ones, best, size
        if best >= 0:
            middle = start
            for place in range(start, stop):
                if not values[order[place], best]:
                    order[place], order[middle] = order[middle], order[place]
                    middle += 1
            nodes[size, _START], nodes[size, _STOP] = start, middle
            nodes[size + 1, _START], nodes[size + 1, _STOP] = middle, stop
            size += 2
        node += 1
    return size


def _pruned(features: Circuit, tree: _Tree, price: float) -> Circuit:
    """The subtree with the least sum of its mistakes and the price of its leaves."""
    costs, splits = [0.0] * len(tree.nodes), [False] * len(tree.nodes)
    for index, (start, stop, ones, test, low) in reversed(list(enumerate(tree.nodes))):
        costs[index] = min(ones, stop - start - ones) + price
        if test >= 0 and costs[low] + costs[low + 1] < costs[index]:
            costs[index], splits[index] = costs[low] + costs[low + 1], True
    kept = [0]
    for index in kept:
        if splits[index]:
            kept += (tree.nodes[index][_LOW], tree.nodes[index][_LOW] + 1)
    circuit = Circuit(len(features.inputs))
    tests = circuit.include(features, circuit.inputs, tree.tests)
    signals: dict[int, Signal] = {}
    for index in reversed(kept):
        start, stop, ones, test, low = tree.nodes[index]
        signals[index] = (
            circuit.mux(tests[test], signals[low + 1], signals[low]) if splits[index] else int(2 * ones > stop - start)
        )
    circuit.add_output(signals[0])
    return circuit


def _fringe(features: Circuit, tree: _Tree) -> list[Signal]:
    """The AND of the last two tests above a leaf, and their XOR, for the pairs that the most rows reach."""
    pairs: Counter[tuple[Signal, Signal]] = Counter()
    for _, _, _, test, low in tree.nodes:
        for side in range(2 if test >= 0 else 0):
            *_, inner_test, inner_low = tree.nodes[low + side]
            for inner_side in range(2 if inner_test >= 0 else 0):
                start, stop, _, below, _ = tree.nodes[inner_low + inner_side]
                if below < 0:
                    first, second = sorted((tree.tests[test] ^ 1 ^ side, tree.tests[inner_test] ^ 1 ^ inner_side))
                    pairs[first, second] += stop - start
    return [gate(*pair) for pair, _ in pairs.most_common(_NEW_PAIRS) for gate in (features.and_, features.xor)]
