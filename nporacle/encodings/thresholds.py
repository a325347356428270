"""Linear threshold functions with integer weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from nporacle.circuits import TRUE, Circuit, Signal
from nporacle.circuits.arithmetic import add, at_least, less
from nporacle.encodings.concept_class import Encoding, SizedClass

__all__ = ["Thresholds"]


@dataclass(frozen=True)
class Thresholds(SizedClass):
    """Functions [w·x ≥ θ] whose integer weights lie between -`weight` and `weight`.

    Each input has a sign and a magnitude, which is added when the input is 1 (sign +) or 0 (sign -). Then comes the
    level that the sum must reach, from 0 to one above the largest sum.
    """

    weight: int | None = None
    name = "threshold"

    def encode(self, circuit: Circuit, x: Sequence[Signal]) -> Encoding:
        rules, magnitudes, summands = [], [], []
        for value in x:
            negative = circuit.add_input()
            magnitude = circuit.add_inputs(self.size.bit_length())[::-1]
            rules += [at_least(circuit, magnitude, self.size + 1) ^ 1, circuit.any_([negative ^ 1, *magnitude])]
            magnitudes.append(magnitude)
            summands.append([circuit.and_(circuit.xor(value, negative), bit) for bit in magnitude])
        level = circuit.add_inputs((len(x) * self.size + 1).bit_length())[::-1]
        rules.append(less(circuit, add(circuit, [*magnitudes, [TRUE]]), level) ^ 1)
        return Encoding(less(circuit, add(circuit, summands), level) ^ 1, circuit.all_(rules))

    def count(self, inputs: int) -> int:
        weights = 2 * self.size + 1
        return 2 * weights**inputs + inputs * weights ** max(inputs - 1, 0) * self.size * (self.size + 1)

    def largest_size(self, inputs: int) -> int:
        # Muroga's bound, (n + 1)^((n + 1) / 2) / 2^n.
        return ceil((inputs + 1) ** ((inputs + 1) / 2) / 2**inputs) if inputs < 64 else 1 << 64

    def next_size(self, size: int) -> int:
        """One more bit a weight."""
        return 2 * size + 1
