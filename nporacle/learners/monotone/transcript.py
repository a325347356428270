"""The membership answers of a whole run. Each answers for every output, so they serve all."""

from collections.abc import Callable, Sequence

import numpy as np

from nporacle.circuits import Bits, Circuit, Words
from nporacle.circuits.simulation import pack
from nporacle.learners.base import Context
from nporacle.teachers.interface import Accepted, Example

__all__ = ["Transcript"]

_ROWS_PER_PAGE = 1 << 14


class Transcript:
    def __init__(self, context: Context) -> None:
        self._teacher, self.ledger = context.teacher, context.ledger
        self.inputs = context.teacher.inputs
        self._pages: list[Words] = []  # the inputs' words, then the outputs'
        self._loose: list[Bits] = []
        self._loose_rows = 0

    def ask(self, points: Bits, output: int) -> Bits:
        if not len(points):
            return np.zeros(0, np.bool_)
        answers = self._teacher.membership(points)
        self._loose.append(np.concatenate([points, answers], axis=1))
        self._loose_rows += len(points)
        if self._loose_rows >= _ROWS_PER_PAGE:
            self._pages.append(self._loose_page())
            self._loose, self._loose_rows = [], 0
        return answers[:, output]

    def mistake(self, hypothesis: Circuit, output: int, truth: bool | None = None) -> Example | None:
        """An answer that the hypothesis gets wrong; if `truth` is given, only one with that value."""
        for page in [self._loose_page(), *self._pages] if self._loose else self._pages:
            self.ledger.check_deadline()
            values = page[self.inputs + output]
            wrong = hypothesis.simulate_words(page[: self.inputs])[0] ^ values
            if truth is not None:
                wrong &= values if truth else ~values
            if wrong.any():
                column = np.flatnonzero(wrong)[0]
                word = int(wrong[column])
                row = page[:, column] & np.uint64(word & -word) != 0
                return Example(row[: self.inputs], row[[self.inputs + output]])
        return None

    def examiner(self, output: int) -> Callable[[Circuit], Example | Accepted]:
        """Equivalence queries, spared where an answer in hand is a counterexample. Fruitless searches grow rarer."""
        outputs: Sequence[int] = (output,)
        pause = wait = 0

        def examine(hypothesis: Circuit) -> Example | Accepted:
            nonlocal pause, wait
            if not wait:
                if (known := self.mistake(hypothesis, output)) is not None:
                    pause = 0
                    return known
                wait = pause = 2 * pause + 1
            wait -= 1
            answer = self._teacher.equivalence(hypothesis, outputs)
            if isinstance(answer, Accepted) and answer.approximation is not None:
                return self.mistake(hypothesis, output) or answer
            return answer

        return examine

    def _loose_page(self) -> Words:
        rows = np.concatenate(self._loose)
        self._loose = [rows]
        # The last word is filled with true answers, where packing would put zeros.
        return pack(np.concatenate([rows, np.tile(rows[0], (-len(rows) % 64, 1))]))
