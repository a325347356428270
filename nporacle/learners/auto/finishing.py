"""Making one small circuit of the outputs learned so far."""

from collections.abc import Iterator
from dataclasses import replace

from nporacle.diagrams import Diagram
from nporacle.learners.base import Context, Learned, Progress
from nporacle.synthesis import Function, synthesise

__all__ = ["Finisher"]

# A larger output keeps its circuit: simplifying would take minutes, and gain little.
_MOST_DECISIONS = 20_000


class Finisher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._learned: dict[int, tuple[Learned, Function]] = {}
        self._finished = 0

    def add(self, learned: Learned, diagram: Diagram) -> None:
        if diagram.decisions <= _MOST_DECISIONS and learned.circuit is not None:
            self._learned[learned.outputs[0]] = learned, Function(diagram, learned.circuit)

    def finish(self) -> Iterator[Learned]:
        """The same outputs again, if there are new ones, with circuits that share their logic."""
        if self._finished == len(self._learned):
            return
        self._finished = len(self._learned)
        entries = [self._learned[output] for output in sorted(self._learned)]
        context = self._context
        context.report(Progress(tuple(sorted(self._learned)), 1, "simplifying"))
        circuit = synthesise([function for _, function in entries], context.oracles, context.rng)
        for position, (learned, _) in enumerate(entries):
            yield replace(learned, circuit=circuit.cone([position]))
