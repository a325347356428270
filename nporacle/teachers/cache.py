"""Remembering answers. It wraps the counted teacher, so a repeated question is neither asked nor counted."""

from typing import Any

from nporacle.circuits import Bits
from nporacle.circuits.answers import AnswerTable
from nporacle.teachers.counted import CountedTeacher
from nporacle.teachers.noise import NoisyTeacher

__all__ = ["CachedTeacher"]

# A memory this large is emptied. It holds a million answers or more.
_MOST_BYTES = 1 << 27


class CachedTeacher:
    """A teacher that is asked each membership query once."""

    def __init__(self, teacher: CountedTeacher | NoisyTeacher) -> None:
        self._teacher, self._table = teacher, AnswerTable(teacher.inputs, teacher.outputs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._teacher, name)

    def membership(self, points: Bits) -> Bits:
        if self._table.nbytes > _MOST_BYTES:
            self._table = AnswerTable(self._table.inputs, self._table.outputs)
        return self._table.look_up(points, self._teacher.membership)

    def care(self, points: Bits) -> Bits:
        self.membership(points)
        return self._teacher.care(points, were_asked=True)
