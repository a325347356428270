"""Width-2 branching programs with k sinks, from equivalence queries alone (Theorem 5.5 of Tamon 1996).

Such a program is a decision list of parities of monomials of degree at most k, and so a nested difference
L1 - (L2 - (L3 - ...)) of subspaces in the space of those monomials (Lemmas 5.6 to 5.8). As in Helmbold, Sloan and
Warmuth (1990), L1 is the span of the true examples, L2 that of the false ones in L1, and so on. The constant monomial
makes the subspaces affine.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Annotated

import numpy as np
from pydantic import Field

from nporacle.circuits import FALSE, Circuit, Signal
from nporacle.errors import UsageError
from nporacle.learners.base import Context, Learned, Learner, Outputs, Progress, Status, by_group
from nporacle.teachers.interface import Accepted, Example

__all__ = ["LEARNER", "Parameters", "equivalence_bound"]

MAX_MONOMIALS = 4096


@dataclass(frozen=True)
class Parameters:
    sinks: Annotated[int, Field(ge=1)] | None = None
    """The most sinks, which is the monomials' degree. By default it grows until a list fits."""


def equivalence_bound(inputs: int, degree: int) -> int:
    """Each counterexample adds a dimension to one of the subspaces, whose dimensions fall strictly.

    >>> equivalence_bound(4, 1)
    16
    """
    dimension = _count_monomials(inputs, degree)
    return dimension * (dimension + 1) // 2 + 1


def learn(context: Context, outputs: Outputs, parameters: Parameters) -> Iterator[Learned]:
    inputs, examples, bound = context.teacher.inputs, list[Example](), 0
    for degree in range(1, max(inputs, 1) + 1) if parameters.sinks is None else [min(parameters.sinks, inputs)]:
        if (count := _count_monomials(inputs, degree)) > MAX_MONOMIALS:
            cause = f"{inputs} inputs have {count:,} monomials of degree {degree}; the limit is {MAX_MONOMIALS:,}"
            if not examples:
                raise UsageError(cause)
            yield Learned(outputs, Status.BUDGET, notes=[f"Stopped: {cause}."])
            return
        bound += equivalence_bound(inputs, degree)
        nest = _Nest(inputs, degree)
        fits = all(map(nest.add, examples))
        while fits:
            context.report(Progress(outputs, len(examples) + 1, f"degree {degree}"))
            hypothesis = nest.circuit()
            answer = context.teacher.equivalence(hypothesis, outputs)
            if isinstance(answer, Accepted):
                details = {"degree": degree, "subspaces": len(nest.spans)}
                yield Learned.accepted(outputs, hypothesis, answer, bounds={"equivalence": bound}, details=details)
                return
            examples.append(answer)
            fits = nest.add(answer)
    yield Learned(outputs, Status.NO_CONCEPT, bounds={"equivalence": bound})


def _count_monomials(inputs: int, degree: int) -> int:
    return sum(comb(inputs, size) for size in range(degree + 1))


class _Nest:
    """A vector is an integer with a bit for each monomial. A span is a reduced basis, keyed by its lowest bits."""

    def __init__(self, inputs: int, degree: int) -> None:
        self._inputs = inputs
        self._monomials = [monomial for size in range(degree + 1) for monomial in combinations(range(inputs), size)]
        self.spans: list[dict[int, int]] = []
        # The examples that wait for a span to reach them: for each depth, those that are in all spans above it.
        self._waiting: list[list[tuple[int, bool]]] = [[]]

    def add(self, example: Example) -> bool:
        """False if no list fits the examples."""
        point = example.point.tolist()
        vector = sum(all(point[v] for v in monomial) << place for place, monomial in enumerate(self._monomials))
        arrivals, depth = [(vector, bool(example.labels[0]))], 0
        while arrivals:
            if depth == len(self.spans):
                self.spans.append({})
                self._waiting.append([])
            span, wanted = self.spans[depth], depth % 2 == 0
            for vector, label in arrivals:
                if label == wanted and (rest := _reduced(vector, span)):
                    pivot = rest & -rest
                    span.update({key: row ^ rest for key, row in span.items() if row & pivot} | {pivot: rest})
            if depth and len(span) == len(self.spans[depth - 1]) > 0:
                return False
            candidates, arrivals = self._waiting[depth] + arrivals, []
            self._waiting[depth] = []
            for vector, label in candidates:
                (self._waiting[depth] if _reduced(vector, span) else arrivals).append((vector, label))
            depth += 1
        return True

    def circuit(self) -> Circuit:
        circuit, value = Circuit(self._inputs), FALSE
        products = [circuit.all_(circuit.inputs[v] for v in monomial) for monomial in self._monomials]
        for span in reversed(self.spans):
            value = circuit.and_(_contains(circuit, span, products), value ^ 1)
        circuit.add_output(value)
        return circuit


def _reduced(vector: int, span: dict[int, int]) -> int:
    for pivot, row in span.items():
        if vector & pivot:
            vector ^= row
    return vector


def _contains(circuit: Circuit, span: dict[int, int], products: list[Signal]) -> Signal:
    """A vector is in the span if each coordinate is what its pivot coordinates make it."""
    sums = list(products)
    for pivot, row in sorted(span.items()):
        bits = np.unpackbits(np.frombuffer(row.to_bytes(len(sums) // 8 + 1, "little"), np.uint8), bitorder="little")
        for place in np.flatnonzero(bits).tolist():
            sums[place] = circuit.xor(sums[place], products[pivot.bit_length() - 1])
    return circuit.any_(sums) ^ 1


LEARNER = Learner(by_group(learn), Parameters, needs={"equivalence"})
