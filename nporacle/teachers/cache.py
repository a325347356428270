"""Remembering answers. It wraps the counted teacher, so a repeated question is neither asked nor counted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.bits import word_rows
from nporacle.runtime.kernels import kernel
from nporacle.teachers.interface import Accepted, Example, Teacher

__all__ = ["CachedTeacher"]

_Integers = NDArray[np.int64]

_FIRST_CAPACITY = 1 << 12
# A memory this large is emptied when it fills. It holds a million answers or more.
_MOST_BYTES = 1 << 27


class CachedTeacher:
    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self.inputs, self.outputs, self.is_exact = teacher.inputs, teacher.outputs, teacher.is_exact
        self.distribution, self.noise = teacher.distribution, teacher.noise
        self._keys = np.empty((0, self.inputs // 64 + 1), np.int64)
        self._answers = np.empty((0, (self.outputs + 7) // 8), np.uint8)
        self._count = 0
        self._resize(_FIRST_CAPACITY)

    def membership(self, points: Bits) -> Bits:
        if self._count + len(points) > len(self._keys):
            self._make_room(len(points))
        entries, new_rows = self._enter(word_rows(points, "big").view(np.int64), self._count)
        if len(new_rows):
            try:
                answers = self._teacher.membership(points if len(new_rows) == len(points) else points[new_rows])
            except BaseException:
                self._slots[self._slots > self._count] = 0
                raise
            self._answers[self._count : self._count + len(new_rows)] = np.packbits(answers, axis=1)
            self._count += len(new_rows)
            if len(new_rows) == len(points):
                return answers
        return np.unpackbits(self._answers.take(entries, axis=0), axis=1, count=self.outputs).view(np.bool_)

    def equivalence(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._teacher.equivalence(hypothesis, outputs)

    def examples(self, count: int) -> tuple[Bits, Bits]:
        return self._teacher.examples(count)

    def tests(self, count: int) -> tuple[Bits, Bits]:
        return self._teacher.tests(count)

    def check(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._teacher.check(hypothesis, outputs)

    def _enter(self, keys: _Integers, count: int) -> tuple[_Integers, _Integers]:
        """The entry of each key, and the rows that needed a new one."""
        entries, new_rows = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        return entries, new_rows[: _enter(self._slots, self._keys, count, keys, entries, new_rows)]

    def _make_room(self, rows: int) -> None:
        if 2 * (self._keys.nbytes + self._answers.nbytes + self._slots.nbytes) > _MOST_BYTES:
            self._count = 0
        self._resize(max(len(self._keys), 1 << (self._count + rows - 1).bit_length()))

    def _resize(self, capacity: int) -> None:
        keys, answers = self._keys[: self._count], self._answers[: self._count]
        self._keys = np.empty((capacity, keys.shape[1]), np.int64)
        self._answers = np.empty((capacity, answers.shape[1]), np.uint8)
        self._answers[: self._count] = answers
        self._slots = np.zeros(2 * capacity, np.int32)  # an entry's number plus one
        if self._count:
            self._enter(keys, 0)


@kernel
def _enter(
    slots: NDArray[np.int32], stored: _Integers, count: int, keys: _Integers, entries: _Integers, new_rows: _Integers
) -> int:
    added, words = 0, keys.shape[1]
    for row in range(len(keys)):
        mixed = 0
        for word in range(words):
            mixed = (mixed ^ keys[row, word]) * 0x2545F4914F6CDD1D
            mixed = (mixed ^ mixed >> 32) * 0x2545F4914F6CDD1D
        # Reading every first slot now, with nothing waiting on it, lets those reads overlap.
        entries[row] = mixed >> 32 & len(slots) - 1
        new_rows[row] = slots[entries[row]]
    for row in range(len(keys)):
        slot, word = entries[row], 0
        while slots[slot] and word < words:
            if stored[slots[slot] - 1, word] == keys[row, word]:
                word += 1
            else:
                slot, word = slot + 1 & len(slots) - 1, 0
        if not slots[slot]:
            for word in range(words):
                stored[count + added, word] = keys[row, word]
            new_rows[added] = row
            added += 1
            slots[slot] = count + added
        entries[row] = slots[slot] - 1
    return added
