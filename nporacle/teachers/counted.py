"""The teacher that learners are given: a target and two examiners behind the ledger."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.ledger import Ledger, QueryKind
from nporacle.spectra.product import Product
from nporacle.targets.target import Target
from nporacle.teachers.interface import Accepted, Example

__all__ = ["CountedTeacher", "Examiner"]

# A large batch is split, so that the deadline is seen in time.
_ROWS_PER_CALL = 1 << 16


class Examiner(ABC):
    """One way to look for a counterexample."""

    is_exact = True
    """Whether it proves what it accepts."""
    notes: Sequence[str] = ()
    """What the user must be told at the end of the run."""

    @abstractmethod
    def examine(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        """A point where the hypothesis is wrong, with the true values of those outputs."""


class CountedTeacher:
    noise = 0.0

    def __init__(
        self,
        target: Target,
        examiner: Examiner,
        checker: Examiner,
        ledger: Ledger,
        rng: np.random.Generator,
        distribution: Product | None = None,
    ) -> None:
        self._target, self._examiner, self._checker, self._ledger, self._rng = target, examiner, checker, ledger, rng
        self.inputs, self.outputs = len(target.input_names), len(target.output_names)
        self.is_exact = examiner.is_exact
        self.distribution = distribution or Product(self.inputs)

    def membership(self, points: Bits) -> Bits:
        return self._answer("membership", points)

    def equivalence(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        self._ledger.charge("equivalence")
        return self._examiner.examine(hypothesis, outputs)

    def examples(self, count: int) -> tuple[Bits, Bits]:
        points = self.distribution.draw(self._rng, count)
        return points, self._answer("example", points)

    def tests(self, count: int) -> tuple[Bits, Bits]:
        points = self.distribution.draw(self._rng, count)
        return points, self._answer("check", points)

    def check(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        return self._checker.examine(hypothesis, outputs)

    def _answer(self, kind: QueryKind, points: Bits) -> Bits:
        answers = np.empty((len(points), self.outputs), np.bool_)
        for start in range(0, len(points), _ROWS_PER_CALL):
            part = slice(start, start + _ROWS_PER_CALL)
            self._ledger.charge(kind, len(points[part]))
            answers[part] = self._target.evaluate(points[part])
        return answers
