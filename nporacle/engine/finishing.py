"""Making one small circuit of the outputs learned so far."""

from collections.abc import Iterator
from dataclasses import replace

from nporacle.diagrams import OrderedCircuit
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Learned, Progress
from nporacle.synthesis import Function, synthesise

__all__ = ["Finisher"]

# A larger output keeps its circuit: simplifying would take minutes, and gain little.
_MOST_DECISIONS = 20_000


class Finisher:
    """Simplifies together the solved outputs that have diagrams."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._finished = workspace, 0

    def finish(self) -> Iterator[Learned]:
        """The same outputs again, if there are new ones, with circuits that share their logic."""
        context = self._workspace.context
        entries = [
            (learned, Function(diagram, learned.circuit))
            for learned, diagram in sorted(self._workspace.solved, key=lambda solved: solved.learned.outputs)
            if diagram and learned.circuit and len(diagram.roots) == 1 and diagram.decisions <= _MOST_DECISIONS
        ]
        if self._finished == len(entries):
            return
        self._finished = len(entries)
        context.report(Progress(tuple(learned.outputs[0] for learned, _ in entries), 1, "simplifying"))
        circuit = synthesise([function for _, function in entries], context.oracles, context.rng)
        for (learned, function), signal in zip(entries, circuit.outputs, strict=True):
            part = OrderedCircuit(len(circuit.inputs), function.diagram.order)
            part.add_outputs(part.include(circuit, part.inputs, [signal]))
            yield replace(learned, circuit=part, reference=learned.reference or learned.circuit)
