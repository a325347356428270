"""The target with some control inputs fixed, and the tree of such cases."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Circuit, Signal, random_points
from nporacle.diagrams import Diagram, OrderedCircuit
from nporacle.diagrams.collapse import collapse
from nporacle.diagrams.conformance import EdgeTests
from nporacle.diagrams.orders import merged_order
from nporacle.engine.sensitivity import Scan, scan_at
from nporacle.learners.algebraic.evidence import Evidence
from nporacle.learners.algebraic.growth import Grown, PartialDiagram, grow
from nporacle.learners.base import Context
from nporacle.teachers.interface import Accepted, Teacher

__all__ = ["Case", "Parts", "best_split"]


# An output with no more inputs than this in a case is not split before its diagram is tried.
_NARROW = 16
# The share of the dependencies that a control may leave: to be split on at once, and once a diagram proves too large.
_STRONG, _WEAK = 0.8, 0.95
_MOST_DEPTH = 8
# For one diagram: in a case that can be split, and in one that cannot.
_WORK, _LAST_WORK = 1 << 19, 1 << 20
# Tests for each decision, in turns that end at an error. So many errors are kept.
_TESTS, _FEWEST_TESTS, _KEPT = (2, 6), 16, 16


class Split(NamedTuple):
    """An input, and the share of the dependencies that is left in a half once it is fixed."""

    control: int
    share: float
    widths: NDArray[np.int64]
    """The inputs that each output reads while it is free."""

    @property
    def is_strong(self) -> bool:
        """Whether it pays before any diagram has proved too large."""
        return self.share <= _STRONG


def best_split(flips: Scan) -> Split:
    """A wide output's dependencies weigh more. Any half of a scan shows fewer, so the measure is the median input."""
    halves = np.hstack([flips.bases, ~flips.bases]).T.astype(np.float32)
    widths = (np.tensordot(halves, flips.changes.astype(np.float32), 1) > 0).sum(axis=1)
    left = (widths**2).sum(axis=1).reshape(2, -1).sum(axis=0)
    return Split(int(left.argmin()), (left.min() + 1) / (np.median(left) + 1), flips.reads().sum(axis=0))


class Parts:
    """The diagrams of all cases, which borrow each other's functions and orders."""

    def __init__(self, samples: Bits, flips: Scan) -> None:
        """No two `samples` are equal. Every case asks them and the scan's points, so a half has half its answers."""
        self.samples, self.diagrams = samples, list[Diagram]()
        self.bases, self.reads = flips.bases, flips.reads().any(axis=1)
        self.last_query = math.inf
        """No case is begun once the run has asked more membership queries than this."""
        self._by_values = defaultdict[bytes, list[Diagram]](list)

    def add(self, diagram: Diagram) -> None:
        """Offer it to later cases."""
        self.diagrams.append(diagram)
        self._by_values[diagram.evaluate(self.samples).tobytes()].append(diagram)

    def fitting(self, points: Bits, labels: Bits) -> Diagram | None:
        """The latest that is right on these points, which start with the samples."""
        alike = reversed(self._by_values[labels[: len(self.samples)].tobytes()])
        return next((diagram for diagram in alike if (diagram.evaluate(points)[:, 0] == labels).all()), None)


class _Fixed:
    """A teacher that answers as if the controls had their values."""

    def __init__(self, teacher: Teacher, controls: dict[int, bool]) -> None:
        self._teacher, self._controls = teacher, controls

    def __getattr__(self, name: str) -> Any:
        return getattr(self._teacher, name)

    def membership(self, points: Bits) -> Bits:
        points = points.copy()
        points[:, list(self._controls)] = list(self._controls.values())
        return self._teacher.membership(points)


class Case(Evidence):
    """An output that has been learned here has a diagram in `parts`, or else is left to the two halves."""

    def __init__(self, context: Context, shared: Parts, controls: dict[int, bool]) -> None:
        teacher = cast(Teacher, _Fixed(context.teacher, controls))
        super().__init__(replace(context, teacher=teacher, report=lambda _: None))
        self._whole, self._shared, self.controls, self.diagrams = context, shared, controls, shared.diagrams
        self.parts: dict[int, Diagram] = {}
        self._halves: list[Case] = []
        self.keep(shared.samples)

    def challenge(self, hypothesis: Circuit, outputs: Sequence[int]) -> Bits | Accepted:
        """No equivalence query can be confined to a case, so membership queries test the diagram's edges."""
        context, order = self.context, cast(OrderedCircuit, hypothesis).order
        store, roots = collapse(hypothesis, order, 1024 + 16 * len(hypothesis.kinds), context.ledger)
        tests = EdgeTests(store.diagram(roots).trimmed(), context.rng)
        for count in _TESTS:
            tests.steer(points := random_points(context.rng, _FEWEST_TESTS + count * tests.size, self.table.inputs))
            if len(
                wrong := points[context.teacher.membership(points)[:, outputs[0]] != hypothesis.simulate(points).T[0]]
            ):
                self.keep(wrong[:_KEPT])
                return wrong[0]
        return Accepted()

    def learn(self, output: int) -> bool:
        """Whether the output now has diagrams that pass the tests here."""
        old = self.parts.pop(output, None)
        if self.context.ledger.queries.membership > self._shared.last_query:
            return False
        if (
            diagram := self._shared.fitting(self.points, self.table.column(output)) or self._grown(output, old)
        ) is not None:
            self.parts[output] = diagram
            return True
        if self._split.share > _WEAK:
            return False
        self._halves = self._halves or [
            Case(self._whole, self._shared, {**self.controls, self._split.control: value}) for value in (False, True)
        ]
        return all(half.learn(output) for half in self._halves)

    def refute(self, output: int, point: Bits) -> bool:
        """As `learn`, for the one diagram that is wrong at this point."""
        if output not in self.parts:
            return self._halves[int(point[self._split.control])].refute(output, point)
        self.keep(point[None])
        return self.learn(output)

    def build(self, output: int, circuit: Circuit, signal_of: Callable[[Diagram], Signal]) -> Signal:
        """The output, as multiplexers over its parts."""
        if output in self.parts:
            return signal_of(self.parts[output])
        low, high = (half.build(output, circuit, signal_of) for half in self._halves)
        return circuit.mux(circuit.inputs[self._split.control], high, low)

    def order(self, outputs: Sequence[int]) -> list[int]:
        """A hint for provers: the controls, and then the order of these outputs' largest parts."""
        cases = sorted(self.descendants(), key=lambda case: len(case.controls))
        parts = [case.parts[output] for case in cases for output in outputs if output in case.parts]
        controls = [control for case in cases for control in case.controls]
        return list(dict.fromkeys([*controls, *merged_order(sorted(parts, key=lambda part: -part.decisions))]))

    def descendants(self) -> Iterator["Case"]:
        """Itself first."""
        yield self
        for half in self._halves:
            yield from half.descendants()

    @cached_property
    def _split(self) -> Split:
        flips = scan_at(self._shared.bases, self.context.teacher.membership, self._shared.reads)
        split = best_split(flips.of(self.context.outputs))
        return split if len(self.controls) < _MOST_DEPTH else split._replace(share=1)

    def _grown(self, output: int, old: Diagram | None) -> Diagram | None:
        if old is None and self._split.is_strong and self._split.widths[self.context.outputs.index(output)] > _NARROW:
            return None
        work, start = _WORK if self._split.share <= _WEAK else _LAST_WORK, old and PartialDiagram(old, self.points[0])
        if not isinstance(grown := grow(self.context, self, output, work, start), Grown) or grown.diagram is None:
            return None
        self._shared.add(diagram := grown.diagram.trimmed())
        return diagram
