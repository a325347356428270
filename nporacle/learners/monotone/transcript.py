"""The membership answers of a whole run. Each answers for every output, so they serve all."""

from collections.abc import Callable

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.answers import AnswerTable
from nporacle.learners.base import Context
from nporacle.teachers.interface import Accepted, Example

__all__ = ["Transcript"]


class Transcript:
    """Asks membership queries, and keeps the answers as free tests."""

    def __init__(self, context: Context) -> None:
        self._teacher, self.ledger = context.teacher, context.ledger
        self.inputs = context.teacher.inputs
        self._table = AnswerTable(self.inputs, context.teacher.outputs)

    def ask(self, points: Bits, output: int) -> Bits:
        """One output's values."""
        return self._table.look_up(points, self._teacher.membership)[:, output]

    def mistake(self, hypothesis: Circuit, output: int, truth: bool | None = None) -> Example | None:
        """An answer that the hypothesis gets wrong; if `truth` is given, only one with that value."""
        for page in self._table.pages():
            self.ledger.check_deadline()
            points, values = self._table.points(page), self._table.column(output, page)
            wrong = hypothesis.simulate(points)[:, 0] != values
            for row in np.flatnonzero(wrong if truth is None else wrong & (values == truth)):
                return Example(points[row], values[[row]])
        return None

    def examiner(self, output: int) -> Callable[[Circuit], Example | Accepted]:
        """Equivalence queries, spared where an answer in hand is a counterexample. Fruitless searches grow rarer."""
        pause = wait = 0

        def examine(hypothesis: Circuit) -> Example | Accepted:
            nonlocal pause, wait
            if not wait:
                if (known := self.mistake(hypothesis, output)) is not None:
                    pause = 0
                    return known
                wait = pause = 2 * pause + 1
            wait -= 1
            answer = self._teacher.equivalence(hypothesis, (output,))
            if isinstance(answer, Accepted) and answer.approximation is not None:
                return self.mistake(hypothesis, output) or answer
            return answer

        return examine
