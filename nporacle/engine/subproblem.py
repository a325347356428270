"""A target seen through learned signals, which is a teacher like any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nporacle.circuits import Bits, Circuit
from nporacle.engine.workspace import Solved, Workspace
from nporacle.learners.base import Context, Learned
from nporacle.teachers.interface import Accepted, Example

__all__ = ["Reduction", "Refuted", "Subproblem"]


@dataclass(frozen=True)
class Reduction:
    """The claim that f(x) = g(front(x)) ⊕ offset(x), where g(z) is f ⊕ offset at the input section(z)."""

    front: Circuit
    section: Circuit
    offset: Circuit
    """It has a signal for every output of the target."""


class Refuted(Exception):
    """The reduction is wrong on the input that is its argument."""


class Subproblem:
    """The teacher of g. Every query goes to the target's own teacher, so what it accepts holds of the target."""

    def __init__(self, workspace: Workspace, reduction: Reduction) -> None:
        self._workspace, self._reduction, self._teacher = workspace, reduction, workspace.context.teacher
        self.inputs, self.is_partial = len(reduction.front.outputs), False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._teacher, name)

    def context(self, outputs: Sequence[int]) -> Context:
        """For strategies to learn these outputs of g in."""
        return replace(self._workspace.context, teacher=self, outputs=tuple(outputs), input_names=())

    def membership(self, points: Bits) -> Bits:
        return self._shifted(self._reduction.section.simulate(points))

    def equivalence(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        answer = self._workspace.challenge(self._composed(hypothesis, outputs), outputs)
        if isinstance(answer, Accepted):
            return answer
        point = self._reduction.front.simulate(answer[None])
        labels = self.membership(point)[0, list(outputs)]
        if (labels != self._shifted(answer[None])[0, list(outputs)]).any():
            raise Refuted(answer)
        return Example(point[0], labels)

    def explains(self, points: Bits) -> Bits:
        """For each output, whether the reduction is right at these inputs of the target."""
        return (self.membership(self._reduction.front.simulate(points)) == self._shifted(points)).all(axis=0)

    def lifted(self, results: Iterator[Learned]) -> Iterator[Solved]:
        """Outputs of g, as outputs of the target."""
        for learned in results:
            if learned.circuit is not None:
                circuit = self._composed(learned.circuit, learned.outputs)
                yield Solved(replace(learned, circuit=circuit, details={}), is_rough=True)

    def _shifted(self, inputs: Bits) -> Bits:
        return self._teacher.membership(inputs) ^ self._reduction.offset.simulate(inputs)

    def _composed(self, inner: Circuit, outputs: Sequence[int]) -> Circuit:
        circuit, offset = Circuit(self._teacher.inputs), self._reduction.offset
        values = circuit.include(inner, circuit.include(self._reduction.front, circuit.inputs))
        shifts = circuit.include(offset, circuit.inputs, [offset.outputs[output] for output in outputs])
        circuit.add_outputs(map(circuit.xor, values, shifts))
        return circuit
