"""A compact table of a target's answers."""

import numba
import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, bit_string
from nporacle.errors import TargetError

__all__ = ["AnswerTable", "Contradiction", "Packed", "packed_width"]

Packed = NDArray[np.uint8]
"""Rows of bits, as `numpy.packbits` gives them."""


def packed_width(bits: int) -> int:
    return (bits + 7) // 8


class Contradiction(TargetError):
    """One input got two answers."""


class AnswerTable:
    """Answers in order of arrival, each input once. A row is the packed input followed by the packed answer."""

    def __init__(self, inputs: int, outputs: int) -> None:
        self.inputs, self.outputs, self.size = inputs, outputs, 0
        self._key = packed_width(inputs)
        self.width = self._key + packed_width(outputs)
        self._rows = np.empty((0, self.width), np.uint8)
        self._slots = np.full(1, -1, np.int32)

    @staticmethod
    def pack(points: Bits, answers: Bits) -> Packed:
        return np.concatenate([np.packbits(points, axis=1), np.packbits(answers, axis=1)], axis=1)

    def find(self, points: Bits) -> NDArray[np.int32]:
        """Each point's place in the table, or -1."""
        keys = np.ascontiguousarray(np.packbits(points, axis=1))
        return _place(self._slots, self._rows, self.size, keys, self._key, False)[0]

    def answers(self, places: NDArray[np.int32]) -> Bits:
        return self._answers(self._rows[places])

    def add(self, rows: Packed, *, keep: bool = True) -> None:
        """Raises `Contradiction` if an input has another answer. Unless `keep`, the rows are only compared."""
        if keep and self.size + len(rows) > len(self._rows):
            self._grow(self.size + len(rows))
        places, self.size = _place(self._slots, self._rows, self.size, np.ascontiguousarray(rows), self._key, keep)
        differs = (self._rows[places] != rows).any(axis=1) & (places >= 0)
        if differs.any():
            row = differs.argmax()
            point = np.unpackbits(rows[row], count=self.inputs).view(np.bool_)
            before, now = map(bit_string, self._answers(np.stack([self._rows[places[row]], rows[row]])))
            raise Contradiction(
                f"the target contradicts itself: on input {bit_string(point)} it answered {before}, and later {now}"
            )

    def _answers(self, rows: Packed) -> Bits:
        return np.unpackbits(rows[:, self._key :], axis=1, count=self.outputs).view(np.bool_)

    def _grow(self, needed: int) -> None:
        old, capacity = self._rows[: self.size], 1 << needed.bit_length()
        self._rows, self._slots = np.zeros((capacity, self.width), np.uint8), np.full(2 * capacity, -1, np.int32)
        _place(self._slots, self._rows, 0, old, self._key, True)


@numba.njit(cache=True)
def _place(
    slots: NDArray[np.int32], table: Packed, size: int, rows: Packed, key: int, keep: bool
) -> tuple[NDArray[np.int32], int]:
    """Open addressing on the first `key` bytes of each row. Returns the rows' places and the table's new size."""
    places = np.empty(len(rows), np.int32)
    mask = len(slots) - 1
    for row in range(len(rows)):
        mixed = np.uint64(1)
        for byte in range(key):
            mixed = (mixed ^ np.uint64(rows[row, byte])) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        slot = np.int64(mixed >> np.uint64(32)) & mask
        while slots[slot] >= 0:
            same = 0
            while same < key and table[slots[slot], same] == rows[row, same]:
                same += 1
            if same == key:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0 and keep:
            for byte in range(rows.shape[1]):
                table[size, byte] = rows[row, byte]
            slots[slot] = size
            size += 1
        places[row] = slots[slot]
    return places, size
