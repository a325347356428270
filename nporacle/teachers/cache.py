"""Remembering answers. It wraps the counted teacher, so a repeated question is neither asked nor counted."""

from collections.abc import Sequence

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.teachers.interface import Accepted, Example, Teacher

__all__ = ["CachedTeacher"]


class CachedTeacher:
    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self.inputs, self.outputs, self.is_exact = teacher.inputs, teacher.outputs, teacher.is_exact
        self._answers: dict[bytes, bytes] = {}

    def membership(self, points: Bits) -> Bits:
        keys = _keys(points)
        new = {key: row for row, key in enumerate(keys) if key not in self._answers}
        if new:
            self._answers.update(zip(new, _keys(self._teacher.membership(points[list(new.values())])), strict=True))
        packed = np.frombuffer(b"".join(map(self._answers.__getitem__, keys)), np.uint8)
        rows = packed.reshape(len(points), self.outputs // 8 + 1)
        return np.unpackbits(rows, axis=1, count=self.outputs).view(np.bool_)

    def equivalence(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._teacher.equivalence(hypothesis, outputs)

    def examples(self, count: int) -> tuple[Bits, Bits]:
        return self._teacher.examples(count)

    def check(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._teacher.check(hypothesis, outputs)


def _keys(rows: Bits) -> list[bytes]:
    packed = np.zeros((len(rows), rows.shape[1] // 8 + 1), np.uint8)
    packed[:, : (rows.shape[1] + 7) // 8] = np.packbits(rows, axis=1)
    return packed.view(f"V{packed.shape[1]}").ravel().tolist()
