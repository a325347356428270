"""Kernels that follow a signal's effect on the outputs of a `Netlist`, over a batch of inputs."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from nporacle.runtime.kernels import kernel

__all__ = ["flip", "novelty", "popcount"]

_Integers = NDArray[np.int64]
_Flags = NDArray[np.bool_]


@intrinsic
def _population(typing_context: Any, word: Any) -> Any:
    return numba.int64(numba.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def popcount(word: int) -> int:
    """The bits that are set, by the processor's own instruction."""
    return _population(word)  # type: ignore[call-arg]


@kernel
def flip(gates: _Integers, values: _Integers, slot: int, words: int, fed: _Flags, flipped: _Integers) -> None:
    """Mark `slot` and what it feeds, and write into `flipped` their first words with `slot` negated."""
    for other in range(len(fed)):
        fed[other] = other == slot
    for word in range(words):
        flipped[slot, word] = ~values[slot, word]
    for index in range(max(slot + 1 - len(fed) + len(gates), 0), len(gates)):
        left, right, own = gates[index, 0] >> 1, gates[index, 1] >> 1, gates[index, 3]
        if fed[left] or fed[right]:
            fed[own] = True
            a, b = flipped[left] if fed[left] else values[left], flipped[right] if fed[right] else values[right]
            flip_a, flip_b, is_xor, target = (
                -(gates[index, 0] & 1),
                -(gates[index, 1] & 1),
                -gates[index, 2],
                flipped[own],
            )
            for word in range(words):
                x, y = a[word] ^ flip_a, b[word] ^ flip_b
                target[word] = (x ^ y) & is_xor | x & y & ~is_xor


@kernel
def novelty(gates: _Integers, values: _Integers, observed: _Integers, scores: NDArray[np.float64]) -> None:
    """Credit each point for the rare values of a gate's fan-ins that it makes visible at an output.

    `observed` starts as all ones at the outputs and zero elsewhere, and is filled in by critical path tracing.
    """
    words = values.shape[1]
    for index in range(len(gates) - 1, -1, -1):
        left, right, is_xor, seen = gates[index, 0], gates[index, 1], -gates[index, 2], observed[gates[index, 3]]
        a, b = values[left >> 1], values[right >> 1]
        for word in range(words):
            observed[left >> 1, word] |= seen[word] & (is_xor | b[word] ^ -(right & 1))
            observed[right >> 1, word] |= seen[word] & (is_xor | a[word] ^ -(left & 1))
        for pattern in range(4):
            count, flip_a, flip_b = 0, -(pattern & 1), -(pattern >> 1)
            for word in range(words):
                count += popcount(seen[word] & (a[word] ^ flip_a) & (b[word] ^ flip_b))
            for word in range(words if count < 4 * words else 0):
                hits = seen[word] & (a[word] ^ flip_a) & (b[word] ^ flip_b)
                while hits:
                    scores[64 * word + popcount(~hits & hits - 1)] += 1 / count
                    hits &= hits - 1
