"""The building block of descriptions that choose among options."""

from collections.abc import Sequence

from nporacle.circuits import Circuit, Signal
from nporacle.circuits.arithmetic import at_least, differ, one_hot

__all__ = ["Choice"]


class Choice:
    """New description bits that hold, in binary, one of `options` values."""

    def __init__(self, circuit: Circuit, options: int) -> None:
        self._circuit = circuit
        # The top bit comes first, so that a prefix of a description can already be out of range.
        self.number = circuit.add_inputs(max(options - 1, 0).bit_length())[::-1]
        self.equals = one_hot(circuit, self.number, options)
        self.in_range = at_least(circuit, self.number, options) ^ 1

    def select(self, signals: Sequence[Signal]) -> Signal:
        """The chosen one of `signals`."""
        return self._circuit.any_(self._circuit.and_(*pair) for pair in zip(self.equals, signals, strict=True))

    def same_as(self, other: "Choice") -> Signal:
        return differ(self._circuit, self.number, other.number) ^ 1
