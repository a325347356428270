"""What the outputs of one target share: labelled points, and the diagrams learned so far."""

import copy
from typing import Self

import numpy as np

from nporacle.circuits import Bits, Circuit, random_points
from nporacle.diagrams import Diagram
from nporacle.learners.base import Context
from nporacle.teachers.interface import Accepted

__all__ = ["Evidence"]

_FIRST_POINTS = 16


class Evidence:
    """One membership query answers every output, so a counterexample for one is a free test for all."""

    def __init__(self, context: Context) -> None:
        self._teacher = context.teacher
        self.points = random_points(context.rng, _FIRST_POINTS, context.teacher.inputs)
        self.labels = context.teacher.membership(self.points)
        self.diagrams: list[Diagram] = []

    def copy(self) -> Self:
        """What is added to the copy stays there."""
        return copy.copy(self)

    def add(self, points: Bits, labels: Bits) -> None:
        self.points, self.labels = np.vstack([self.points, points]), np.vstack([self.labels, labels])

    def challenge(self, hypothesis: Circuit, output: int) -> Bits | Accepted:
        """Ask an equivalence query, and keep its counterexample."""
        answer = self._teacher.equivalence(hypothesis, (output,))
        if isinstance(answer, Accepted):
            return answer
        self.add(answer.point[None], self._teacher.membership(answer.point[None]))
        return answer.point

    def relative(self, variables: list[int]) -> Diagram | None:
        """The learned diagram that reads most of these variables; of several, the latest."""
        wanted = set(variables)
        best = max(reversed(self.diagrams), key=lambda diagram: len(wanted.intersection(diagram.order)), default=None)
        return best if best is not None and 2 * len(wanted.intersection(best.order)) >= len(wanted) else None
