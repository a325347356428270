"""What the strategies of one run share."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from nporacle.circuits import Circuit, Signal
from nporacle.diagrams import Diagram, OrderedCircuit
from nporacle.learners.algebraic.evidence import Evidence
from nporacle.learners.base import Context, Learned

__all__ = ["Solved", "Workspace"]


class Solved(NamedTuple):
    """Outputs that a strategy has learned. `learned.circuit` is the one that the teacher accepted."""

    learned: Learned
    diagram: Diagram | None = None
    """The same functions, if they have a small diagram. They are then simplified together with the others."""
    is_rough: bool = False
    """Whether its circuit is to be polished together with the others, though it has no diagram."""


class Workspace(Evidence):
    """One growing circuit and its learned signals, beside the table of answers and `challenge` of `Evidence`."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.circuit = Circuit(context.teacher.inputs)
        self.signals: dict[int, Signal] = {}
        """For each output that is solved, its signal in `circuit`."""
        self.solved: list[Solved] = []
        self.state: dict[Hashable, Any] = {}
        """What strategies resume from, under keys of their choice."""

    def unsolved(self) -> list[int]:
        """The outputs that are wanted and have no signal yet."""
        return [output for output in self.context.outputs if output not in self.signals]

    def blank_circuit(self) -> Circuit:
        """One to build on `circuit` in. As a hint for provers, it has the longest order of a solved output."""
        circuits = [solved.learned.circuit for solved in self.solved]
        orders = [circuit.order for circuit in circuits if isinstance(circuit, OrderedCircuit)]
        return OrderedCircuit(self.table.inputs, max(orders, key=len)) if orders else Circuit(self.table.inputs)

    def add(self, solved: Solved) -> None:
        """Take in what a strategy has yielded. A circuit with no diagram replaces what it covers."""
        learned, diagram, _ = solved
        if learned.circuit is not None and (diagram is None or not self.signals.keys() >= set(learned.outputs)):
            self.signals |= zip(
                learned.outputs, self.circuit.include(learned.circuit, self.circuit.inputs), strict=True
            )
            if self.solved and diagram is None:
                self.solved = [old for old in self.solved if set(old.learned.outputs) - set(learned.outputs)]
            self.solved.append(solved)
            if diagram is not None and len(diagram.roots) == 1:
                self.diagrams.append(diagram)
