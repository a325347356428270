"""Gathering a learner's outputs, as they arrive, into the parts of a result."""

from collections import Counter

from nporacle.api.result import OutputResult
from nporacle.circuits import Circuit
from nporacle.learners.base import Learned, Status
from nporacle.teachers.counted import Examiner

__all__ = ["Run"]


class Run:
    """What has been learned so far."""

    def __init__(self) -> None:
        self.input_names: list[str] = []
        self.output_names: list[str] = []
        self.outputs: tuple[int, ...] = ()
        self.learned: dict[int, Learned] = {}
        self.examiner: Examiner | None = None
        self.bias: list[float] | None = None
        self.closing_note: str | None = None

    def assemble(self, name: str) -> tuple[Circuit, list[OutputResult]]:
        circuit, entries = Circuit(self.input_names, name), []
        signals: dict[int, int] = {}
        for learned in self._distinct():
            if learned.circuit is not None:
                copies = zip(learned.outputs, circuit.include(learned.circuit, circuit.inputs), strict=True)
                signals |= {output: signal for output, signal in copies if self.learned[output] is learned}
        for output in self.outputs:
            learned = self.learned.get(output, Learned((output,), Status.BUDGET))
            entries.append(
                OutputResult(self.output_names[output], learned.status, learned.approximation, learned.details)
            )
            if output in signals:
                circuit.add_output(signals[output], self.output_names[output])
        return circuit, entries

    def bounds(self) -> Counter[str]:
        total = Counter[str]()
        for learned in self._distinct():
            total.update(learned.bounds)
        return total

    def notes(self) -> list[str]:
        notes = [note for learned in self._distinct() for note in learned.notes]
        notes += self.examiner.notes if self.examiner else ()
        return list(dict.fromkeys([*notes, self.closing_note] if self.closing_note else notes))

    def _distinct(self) -> list[Learned]:
        """In the order of the outputs, since the order in which workers finish must not show."""
        return list({id(self.learned[output]): self.learned[output] for output in sorted(self.learned)}.values())
