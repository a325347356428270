"""Ordered decision diagrams, kept in layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.runtime.kernels import kernel

__all__ = ["Diagram", "Edges", "OrderedCircuit", "walk"]

Edges = NDArray[np.int64]
"""Each is twice a node's number, plus one if negated."""


class OrderedCircuit(Circuit):
    """A circuit that names an order of its inputs in which its diagram is small. Provers take it as a hint."""

    def __init__(self, inputs: int, order: Sequence[int]) -> None:
        super().__init__(inputs)
        self.order = list(order)


@dataclass(frozen=True, eq=False)
class Diagram:
    """Some functions of the variables in `order`, with one layer of nodes for each variable.

    A node is a row of two edges into the next layer, for the values 0 and 1; the first is never negated. No edge
    skips a layer, and below the last is one node, false. No two nodes of a layer are the same function.

    >>> parity = Diagram.of_table(np.array([[0], [1], [1], [0]], np.bool_))
    >>> parity.decisions, parity.evaluate(np.array([[0, 1], [1, 1]], np.bool_)).tolist()
    (2, [[True], [False]])
    """

    order: list[int]
    layers: list[Edges]
    roots: Edges

    @classmethod
    def constant(cls, value: bool) -> Self:
        return cls([], [], np.array([int(value)]))

    @classmethod
    def of_table(cls, table: Bits) -> Self:
        """`table` has a row for each of `all_points`, and a column for each function."""
        edges, layers = table.T.astype(np.int64).ravel(), []
        for _ in range(len(table).bit_length() - 1):
            layer, edges = _merged(edges.reshape(-1, 2))
            layers.append(layer)
        return cls(list(range(len(layers))), layers[::-1], edges)

    @classmethod
    def of_graph(cls, order: Sequence[int], levels: Edges, children: Edges, roots: Edges) -> Self:
        """From any ordered graph: its edges may skip levels, and its nodes may be unused or repeated."""
        roots, layers = roots.copy(), []
        edges, places = roots, np.full(len(levels), -1)
        for level in range(len(order)):
            layer = np.empty((len(edges), 2), np.int64)
            layers.append(layer[: _expand(edges, level, levels, children, places, layer)])
            edges = layers[-1].ravel()
        edges &= 1
        return cls._reduced(list(order), layers, roots)

    @classmethod
    def _reduced(cls, order: list[int], layers: list[Edges], roots: Edges) -> Self:
        images, merged = np.zeros(1, np.int64), []
        for layer in reversed(layers):
            layer, images = _merged(images[layer >> 1] ^ (layer & 1))
            merged.append(layer)
        return cls(order, merged[::-1], images[roots >> 1] ^ (roots & 1))

    @property
    def nodes(self) -> int:
        return sum(map(len, self.layers))

    @property
    def decisions(self) -> int:
        """The nodes whose edges differ. This is the size of the reduced diagram, less its sink."""
        return sum(int(np.count_nonzero(layer[:, 0] != layer[:, 1])) for layer in self.layers)

    def graph(self) -> tuple[Edges, Edges]:
        """The level and the children of every node, numbered from the top down to the sink."""
        widths = [*map(len, self.layers), 1]
        levels, ends = np.repeat(np.arange(len(widths)), widths), np.cumsum(widths)
        children = np.concatenate([*self.layers, np.zeros((1, 2), np.int64)])
        children[:-1] += 2 * ends[levels[:-1], None]
        return levels, children

    def evaluate(self, points: Bits) -> Bits:
        children, order = self.graph()[1], np.array(self.order, np.int64)
        return np.column_stack([walk(children, order, root, points)[:, -1] & 1 == 1 for root in self.roots])

    def padded(self, order: Sequence[int]) -> Self:
        """The same functions over an order that has further variables among the present ones."""
        widths, layers, level = [*map(len, self.layers), 1], [], 0
        for variable in order:
            if level < len(self.order) and variable == self.order[level]:
                layers.append(self.layers[level])
                level += 1
            else:
                layers.append(np.arange(0, 2 * widths[level], 2).repeat(2).reshape(-1, 2))
        return type(self)(list(order), layers, self.roots)

    def trimmed(self) -> Self:
        """Without the variables that no function depends on."""
        levels, children = self.graph()
        used = np.bincount(levels[children[:, 0] != children[:, 1]], minlength=len(self.order) + 1) > 0
        images = np.arange(0, 2 * len(levels), 2)
        for level in np.flatnonzero(~used[:-1])[::-1]:
            idle = levels == level
            images[idle] = images[children[idle, 0] >> 1]
        order = [variable for variable, is_used in zip(self.order, used, strict=False) if is_used]
        children, roots = (images[edges >> 1] ^ (edges & 1) for edges in (children, self.roots))
        return self.of_graph(order, (np.cumsum(used) - used)[levels], children, roots)

    def flipped(self, flips: Bits) -> Self:
        """The functions of x ⊕ `flips`."""
        layers = [layer[:, ::-1] if flips[v] else layer for v, layer in zip(self.order, self.layers, strict=True)]
        return self._reduced(self.order, layers, self.roots)

    def select(self, roots: Sequence[int] | Edges) -> Self:
        """The functions at these positions alone."""
        return self.of_graph(self.order, *self.graph(), self.roots[list(roots)]).trimmed()

    def build(self, circuit: Circuit, inputs: Sequence[Signal]) -> list[Signal]:
        """The functions as multiplexers. `inputs` has a signal for each variable."""
        signals, mux = [FALSE], circuit.mux
        for variable, layer in zip(self.order[::-1], self.layers[::-1], strict=True):
            select = inputs[variable]
            signals = [mux(select, signals[high >> 1] ^ (high & 1), signals[low >> 1]) for low, high in layer.tolist()]
        return [signals[root >> 1] ^ (root & 1) for root in self.roots.tolist()]

    def circuit(self, inputs: int) -> OrderedCircuit:
        circuit = OrderedCircuit(inputs, self.order)
        circuit.add_outputs(self.build(circuit, circuit.inputs))
        return circuit


def walk(children: Edges, order: Edges, root: int, points: Bits, whole: bool = False) -> Edges:
    """For each point, the edge by which it enters the sink of a layered graph or, if `whole`, every level.

    Negations are accumulated, so the last edge's is the function's value.
    """
    paths = np.full((len(points), len(order) + 1 if whole else 1), root)
    _walk(children, order, np.ascontiguousarray(points).view(np.uint8), paths, int(whole))
    return paths


def _merged(pairs: Edges) -> tuple[Edges, Edges]:
    """The distinct nodes among pairs of edges, and the edge to each pair."""
    layer, images = np.empty((len(pairs), 2), np.int64), np.empty(len(pairs), np.int64)
    table = np.empty(4 * len(pairs) + 4, np.int64)
    return layer[: merge_pairs(pairs, len(pairs), table, layer, images)], images


@kernel
def merge_pairs(pairs: Edges, count: int, table: Edges, layer: Edges, images: Edges) -> int:
    """Make nodes in `layer` of the first `count` pairs, and return how many. `table` is room for a hash table."""
    size = 2
    while size < 2 * count:
        size *= 2
    for slot in range(size):
        table[slot] = -1
    width = 0
    for index in range(count):
        negated = pairs[index, 0] & 1
        low, high = pairs[index, 0] ^ negated, pairs[index, 1] ^ negated
        slot = (low * 0x9E3779B1 + high * 0x85EBCA6B) >> 12 & size - 1
        node = table[slot]
        while node >= 0 and (layer[node, 0] != low or layer[node, 1] != high):
            slot = slot + 1 & size - 1
            node = table[slot]
        if node < 0:
            node = table[slot] = width
            layer[node, 0], layer[node, 1] = low, high
            width += 1
        images[index] = 2 * node + negated
    return width


@kernel
def _expand(edges: Edges, level: int, levels: Edges, children: Edges, places: Edges, layer: Edges) -> int:
    """Give the nodes that `edges` reach a row each in `layer`, and point the edges at those rows."""
    width = 0
    for index in range(len(edges)):
        node = edges[index] >> 1
        if places[node] >> 32 != level:
            places[node] = level << 32 | width
            for branch in range(2):
                layer[width, branch] = children[node, branch] if levels[node] == level else 2 * node
            width += 1
        edges[index] = 2 * (places[node] & 0xFFFFFFFF) + (edges[index] & 1)
    return width


@kernel
def _walk(children: Edges, order: Edges, points: NDArray[np.uint8], paths: Edges, step: int) -> None:
    # Many points advance together, so that their reads of memory overlap.
    for start in range(0, len(points), 64):
        for level in range(len(order)):
            variable, before, after = np.uint64(order[level]), np.uint64(level * step), np.uint64((level + 1) * step)
            for row in range(np.uint64(start), np.uint64(start + 64 if start + 64 < len(points) else len(points))):
                edge = paths[row, before]
                paths[row, after] = children[np.uint64(edge >> 1), points[row, variable]] ^ (edge & 1)
