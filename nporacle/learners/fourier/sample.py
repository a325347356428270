"""Labelled random points that all the outputs learn from."""

from nporacle.circuits import Bits, random_points
from nporacle.circuits.answers import AnswerTable
from nporacle.learners.base import Context

__all__ = ["Sample"]

_MOST_BITS = 1 << 28
_BITS_AT_ONCE = 1 << 21


class Sample:
    """Grows as it is read, up to `most` points."""

    def __init__(self, context: Context, *, by_membership: bool = False) -> None:
        """`by_membership` asks about uniform points of the learner's own, in place of drawing examples."""
        self._context, self._by_membership = context, by_membership
        self._table = AnswerTable(context.teacher.inputs, context.teacher.outputs)
        self._width = max(context.teacher.inputs + context.teacher.outputs, 32)
        self.most = _MOST_BITS // self._width

    def first(self, count: int, output: int) -> tuple[Bits, Bits]:
        """So many points, at most `most`, and one output's labels."""
        while count > self._table.size:
            self._table.append(*self._draw(min(_BITS_AT_ONCE // self._width + 1, count - self._table.size)))
        return self._table.points(slice(count)), self._table.column(output, slice(count))

    def _draw(self, count: int) -> tuple[Bits, Bits]:
        teacher = self._context.teacher
        if not self._by_membership:
            return teacher.examples(count)
        points = random_points(self._context.rng, count, teacher.inputs)
        return points, teacher.membership(points)
