"""Making one small circuit of the outputs learned so far."""

from collections.abc import Iterator
from dataclasses import replace

from nporacle.circuits import Circuit
from nporacle.diagrams import Diagram
from nporacle.learners.base import Context, Learned

__all__ = ["Finisher"]


class Finisher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._learned: dict[int, tuple[Learned, Diagram]] = {}
        self._finished = 0

    def add(self, learned: Learned, diagram: Diagram | None) -> None:
        """An output with no diagram keeps its circuit."""
        if diagram is not None:
            self._learned[learned.outputs[0]] = learned, diagram

    def finish(self) -> Iterator[Learned]:
        """The same outputs again, if there are new ones, with circuits that share their logic."""
        if self._finished == len(self._learned):
            return
        self._finished = len(self._learned)
        entries = [self._learned[output] for output in sorted(self._learned)]
        circuit = Circuit(self._context.teacher.inputs)
        circuit.add_outputs(diagram.build(circuit, circuit.inputs)[0] for _, diagram in entries)
        for position, (learned, _) in enumerate(entries):
            yield replace(learned, circuit=circuit.cone([position]))
