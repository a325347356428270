"""Labelled random points that all the outputs learn from."""

import numpy as np

from nporacle.circuits import Bits, random_points
from nporacle.learners.base import Context

__all__ = ["Sample"]

_MOST_BITS = 1 << 28
_BITS_AT_ONCE = 1 << 21


class Sample:
    def __init__(self, context: Context, *, by_membership: bool = False) -> None:
        """`by_membership` asks about uniform points of the learner's own, in place of drawing examples."""
        self._context, self._by_membership = context, by_membership
        self._points = np.zeros((0, context.teacher.inputs), np.bool_)
        self._labels = np.zeros((0, context.teacher.outputs), np.bool_)
        self._width = max(context.teacher.inputs + context.teacher.outputs, 32)
        self.most = _MOST_BITS // self._width

    def first(self, count: int, output: int) -> tuple[Bits, Bits]:
        """So many points, at most `most`, and one output's labels."""
        if count > len(self._points):
            step = _BITS_AT_ONCE // self._width + 1
            parts = [self._draw(min(step, count - start)) for start in range(len(self._points), count, step)]
            self._points = np.vstack([self._points, *(points for points, _ in parts)])
            self._labels = np.vstack([self._labels, *(labels for _, labels in parts)])
        return self._points[:count], self._labels[:count, output]

    def _draw(self, count: int) -> tuple[Bits, Bits]:
        teacher = self._context.teacher
        if not self._by_membership:
            return teacher.examples(count)
        points = random_points(self._context.rng, count, teacher.inputs)
        return points, teacher.membership(points)
