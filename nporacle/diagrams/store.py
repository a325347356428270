"""A store of decision diagram nodes in one fixed order, with AND and XOR."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nporacle.diagrams.diagram import Diagram, Edges
from nporacle.ledger import Ledger
from nporacle.runtime.kernels import kernel

__all__ = ["Full", "Store"]

_Table = NDArray[np.int32]

# Steps of one kernel call, between looks at the deadline.
_SLICE = 1 << 20
# Operations may take this many steps for each node that there is room for.
_STEPS_PER_NODE = 16
_FULL, _PAUSED, _DONE = -1, -2, -3


class Full(Exception):
    """The store ran out of nodes or steps."""


class Store:
    """Reduced diagrams with negated edges. Edge 0 is false, and equal functions have equal edges. Nothing is freed.

    >>> store = Store([0, 1], 100, Ledger())
    >>> a, b = store.variable(0), store.variable(1)
    >>> store.and_(store.xor(a, b), store.and_(a, b))
    0
    """

    def __init__(self, order: Sequence[int], capacity: int, ledger: Ledger) -> None:
        self.order, self._ledger = list(order), ledger
        self._levels = {variable: level for level, variable in enumerate(order)}
        self._variables = np.array(order, np.int64)
        slots = 1 << (capacity + len(order)).bit_length()
        self.nodes = np.zeros((capacity + len(order) + 1, 3), np.int32)
        """Rows of level, low edge and high edge."""
        self.nodes[0, 0] = len(order)
        self._unique, self._memo = np.zeros(2 * slots, np.int32), np.zeros((slots // 2 + 1, 3), np.int32)
        self._stack = np.empty((len(order) + 2, 5), np.int64)
        # Nodes made, steps taken, the depth of a paused operation, and the gate that it belongs to.
        self._state = np.array([1, 0, 0, 0])
        self._most_steps = _STEPS_PER_NODE * len(self.nodes)
        self._gate, self._operands = np.array([[0, 2, 0, 2]]), np.zeros(3, np.int64)
        for level in range(len(order)):
            _node(self.nodes, self._unique, self._state, level, 0, 1)

    @property
    def steps(self) -> int:
        return int(self._state[1])

    def variable(self, variable: int) -> int:
        return 2 * self._levels[variable] + 2

    def and_(self, a: int, b: int) -> int:
        return 0 if a == 0 or b == 0 else a ^ b ^ 1 if a == 1 or b == 1 else self._apply(a, b, 0)

    def xor(self, a: int, b: int) -> int:
        return self._apply(a, b, 1)

    def run(self, gates: Edges, edges: Edges, start: int = 0) -> int:
        """Fill in `edges` from gate `start` on. A gate is two references to it, 1 for XOR, and the place to fill.

        Returns the first gate that there was no room for, or the number of gates.
        """
        self._state[2:] = 0, start
        while _run(self.nodes, self._unique, self._memo, self._stack, self._state, gates, edges) == _PAUSED:
            self._ledger.check_deadline()
            if self._state[1] > self._most_steps:
                break
        return int(self._state[3])

    def add(self, diagram: Diagram) -> Edges:
        """The roots of a diagram in any order. It is quickest in this store's."""
        levels, children = diagram.graph()
        count = len(levels) - 1
        selects = np.array([self.variable(variable) for variable in diagram.order], np.int64)
        # From the bottom up, each node is low ⊕ (select & (low ⊕ high)), written as two ANDs and an XOR.
        first = 1 + len(selects)
        slots = np.append(first + 3 * np.arange(count)[::-1] + 2, 0)
        low, high = (2 * slots[children[:count] >> 1] + (children[:count] & 1))[::-1].T
        select, own = 2 * levels[:count][::-1] + 2, 2 * (first + 3 * np.arange(count))
        zero = np.zeros(count, np.int64)
        gates = np.column_stack([select + 1, low, zero, select, high, zero, own, own + 2, zero + 1]).reshape(-1, 3)
        gates = np.column_stack([gates, first + np.arange(len(gates))])
        edges = np.concatenate([[0], selects, np.zeros(len(gates), np.int64)])
        if self.run(gates, edges) < len(gates):
            raise Full
        return edges[slots[diagram.roots >> 1]] ^ (diagram.roots & 1)

    def diagram(self, roots: Edges) -> Diagram:
        nodes = self.nodes[: self._state[0]].astype(np.int64)
        return Diagram.of_graph(self.order, nodes[:, 0].copy(), nodes[:, 1:].copy(), roots)

    def satisfying_words(self, edge: int, inputs: int, rng: np.random.Generator) -> Edges:
        """A word for each input, holding 64 random walks to true from an edge that is not false."""
        words = rng.integers(-(1 << 63), 1 << 63, inputs)
        _satisfy(self.nodes, self._variables, edge, words)
        return words

    def _apply(self, a: int, b: int, is_xor: int) -> int:
        self._gate[0, 2], self._operands[:2] = is_xor, (a, b)
        if not self.run(self._gate, self._operands):
            raise Full
        return int(self._operands[2])


@kernel
def _node(nodes: _Table, unique: _Table, state: Edges, level: int, low: int, high: int) -> int:
    if low == high:
        return low
    negated = low & 1
    low, high = low ^ negated, high ^ negated
    slot = (low * 0x9E3779B1 + high * 0x85EBCA6B + level * 0xC2B2AE35) >> 12 & len(unique) - 1
    while unique[slot]:
        node = unique[slot]
        if nodes[node, 0] == level and nodes[node, 1] == low and nodes[node, 2] == high:
            return 2 * node + negated
        slot = slot + 1 & len(unique) - 1
    new = state[0]
    if new == len(nodes):
        return _FULL
    state[0] += 1
    unique[slot], nodes[new, 0], nodes[new, 1], nodes[new, 2] = new, level, low, high
    return 2 * new + negated


@kernel
def _run(nodes: _Table, unique: _Table, memo: _Table, stack: Edges, state: Edges, gates: Edges, edges: Edges) -> int:
    """A frame of the stack holds two operands, a negation for the result, the level, and the low half once known."""
    pause, depth = state[1] + _SLICE, state[2]
    while state[3] < len(gates):
        gate = state[3]
        is_xor = gates[gate, 2]
        if depth:
            branch = 1 if stack[depth - 1, 4] < 0 else 2
            a, b, level = stack[depth - 1, 0], stack[depth - 1, 1], stack[depth - 1, 3]
            if nodes[a >> 1, 0] == level:
                a = nodes[a >> 1, branch] ^ (a & 1)
            if nodes[b >> 1, 0] == level:
                b = nodes[b >> 1, branch] ^ (b & 1)
        else:
            a = edges[gates[gate, 0] >> 1] ^ (gates[gate, 0] & 1)
            b = edges[gates[gate, 1] >> 1] ^ (gates[gate, 1] & 1)
        state[1] += 1
        if state[1] > pause:
            state[2] = depth
            return _PAUSED
        negated = (a ^ b) & is_xor
        a, b = a & ~is_xor, b & ~is_xor
        # The order of the operands tells the memo which operation it was.
        if (a > b) != (is_xor == 1):
            a, b = b, a
        slot = (a * 0x9E3779B1 + b * 0x85EBCA6B) >> 12 & len(memo) - 2
        if is_xor and (b == 0 or a == b):
            result = a ^ b ^ negated
        elif not is_xor and (a <= 1 or a >> 1 == b >> 1):
            result = b if a == 1 or a == b else 0
        elif memo[slot, 0] == a and memo[slot, 1] == b:
            result = memo[slot, 2] ^ negated
        else:
            level = nodes[a >> 1, 0] if nodes[a >> 1, 0] < nodes[b >> 1, 0] else nodes[b >> 1, 0]
            stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = a, b, negated, level
            stack[depth, 4] = -1
            depth += 1
            continue
        while depth and stack[depth - 1, 4] >= 0:
            depth -= 1
            result = _node(nodes, unique, state, stack[depth, 3], stack[depth, 4], result)
            if result == _FULL:
                return _FULL
            a, b = stack[depth, 0], stack[depth, 1]
            slot = (a * 0x9E3779B1 + b * 0x85EBCA6B) >> 12 & len(memo) - 2
            memo[slot, 0], memo[slot, 1], memo[slot, 2] = a, b, result
            result ^= stack[depth, 2]
        if depth:
            stack[depth - 1, 4] = result
        else:
            edges[gates[gate, 3]] = result
            state[3] += 1
    return _DONE


@kernel
def _satisfy(nodes: _Table, order: Edges, root: int, words: Edges) -> None:
    for bit in range(64):
        edge = root
        while edge > 1:
            variable = order[nodes[edge >> 1, 0]]
            if nodes[edge >> 1, 1 + (words[variable] >> bit & 1)] == edge & 1:
                words[variable] ^= 1 << bit
            edge = nodes[edge >> 1, 1 + (words[variable] >> bit & 1)] ^ (edge & 1)
