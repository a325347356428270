"""The table of a target's answers, on which every cache, journal and transcript is built."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits.bits import Bits, bit_string, pack_rows, unpack_rows
from nporacle.circuits.circuit import Circuit
from nporacle.errors import Contradiction
from nporacle.runtime.kernels import kernel

__all__ = ["AnswerTable"]

_Integers = NDArray[np.int64]
_Places = _Integers | slice
_ALL = slice(None)
# Bits that are unpacked at a time.
_PAGE = 1 << 22


class AnswerTable:
    """Inputs with their answers, in order of arrival. A row's number is its place.

    >>> table, points = AnswerTable(2, 1), np.array([[0, 1], [1, 1]], np.bool_)
    >>> table.add(points[:1], points[:1, :1])
    >>> table.find(points).tolist(), table.answers().tolist()
    ([0, -1], [[False]])
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        self.inputs, self.outputs, self.size = inputs, outputs, 0
        self._keys = np.empty((0, inputs // 64 + 1), np.int64)
        self._answers = np.empty((0, outputs // 64 + 1), np.uint64)
        self._slots = np.zeros(1, np.int32)  # a place plus one

    @property
    def nbytes(self) -> int:
        """The memory in use, spare room aside."""
        return 8 * self.size * (self._keys.shape[1] + self._answers.shape[1] + 1)

    def points(self, places: _Places = _ALL) -> Bits:
        """The inputs at these places."""
        return unpack_rows(self._keys[: self.size][places].view(np.uint64), self.inputs)

    def answers(self, places: _Places = _ALL) -> Bits:
        """Every output's value at these places."""
        return unpack_rows(self._answers[: self.size][places], self.outputs)

    def column(self, output: int, places: _Places = _ALL) -> Bits:
        """One output's value at these places."""
        return self._answers[: self.size, output >> 6][places] & np.uint64(1 << (output & 63)) != 0

    def pages(self) -> Iterator[slice]:
        """All the places, a few megabytes at a time, the latest first."""
        step = _PAGE // (self.inputs + self.outputs) + 1
        return (slice(max(stop - step, 0), stop) for stop in range(self.size, 0, -step))

    def mistakes(self, hypothesis: Circuit, outputs: Sequence[int]) -> Iterator[int]:
        """The places at which the hypothesis is wrong."""
        for page in self.pages():
            wrong = hypothesis.simulate(self.points(page)) != self.answers(page)[:, list(outputs)]
            yield from (page.start + np.flatnonzero(wrong.any(axis=1))).tolist()

    def find(self, points: Bits) -> _Integers:
        """Each point's place, or -1."""
        return self._place(pack_rows(points), keep=False)[0]

    def add(self, points: Bits, answers: Bits, *, keep: bool = True) -> None:
        """Raises `Contradiction` if an input has another answer. Unless `keep`, the rows are only compared."""
        packed, (places, new_rows) = pack_rows(answers), self._place(pack_rows(points), keep)
        self._store(packed[new_rows])
        known = np.flatnonzero(places >= 0)
        for row in known[(self._answers[places[known]] != packed[known]).any(axis=1)]:
            raise Contradiction(*map(bit_string, (points[row], self.answers(places[[row]])[0], answers[row])))

    def append(self, points: Bits, answers: Bits) -> None:
        """Keep every row, as a random sample must, repeats too. `find` may miss these."""
        self._reserve(len(points))
        self._keys[self.size : self.size + len(points)] = pack_rows(points).view(np.int64)
        self._store(pack_rows(answers))

    def look_up(self, points: Bits, ask: Callable[[Bits], Bits]) -> Bits:
        """The answers, with one call of `ask` for the distinct points that have none yet."""
        places, new_rows = self._place(pack_rows(points), keep=True)
        if len(new_rows):
            try:
                answers = ask(points if len(new_rows) == len(points) else points[new_rows])
            except BaseException:
                self._slots[self._slots > self.size] = 0
                raise
            self._store(pack_rows(answers))
            if len(new_rows) == len(points):
                return answers
        return unpack_rows(self._answers.take(places, axis=0), self.outputs)

    def _store(self, answers: NDArray[np.uint64]) -> None:
        self._answers[self.size : self.size + len(answers)] = answers
        self.size += len(answers)

    def _place(self, keys: NDArray[np.uint64], keep: bool) -> tuple[_Integers, _Integers]:
        """The place of each key, and the rows that took a new one."""
        self._reserve(len(keys) * keep)
        places, new_rows = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        added = _place(self._slots, self._keys, self.size, keys.view(np.int64), keep, places, new_rows)
        return places, new_rows[:added]

    def _reserve(self, rows: int) -> None:
        if self.size + rows > len(self._keys):
            capacity, keys, answers = 1 << (self.size + rows - 1).bit_length(), self._keys, self._answers
            self._keys = np.empty((capacity, keys.shape[1]), np.int64)
            self._answers = np.empty((capacity, answers.shape[1]), np.uint64)
            self._slots, spare = np.zeros(2 * capacity, np.int32), np.empty((2, self.size), np.int64)
            _place(self._slots, self._keys, 0, keys[: self.size], True, spare[0], spare[1])
            self._keys[: self.size], self._answers[: self.size] = keys[: self.size], answers[: self.size]


@kernel
def _place(
    slots: NDArray[np.int32],
    stored: _Integers,
    size: int,
    keys: _Integers,
    keep: bool,
    places: _Integers,
    new: _Integers,
) -> int:
    """Open addressing. Returns how many keys were added."""
    added, words = 0, keys.shape[1]
    for row in range(len(keys)):
        mixed = 0
        for word in range(words):
            mixed = (mixed ^ keys[row, word]) * 0x2545F4914F6CDD1D
            mixed = (mixed ^ mixed >> 32) * 0x2545F4914F6CDD1D
        # Reading every first slot now, with nothing waiting on it, lets those reads overlap.
        places[row] = mixed >> 32 & len(slots) - 1
        new[row] = slots[places[row]]
    for row in range(len(keys)):
        slot, word = places[row], 0
        while slots[slot] and word < words:
            if stored[slots[slot] - 1, word] == keys[row, word]:
                word += 1
            else:
                slot, word = slot + 1 & len(slots) - 1, 0
        if keep and not slots[slot]:
            for word in range(words):
                stored[size + added, word] = keys[row, word]
            new[added] = row
            added += 1
            slots[slot] = size + added
        places[row] = slots[slot] - 1
    return added
