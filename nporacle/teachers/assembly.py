"""Choosing the examiners that suit a target."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nporacle.encodings import ConceptClass
from nporacle.errors import UsageError
from nporacle.oracle import Oracles
from nporacle.runtime.loader import Parts
from nporacle.spectra.product import Product
from nporacle.targets.target import Target
from nporacle.teachers.adversary import Adversary
from nporacle.teachers.counted import Examiner
from nporacle.teachers.miter import MiterExaminer
from nporacle.teachers.sampled import Checking, SampledExaminer
from nporacle.teachers.table import TableExaminer

__all__ = ["TEACHERS", "Classroom"]

# Up to here, simulating a circuit on every input is quicker than SAT.
_TABULATED_INPUTS = 16


@dataclass
class Classroom:
    """What an examiner is made from."""

    target: Target
    outputs: int
    """How many outputs are wanted."""
    concept_class: ConceptClass | None
    checking: Checking
    oracles: Oracles
    """The teacher's own."""
    rng: np.random.Generator
    distribution: Product

    def __post_init__(self) -> None:
        self.ledger, self.inputs = self.oracles.ledger, len(self.target.input_names)
        checks = int(max(min(self.checking.checks, self.ledger.remaining("check")), 1))
        self.checking = replace(self.checking, checks=checks)

    @cached_property
    def checker(self) -> Examiner:
        """What makes the closing checks."""
        if self.inputs < self.checking.checks.bit_length():
            return TableExaminer(self.target, self.ledger, self.rng)
        # Finding out how many outputs a black box has took one of the checks.
        left = replace(self.checking, checks=max(self.checking.checks - self.ledger.queries.check, 1))
        return SampledExaminer(self.target, self.outputs, left, "check", self.ledger, self.rng)

    def exact(self, least: bool = False) -> TableExaminer | MiterExaminer:
        """An examiner that proves what it accepts, with random counterexamples or the least."""
        rng = None if least else self.rng
        if self.target.circuit is not None and self.inputs <= _TABULATED_INPUTS:
            return TableExaminer(self.target, None, rng)
        if self.target.circuit is not None:
            return MiterExaminer(self.target.circuit, self.oracles, self.rng, least)
        if not isinstance(self.checker, TableExaminer):
            raise UsageError(f"this teacher needs a circuit, or a target whose 2^{self.inputs} inputs the checks cover")
        self.checker = TableExaminer(self.target, self.ledger, rng)
        return self.checker


def _random(room: Classroom) -> Examiner:
    return room.checker if room.target.circuit is None else room.exact()


def _first(room: Classroom) -> Examiner:
    return room.exact(least=True)


def _adversarial(room: Classroom) -> Examiner:
    honest = room.exact()
    if room.concept_class is None:
        raise UsageError("the adversarial teacher needs a concept class")
    return Adversary(honest, room.concept_class, room.oracles, room.rng)


def _pac(room: Classroom) -> Examiner:
    return SampledExaminer(
        room.target, room.outputs, room.checking, "example", room.ledger, room.rng, room.distribution
    )


_BUILT_IN = {"random": _random, "first": _first, "adversarial": _adversarial, "pac": _pac}
TEACHERS = Parts("teacher", "teachers", Callable, _BUILT_IN)  # type: ignore[arg-type]
"""A teacher is a class or function that makes an `Examiner` from a `Classroom`."""
