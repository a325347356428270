"""Hypotheses that fit every row: a parity, a symmetric function, or the smallest concept of a class."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from nporacle.circuits import Circuit
from nporacle.circuits.arithmetic import count_true
from nporacle.circuits.tables import from_table
from nporacle.diagrams.field import Field
from nporacle.encodings import CNF, DNF, ConceptClass, Example, GrowingSpace
from nporacle.learners.observed.base import Offer, Rows
from nporacle.oracle import Oracles, Verdict

__all__ = ["parities", "small_concepts", "smallest_concept", "symmetric_functions"]

# So many random rows more than unknowns leave the system short of full rank with probability 2^-64.
_SPARE_ROWS = 64
# Elimination takes cubic time.
_MOST_PARITY_INPUTS = 4096
# What the default spends on a class: enough for about five terms.
_CONFLICTS, _ROUNDS, _LITERALS = 2_000, 150, 20_000
_MOST_CLASS_INPUTS = 1000


def parities(rows: Rows, oracles: Oracles) -> Iterator[Offer]:
    """An XOR of inputs, if one fits."""
    if (circuit := _parity(rows)) is not None:
        yield Offer(circuit, _parity)


def _parity(rows: Rows) -> Circuit | None:
    """By Gaussian elimination on a few rows, and again with rows that the solution gets wrong."""
    chosen = np.arange(min(len(rows), rows.inputs + _SPARE_ROWS))
    while rows.inputs <= _MOST_PARITY_INPUTS:
        system = np.column_stack([np.ones(len(chosen), np.bool_), rows.points[chosen], rows.labels[chosen]])
        basis, pivots = Field(2).echelon(system.astype(np.uint8))
        if pivots[-1] > rows.inputs:
            break
        circuit = Circuit(rows.inputs)
        signals = [1, *circuit.inputs]
        circuit.add_output(circuit.parity(signals[pivot] for pivot, row in zip(pivots, basis, strict=True) if row[-1]))
        if not len(wrong := rows.mistakes(circuit)):
            return circuit
        chosen = np.append(chosen, wrong[:_SPARE_ROWS])
    return None


def symmetric_functions(rows: Rows, oracles: Oracles) -> Iterator[Offer]:
    """A function of the number of ones, if one fits."""
    if (circuit := _symmetric(rows)) is not None:
        yield Offer(circuit, _symmetric)


def _symmetric(rows: Rows) -> Circuit | None:
    """A function of how many inputs are 1. A count that no row has takes the value of the nearest that one has."""
    counts = rows.points.sum(axis=1)
    seen, first, places = np.unique(counts, return_index=True, return_inverse=True)
    if (rows.labels[first][places] != rows.labels).any():
        return None
    circuit = Circuit(rows.inputs)
    total = count_true(circuit, circuit.inputs)
    nearest = np.searchsorted((seen[1:] + seen[:-1]) / 2, np.arange(1 << len(total)))
    circuit.add_output(from_table(circuit, total[::-1], rows.labels[first][nearest]))
    return circuit


def small_concepts(rows: Rows, oracles: Oracles) -> Iterator[Offer]:
    """The smallest DNF and CNF, where the NP oracle finds them soon."""
    for concept_class in (DNF(), CNF()) if rows.inputs <= _MOST_CLASS_INPUTS else ():
        circuit, details = smallest_concept(concept_class, rows, oracles, is_bounded=True)
        if circuit is not None:
            yield Offer(circuit, partial(_refit, concept_class, oracles), {"class": details["class"]})


def _refit(concept_class: ConceptClass, oracles: Oracles, rows: Rows) -> Circuit | None:
    return smallest_concept(concept_class, rows, oracles, is_bounded=True)[0]


def smallest_concept(
    concept_class: ConceptClass,
    rows: Rows,
    oracles: Oracles,
    is_bounded: bool = False,
    report: Callable[[str], None] | None = None,
) -> tuple[Circuit | None, dict[str, Any]]:
    """A concept of the least size that fits every row, and its details. Unless `is_bounded`, None proves there is none.

    The solver is shown only rows that a candidate got wrong, which are few.
    """
    with GrowingSpace(concept_class, rows.inputs, oracles) as growing:
        while not is_bounded or len(growing.space.examples) < min(_ROUNDS, _LITERALS // (rows.inputs + 1)):
            space = growing.space
            if report is not None:
                report(f"{growing.concept_class} on {len(space.examples)} rows")
            answer = space.solver().solve(purpose="consistency", conflicts=_CONFLICTS if is_bounded else None)
            if answer.model is None:
                if answer.verdict is Verdict.UNSATISFIABLE and growing.grow():
                    continue
                break
            description = answer.model.values(space.variables)
            hypothesis = space.universal.concept(description)
            if not len(wrong := rows.mistakes(hypothesis)):
                return hypothesis, growing.details(description)
            growing.add(Example(rows.points[wrong[0]], rows.labels[wrong[:1]]))
        return None, growing.details()
