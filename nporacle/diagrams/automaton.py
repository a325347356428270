"""Multiplicity automata over GF(p) (Definitions 5.4 and 5.5 of Tamon 1996), with one layer of states per input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from nporacle.circuits import FALSE, TRUE, Bits, Circuit, Signal
from nporacle.diagrams.diagram import Diagram, OrderedCircuit
from nporacle.diagrams.field import Field, Matrix
from nporacle.errors import UsageError

__all__ = ["Automaton"]


@dataclass(frozen=True, eq=False)
class Automaton:
    """The function x ↦ initial · layers[0][x[order[0]]] · layers[1][x[order[1]]] ⋯ final.

    `+` is the sum, `*` with an integer the scalar product, and `*` with an automaton the Hadamard product.

    >>> a, b = (Automaton.variable(Field(3), [0, 1], v) for v in (0, 1))
    >>> xor = (a + b + a * b).minimised()
    >>> xor.evaluate(np.array([[0, 1], [1, 1]], np.bool_)).tolist(), xor.ranks
    ([1, 0], [1, 2, 1])
    """

    field: Field
    order: list[int]
    initial: Matrix
    """One row."""
    layers: list[Matrix]
    """Each has a matrix for the value 0 and one for the value 1."""
    final: Matrix
    """One column."""

    @classmethod
    def constant(cls, field: Field, order: Sequence[int], value: int) -> Self:
        layers = [np.ones((2, 1, 1), np.int64) for _ in order]
        return cls(field, list(order), np.array([[value % field.prime]]), layers, np.ones((1, 1), np.int64))

    @classmethod
    def variable(cls, field: Field, order: Sequence[int], variable: int) -> Self:
        automaton = cls.constant(field, order, 1)
        automaton.layers[automaton.order.index(variable)][0] = 0
        return automaton

    @property
    def ranks(self) -> list[int]:
        """The number of states before each input, and after the last."""
        return [self.initial.shape[1], *(layer.shape[2] for layer in self.layers)]

    @property
    def states(self) -> int:
        return sum(self.ranks)

    def evaluate(self, points: Bits) -> Matrix:
        """An element of the field for each point."""
        vectors = self.initial.repeat(len(points), axis=0)
        for variable, layer in zip(self.order, self.layers, strict=True):
            low, high = np.hsplit(self.field.product(vectors, np.hstack(list(layer))), 2)
            vectors = np.where(points[:, variable, None], high, low)
        return self.field.product(vectors, self.final)[:, 0]

    def __add__(self, other: Self) -> Self:
        layers = []
        for a, b in self._paired(other):
            layers.append(np.pad(a, ((0, 0), (0, b.shape[1]), (0, b.shape[2]))))
            layers[-1][:, a.shape[1] :, a.shape[2] :] = b
        initial, final = np.hstack([self.initial, other.initial]), np.vstack([self.final, other.final])
        return replace(self, initial=initial, layers=layers, final=final)

    def __mul__(self, other: Self | int) -> Self:
        prime = self.field.prime
        if not isinstance(other, Automaton):
            return replace(self, initial=self.initial * (other % prime) % prime)
        layers = [np.stack([np.kron(a[0], b[0]), np.kron(a[1], b[1])]) % prime for a, b in self._paired(other)]
        initial, final = np.kron(self.initial, other.initial) % prime, np.kron(self.final, other.final) % prime
        return replace(self, initial=initial, layers=layers, final=final)

    __rmul__ = __mul__

    def minimised(self) -> Self:
        """The same function with the fewest states in every layer: the ranks of its Hankel matrices."""
        return self._reachable()._reversed()._reachable()._reversed()

    def diagram(self, most_nodes: int) -> Diagram | None:
        """Where the function is not zero, or None if the automaton reaches more vectors than this."""
        vectors, children, levels = self.initial, [], [0]
        for level, layer in enumerate(self.layers, 1):
            reached = self.field.product(vectors, np.hstack(list(layer))).reshape(2 * len(vectors), -1)
            keys = np.pad(reached.astype(np.uint8), ((0, 0), (0, 1)))
            _, firsts, images = np.unique(keys.view(f"V{keys.shape[1]}")[:, 0], return_index=True, return_inverse=True)
            vectors = reached[firsts]
            children.append(2 * (len(levels) + images.reshape(-1, 2)))
            levels += [level] * len(vectors)
            if len(levels) > most_nodes:
                return None
        signs = np.zeros(len(levels), np.int64)
        signs[-len(vectors) :] = self.field.product(vectors, self.final)[:, 0] != 0
        edges = np.concatenate([*children, np.zeros((len(vectors), 2), np.int64)])
        return Diagram.of_graph(self.order, np.array(levels), edges + signs[edges >> 1], signs[:1]).trimmed()

    def circuit(self, inputs: int) -> OrderedCircuit:
        """A circuit that is true where the function is not zero: matrix products, or a diagram if that is smaller."""
        automaton = self.minimised()
        entries = sum(int(np.count_nonzero(layer)) for layer in automaton.layers)
        diagram = automaton.diagram(len(self.order) + entries * (self.field.prime - 1) ** 2)
        if diagram is not None:
            return diagram.circuit(inputs)
        circuit = OrderedCircuit(inputs, self.order)
        vector = _times(circuit, [[TRUE] + [FALSE] * (self.field.prime - 2)], automaton.initial, self.field.prime)
        for variable, (low, high) in zip(self.order, automaton.layers, strict=True):
            gated = [[circuit.and_(circuit.inputs[variable], bit) for bit in element] for element in vector]
            vector = _times(
                circuit, vector + gated, np.vstack([low, (high - low) % self.field.prime]), self.field.prime
            )
        circuit.add_output(circuit.any_(_times(circuit, vector, automaton.final, self.field.prime)[0]))
        return circuit

    def _paired(self, other: Self) -> list[tuple[Matrix, Matrix]]:
        if (self.field, self.order) != (other.field, other.order):
            raise UsageError("automata can be combined only over one field and one order of the inputs")
        return list(zip(self.layers, other.layers, strict=True))

    def _reachable(self) -> Self:
        """With a basis of the vectors that prefixes reach in place of the states."""
        basis, pivots = self.field.echelon(self.initial)
        initial, layers = self.initial[:, pivots], []
        for layer in self.layers:
            images = np.stack([self.field.product(basis, matrix) for matrix in layer])
            basis, pivots = self.field.echelon(np.vstack(list(images)))
            layers.append(images[:, :, pivots])
        return replace(self, initial=initial, layers=layers, final=self.field.product(basis, self.final))

    def _reversed(self) -> Self:
        layers = [layer.transpose(0, 2, 1) for layer in reversed(self.layers)]
        return type(self)(self.field, self.order[::-1], self.final.T, layers, self.initial.T)


# In a circuit, an element of the field is one signal for each value from 1 up. If none is true, it is 0.
_Element = list[Signal]


def _times(circuit: Circuit, vector: list[_Element], matrix: Matrix, prime: int) -> list[_Element]:
    def plus(a: _Element, b: _Element) -> _Element:
        if prime == 2:
            return [circuit.xor(a[0], b[0])]
        a, b = [circuit.any_(a) ^ 1, *a], [circuit.any_(b) ^ 1, *b]
        return [circuit.any_(circuit.and_(a[i], b[total - i]) for i in range(prime)) for total in range(1, prime)]

    def scaled(element: _Element, factor: int) -> _Element:
        return [element[value * pow(factor, -1, prime) % prime - 1] for value in range(1, prime)]

    columns = ([scaled(e, f) for e, f in zip(vector, column, strict=True) if f] for column in matrix.T.tolist())
    return [reduce(plus, terms) if terms else [FALSE] * (prime - 1) for terms in columns]
