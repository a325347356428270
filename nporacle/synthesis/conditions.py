"""Conditions over a circuit's signals that tell some labelled points from others: an AND, or a parity."""

import math

import numpy as np
from numpy.typing import NDArray

from nporacle.runtime.kernels import kernel
from nporacle.synthesis.tracing import popcount

__all__ = ["FAILING_WORDS", "MOST_LITERALS", "parity", "separate"]

_Integers = NDArray[np.int64]
_Flags = NDArray[np.bool_]

FAILING_WORDS = 4
"""A batch starts with this many words of points that are to be corrected, ahead of all the points."""
MOST_LITERALS = 24
# The first literals are chosen on this many words alone.
_SAMPLE_WORDS = 16
_LONGEST_PARITY = 24


def parity(values: _Integers, allowed: _Flags, wanted: _Integers, care: _Integers) -> list[int]:
    """A few signals whose XOR is `wanted` on the care set, by elimination. Later ones, being sums, go first."""

    def number(words: _Integers) -> int:
        return int.from_bytes((words & care).tobytes(), "little")

    basis: dict[int, tuple[int, int]] = {}

    def reduced(vector: int, members: int) -> tuple[int, int]:
        while (row := basis.get(vector.bit_length())) is not None:
            vector, members = vector ^ row[0], members ^ row[1]
        return vector, members

    for slot in [0, *np.flatnonzero(allowed)[::-1].tolist()]:
        vector, members = reduced(number(values[slot] if slot else ~values[0]), 1 << slot)
        if vector:
            basis[vector.bit_length()] = vector, members
    vector, members = reduced(number(wanted), 0)
    slots = [slot for slot in range(members.bit_length()) if members >> slot & 1]
    return [] if vector or len(slots) > _LONGEST_PARITY else [2 * slot or 1 for slot in slots]


@kernel
def separate(
    values: _Integers, allowed: _Flags, wanted: _Integers, never: _Integers, literals: _Integers, room: _Integers
) -> int:
    """Write an AND that is false on `never` and true on much of `wanted`, and return its length, or -1.

    Each literal has the greatest information gain. `room` holds the points that are left, and the words that have any.
    """
    words, count, left = values.shape[1], 0, room[0]
    for word in range(words):
        left[word] = wanted[word] if word < FAILING_WORDS else never[word]
    while True:
        inside = outside = active = 0
        for word in range(FAILING_WORDS):
            inside += popcount(left[word])
        for word in range(words - 1, FAILING_WORDS - 1, -1):
            if left[word] and active < _SAMPLE_WORDS:
                room[1, active], active, outside = word, active + 1, outside + popcount(left[word])
        if not inside or (outside and count == len(literals)):
            return -1
        if not outside:
            break
        purity = math.log(inside / (inside + outside))
        best_gain = -1e18
        best = -1
        for slot in range(len(allowed)):
            if allowed[slot]:
                kept = strays = 0
                row = values[slot]
                for word in range(FAILING_WORDS):
                    kept += popcount(row[word] & left[word])
                for index in range(active):
                    strays += popcount(row[room[1, index]] & left[room[1, index]])
                for negated in range(2):
                    if kept and strays < outside and -kept * purity > best_gain:
                        # Inputs come first, and so win a tie.
                        gain = kept * (math.log(kept / (kept + strays)) - purity)
                        if gain > best_gain:
                            best_gain, best = gain, 2 * slot + negated
                    kept, strays = inside - kept, outside - strays
        if best < 0:
            return -1
        literals[count], count = best, count + 1
        for word in range(words):
            left[word] &= values[best >> 1, word] ^ -(best & 1)
    index = 0
    while index < count:
        strays = 0
        for word in range(words):
            points = never[word]
            for other in range(count):
                points &= values[literals[other] >> 1, word] ^ -(literals[other] & 1) | -np.int64(other == index)
            strays |= points
        if strays:
            index += 1
        else:
            literals[index], count = literals[count - 1], count - 1
    return count
