"""Linear threshold functions with integer weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import TRUE, Bits, Circuit, Signal, bit_string
from nporacle.circuits.arithmetic import add, at_least, less
from nporacle.encodings.concept_class import Encoding, SizedClass

__all__ = ["Thresholds", "linear_difference"]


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

    def describe(self, linear: NDArray[np.int64]) -> Bits:
        """The description of [w·x ≥ θ], given as w followed by θ."""
        *weights, threshold = linear.tolist()
        level = min(max(threshold - sum(min(weight, 0) for weight in weights), 0), sum(map(abs, weights)) + 1)
        text = "".join(f"{weight < 0:d}{abs(weight):0{self.size.bit_length()}b}" for weight in weights)
        return np.array([digit == "1" for digit in f"{text}{level:0{(len(weights) * self.size + 1).bit_length()}b}"])

    def parameters(self, description: Bits) -> dict[str, Any]:
        text, field = bit_string(description), 1 + self.size.bit_length()
        inputs = next(n for n in range(len(text)) if n * field + (n * self.size + 1).bit_length() == len(text))
        fields = [text[start : start + field] for start in range(0, inputs * field, field)]
        weights = [int(bits[1:], 2) * (-1 if bits[0] == "1" else 1) for bits in fields]
        return {"weights": weights, "threshold": int(text[inputs * field :], 2) + sum(min(w, 0) for w in weights)}

    def count(self, inputs: int) -> int:
        weights = 2 * self.size + 1
        return 2 * weights**inputs + inputs * weights ** max(inputs - 1, 0) * self.size * (self.size + 1)

    def largest_size(self, inputs: int) -> int:
        # Muroga's bound, (n + 1)^((n + 1) / 2) / 2^n.
        return ceil((inputs + 1) ** ((inputs + 1) / 2) / 2**inputs) if inputs < 64 else 1 << 64

    def next_size(self, size: int) -> int:
        """One more bit a weight."""
        return 2 * size + 1


def linear_difference(first: NDArray[np.int64], second: NDArray[np.int64]) -> Bits | None:
    """An input on which two threshold functions differ, each given as w followed by θ. None if there is none."""
    for (*high, must_reach), (*low, must_miss) in permutations([first.tolist(), second.tolist()]):
        # After each input: for every value of the second sum, the most that the first can be.
        span = sum(map(abs, low))
        best = [np.where(np.arange(-span, span + 1) == 0, 0.0, -np.inf)]
        for gain, shift in zip(high, low, strict=True):
            best.append(np.maximum(best[-1], np.roll(best[-1], shift) + gain))
        for place in np.flatnonzero(best[-1][: max(must_miss + span, 0)] >= must_reach):
            point = np.zeros(len(low), np.bool_)
            for index in reversed(range(len(low))):
                point[index] = best[index + 1][place] > best[index][place]
                place -= low[index] * point[index]
            return point
    return None
