"""Remembering answers. It wraps the counted teacher, so a repeated question is neither asked nor counted."""

from collections.abc import Sequence

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.answers import AnswerTable
from nporacle.teachers.interface import Accepted, Example, Teacher

__all__ = ["CachedTeacher"]

# A memory this large is emptied. It holds a million answers or more.
_MOST_BYTES = 1 << 27


class CachedTeacher:
    """A teacher that is asked each membership query once."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self.inputs, self.outputs, self.is_exact = teacher.inputs, teacher.outputs, teacher.is_exact
        self.distribution, self.noise = teacher.distribution, teacher.noise
        self._table = AnswerTable(self.inputs, self.outputs)

    def membership(self, points: Bits) -> Bits:
        if self._table.nbytes > _MOST_BYTES:
            self._table = AnswerTable(self.inputs, self.outputs)
        return self._table.look_up(points, self._teacher.membership)

    def equivalence(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._teacher.equivalence(hypothesis, outputs)

    def examples(self, count: int) -> tuple[Bits, Bits]:
        return self._teacher.examples(count)

    def tests(self, count: int) -> tuple[Bits, Bits]:
        return self._teacher.tests(count)

    def check(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._teacher.check(hypothesis, outputs)
