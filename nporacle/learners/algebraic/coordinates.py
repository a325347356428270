"""The coordinates in which a diagram is learned."""

from collections.abc import Iterable

import numpy as np

from nporacle.circuits import Bits
from nporacle.diagrams import Diagram, OrderedCircuit
from nporacle.diagrams.field import Field

__all__ = ["Coordinates"]


class Coordinates:
    """At first, a coordinate says that its input differs from the background. Later it may be an XOR of several."""

    def __init__(self, background: Bits) -> None:
        self.background = background
        # The inputs that each coordinate adds up, and the coordinates that each input does.
        self._matrices: tuple[Bits, Bits] | None = None

    def substitute(self, substitutions: Iterable[tuple[int, int]]) -> None:
        """For each (a, b) in turn, replace coordinate a by a ⊕ b."""
        for a, b in substitutions:
            size = len(self.background)
            forms, inverse = self._matrices = self._matrices or (
                np.eye(size, dtype=np.bool_),
                np.eye(size, dtype=np.bool_),
            )
            forms[a] ^= forms[b]
            inverse[:, b] ^= inverse[:, a]

    def of_inputs(self, inputs: Bits) -> Bits:
        return self._times(inputs ^ self.background, 0)

    def to_inputs(self, points: Bits) -> Bits:
        return self._times(points, 1) ^ self.background

    def circuit(self, diagram: Diagram) -> OrderedCircuit:
        """A diagram in these coordinates, as a function of the inputs."""
        circuit = OrderedCircuit(len(self.background), diagram.order)
        signals = literals = np.array(circuit.inputs, np.int64) ^ self.background
        if self._matrices is not None:
            signals = np.array([circuit.parity(literals[form].tolist()) for form in self._matrices[0]])
        circuit.add_outputs(diagram.build(circuit, signals.tolist()))
        return circuit

    def _times(self, points: Bits, which: int) -> Bits:
        if self._matrices is None:
            return points
        return Field(2).product(points.view(np.uint8), self._matrices[which].T.view(np.uint8)) == 1
