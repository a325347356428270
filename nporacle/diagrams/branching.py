"""Layered branching programs, which may read an input many times."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

from nporacle.circuits import FALSE, TRUE, Circuit, Signal
from nporacle.errors import UsageError

__all__ = ["Branch", "BranchingProgram", "Permutation"]

Permutation = tuple[int, ...]
"""The image of 0, of 1, and so on."""


class Branch(NamedTuple):
    """A node that reads a variable, and goes to one of these places in the next layer."""

    variable: int
    low: int
    high: int


@dataclass(frozen=True)
class BranchingProgram:
    """A run starts at the first node of the first layer, and ends at a sink, which is a `bool`.

    >>> both = BranchingProgram([[Branch(0, 0, 1)], [False, Branch(1, 0, 1)], [False, True]])
    >>> both.width, both.sinks, both.circuit(2).gates
    (2, 3, 1)
    """

    layers: Sequence[Sequence[Branch | bool]]

    def __post_init__(self) -> None:
        if not self.layers or not self.layers[0]:
            raise UsageError("a branching program needs a node to start from")
        for depth, (layer, below) in enumerate(pairwise([*self.layers, []])):
            for node in layer:
                if isinstance(node, Branch) and not (0 <= node.low < len(below) and 0 <= node.high < len(below)):
                    raise UsageError(f"a node in layer {depth} of a branching program leads to no node")

    @classmethod
    def of_permutations(cls, instructions: Sequence[tuple[int, Permutation, Permutation]]) -> Self:
        """True where the product is not the identity (Definition 5.3 of Tamon 1996). A node is a product so far.

        Each instruction is a variable, and the permutations to apply when it is 0 and when it is 1.
        """
        identity = tuple(range(len(instructions[0][1]))) if instructions else ()
        products: dict[Permutation, int] = {identity: 0}
        layers: list[Sequence[Branch | bool]] = []
        for variable, *factors in instructions:
            before, products = products, {}
            places = [
                [products.setdefault(tuple(factor[i] for i in product), len(products)) for factor in factors]
                for product in before
            ]
            layers.append([Branch(variable, low, high) for low, high in places])
        return cls([*layers, [product != identity for product in products]])

    @property
    def width(self) -> int:
        return max(map(len, self.layers))

    @property
    def sinks(self) -> int:
        return sum(not isinstance(node, Branch) for layer in self.layers for node in layer)

    def circuit(self, inputs: int) -> Circuit:
        circuit, below = Circuit(inputs), list[Signal]()
        for layer in reversed(self.layers):
            below = [
                circuit.mux(circuit.inputs[node.variable], below[node.high], below[node.low])
                if isinstance(node, Branch)
                else (TRUE if node else FALSE)
                for node in layer
            ]
        circuit.add_output(below[0])
        return circuit
