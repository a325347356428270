"""The one way to a target's answers: counted, and watched for a device with state."""

from collections.abc import Callable

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.answers import AnswerTable
from nporacle.ledger import Ledger, QueryKind
from nporacle.targets.target import Target

__all__ = ["CountedTarget"]

# A large batch is split, so that the deadline is seen in time and memory stays small.
_ROWS_PER_CALL, _BITS_PER_CALL = 1 << 16, 1 << 25
# Later answers are compared with those remembered, but not remembered themselves.
_REMEMBERED_BYTES = 1 << 26
# Inputs that are asked again each time that the answers have grown fourfold, so that a device with state ends early.
_PASSING_AUDIT = 8


class CountedTarget:
    """Charges each input to the ledger. `vet` sees the care set of a partial target's answers, and may refuse it."""

    def __init__(self, target: Target, ledger: Ledger, vet: Callable[[Bits], None] = lambda care: None) -> None:
        self.target, self.ledger, self._vet = target, ledger, vet
        self.inputs, self.outputs = len(target.input_names), len(target.output_names)
        self.reserved = 0
        """Checks that the random tests still need. Under a limit, other checks leave them these."""
        self._seen, self._rng = AnswerTable(self.inputs, self.outputs), np.random.default_rng(0)
        self._passing_audit_at, self._audited = 4 * _PASSING_AUDIT, 0
        if target.opening_answer is not None:
            self._seen.add(np.zeros((1, self.inputs), np.bool_), target.opening_answer)

    @property
    def spare_checks(self) -> float:
        """How many more checks may go to other purposes than the random tests."""
        return max(self.ledger.remaining("check") - self.reserved, 0)

    def ask(self, kind: QueryKind, points: Bits, *, fresh: bool = True) -> Bits:
        """Every output's values. Unless `fresh`, a journal may give them."""
        answers = np.empty((len(points), self.outputs), np.bool_)
        step = min(_ROWS_PER_CALL, _BITS_PER_CALL // (self.inputs + self.outputs) + 1)
        for part in (slice(start, start + step) for start in range(0, len(points), step)):
            self.ledger.charge(kind, len(points[part]))
            answers[part] = (self.target.evaluate if fresh else self.target.recall)(points[part])
            if self.target.is_partial:
                self._vet(self.target.care(points[part]))
            if not self.target.is_pure:
                self._seen.add(points[part], answers[part], keep=self._seen.nbytes < _REMEMBERED_BYTES)
        if self._seen.size >= self._passing_audit_at:
            self._passing_audit_at = 4 * self._seen.size
            self._ask_again(_PASSING_AUDIT)
        return answers

    def audit(self, count: int) -> None:
        """Before a verdict: ask some inputs again in another order, unless few have been answered since."""
        if self._seen.size > 2 * self._audited:
            self._audited = self._seen.size
            self._ask_again(count)

    def _ask_again(self, count: int) -> None:
        count = int(min(count, self.spare_checks))
        self.ask("check", self._seen.points(self._rng.integers(self._seen.size, size=count)))
