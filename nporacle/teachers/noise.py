"""Label noise. It wraps the counted teacher, so the target, and with it a journal, only ever sees true answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.bits import pack_rows
from nporacle.errors import UsageError
from nporacle.teachers.interface import Accepted, Example, Teacher

__all__ = ["NoisyTeacher"]


class NoisyTeacher:
    """Flips each output's label with probability `noise`.

    Examples and tests are flipped afresh each time. A membership query is flipped by a keyed hash of its input, so
    that asking again gains nothing.
    """

    is_exact = False

    def __init__(self, teacher: Teacher, noise: float, rng: np.random.Generator) -> None:
        self._teacher, self._rng, self.noise = teacher, rng, noise
        self._keys = rng.integers(1 << 64, size=teacher.outputs + 1, dtype=np.uint64)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._teacher, name)

    def membership(self, points: Bits) -> Bits:
        hashes = np.full(len(points), self._keys[0])
        for words in pack_rows(points).T:
            hashes = _mix(hashes ^ words)
        flips = _mix(hashes[:, None] ^ self._keys[1:]) < np.uint64(self.noise * 2.0**64)
        return self._teacher.membership(points) ^ flips

    def examples(self, count: int) -> tuple[Bits, Bits]:
        return self._flip(*self._teacher.examples(count))

    def tests(self, count: int) -> tuple[Bits, Bits]:
        return self._flip(*self._teacher.tests(count))

    def equivalence(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        raise UsageError("a noisy teacher cannot tell whether a hypothesis is right")

    check = equivalence

    def _flip(self, points: Bits, labels: Bits) -> tuple[Bits, Bits]:
        return points, labels ^ (self._rng.random(labels.shape) < self.noise)


def _mix(words: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64: every bit of a word sways every bit of the result."""
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> np.uint64(31)
