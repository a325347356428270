"""Choosing the examiners that suit a target."""

from dataclasses import replace

import numpy as np

from nporacle.encodings import ConceptClass
from nporacle.errors import UsageError, unknown_name
from nporacle.oracle import Oracles
from nporacle.spectra.product import Product
from nporacle.targets.target import Target
from nporacle.teachers.adversary import Adversary
from nporacle.teachers.counted import Examiner
from nporacle.teachers.miter import MiterExaminer
from nporacle.teachers.sampled import Checking, SampledExaminer
from nporacle.teachers.table import TableExaminer

__all__ = ["TEACHERS", "choose_examiners"]

TEACHERS = ("random", "first", "adversarial", "pac")

# Up to here, simulating a circuit on every input is quicker than SAT.
_TABULATED_INPUTS = 16


def choose_examiners(
    name: str,
    target: Target,
    outputs: int,
    concept_class: ConceptClass | None,
    checking: Checking,
    oracles: Oracles,
    rng: np.random.Generator,
    distribution: Product,
) -> tuple[Examiner, Examiner]:
    """What answers equivalence queries, and what makes the closing spot checks. `oracles` are the teacher's own."""
    if name not in TEACHERS:
        raise unknown_name("teacher", name, TEACHERS)
    ledger, inputs = oracles.ledger, len(target.input_names)
    checking = replace(checking, checks=int(max(min(checking.checks, ledger.remaining("check")), 1)))
    table_rng = None if name == "first" else rng
    checker: Examiner
    if inputs < checking.checks.bit_length():
        checker = TableExaminer(target, ledger, table_rng)
    else:
        # Finding out how many outputs a black box has took one of the checks.
        left = replace(checking, checks=max(checking.checks - ledger.queries.check, 1))
        checker = SampledExaminer(target, outputs, left, "check", ledger, rng)
    if name == "pac":
        return SampledExaminer(target, outputs, checking, "example", ledger, rng, distribution), checker

    exact: TableExaminer | MiterExaminer
    if target.circuit is not None and inputs <= _TABULATED_INPUTS:
        exact = TableExaminer(target, None, table_rng)
    elif target.circuit is not None:
        exact = MiterExaminer(target.circuit, oracles, rng, least=name == "first")
    elif isinstance(checker, TableExaminer):
        exact = checker
    elif name == "random":
        return checker, checker
    else:
        raise UsageError(f"the teacher {name!r} needs a circuit, or a target whose 2^{inputs} inputs the checks cover")

    if name != "adversarial":
        return exact, checker
    if concept_class is None:
        raise UsageError("the adversarial teacher needs a concept class")
    return Adversary(exact, concept_class, oracles, rng), checker
