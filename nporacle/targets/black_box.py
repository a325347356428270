"""What functions and programs have in common: answers that come in pieces, and that may not be trusted."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.answers import AnswerTable
from nporacle.ledger import Ledger
from nporacle.targets.target import Target

__all__ = ["MAX_INPUTS", "BlackBox"]

MAX_INPUTS = 100_000
# Later answers are compared with those remembered, but not remembered themselves.
_REMEMBERED_BYTES = 1 << 26


class BlackBox(Target):
    """A subclass gives `stream`. With no `outputs` named, the first answer shows how many there are."""

    def __init__(self, inputs: int | Sequence[str], outputs: Sequence[str] = ()) -> None:
        self.input_names = list(inputs) if isinstance(inputs, Sequence) else [f"x{index}" for index in range(inputs)]
        self.output_names, self.has_names = list(outputs), bool(outputs)
        self._ledger = Ledger()
        self._seen: AnswerTable | None = None

    def open(self, ledger: Ledger) -> None:
        self.open_through(ledger, self.evaluate)

    def open_through(self, ledger: Ledger, ask: Callable[[Bits], Bits]) -> None:
        """As `open`, with `ask` to answer the one query that opening may need."""
        self._ledger, self._seen = ledger, None
        if not self.has_names:
            ledger.charge("check")
            answer = ask(np.zeros((1, len(self.input_names)), np.bool_))
            self.output_names = [f"y{position}" for position in range(answer.shape[1])]

    @abstractmethod
    def stream(self, points: Bits) -> Iterator[Bits]: ...

    def evaluate(self, points: Bits) -> Bits:
        if not len(points):
            return np.zeros((0, len(self.output_names)), np.bool_)
        answers = np.concatenate(list(self.stream(points)))
        seen = self._seen = self._seen or AnswerTable(points.shape[1], answers.shape[1])
        has_room = seen.nbytes < _REMEMBERED_BYTES
        seen.add(points, answers, keep=has_room)
        return answers
