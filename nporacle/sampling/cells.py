"""Random XOR constraints, and the models of a formula inside the cell that they cut out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Self

import numpy as np

from nporacle.circuits import Bits, random_points
from nporacle.formats.dimacs import Formula
from nporacle.oracle import CleanClauses, Oracle, Oracles, Verdict
from nporacle.oracle.xor import Cell

__all__ = [
    "Cells",
    "OutOfReach",
    "Report",
    "cleaned",
    "list_models",
    "load",
    "models",
    "projection",
    "random_hash",
    "row_reduce",
    "unreported",
]

# A larger formula goes to a solver that simplifies it first, though each cell then loads it afresh.
_MOST_CLAUSES = 200_000

Report = Callable[[str], None]
"""Is told, in a few words, what long work is at."""


class OutOfReach(Exception):
    """A query was too hard for its budget of conflicts."""


def unreported(stage: str) -> None:
    """The `Report` that tells nobody."""


def projection(formula: Formula) -> list[int]:
    """The variables that are sampled and counted."""
    return list(range(1, formula.variables + 1)) if formula.projection is None else formula.projection


def cleaned(formula: Formula) -> Formula:
    """The same formula, made ready to be loaded many times."""
    if isinstance(formula.clauses, CleanClauses):
        return formula
    return replace(formula, clauses=CleanClauses(formula.clauses))


def load(formula: Formula, oracles: Oracles, hashed: bool) -> Oracle:
    """A fresh solver that holds the formula. Say whether XOR constraints will follow."""
    oracle = oracles.open(xor=hashed or bool(formula.xors))
    oracle.new_variables(formula.variables)
    oracle.add_clauses(formula.clauses)
    for literals in formula.xors:
        oracle.add_xor(literals, True)
    return oracle


def random_hash(rng: np.random.Generator, rows: int, variables: int) -> Bits:
    """Dense random XORs, a 3-wise independent family. The last column is the parity."""
    return random_points(rng, rows, variables + 1)


def row_reduce(rows: Bits) -> Bits | None:
    """Shorter XORs with the same solutions, or None if they have none."""
    rows = rows.copy()
    for index, row in enumerate(rows):
        if not row[:-1].any():
            if row[-1]:
                return None
            continue
        has_pivot = rows[:, row.argmax()].copy()
        has_pivot[index] = False
        rows[has_pivot] ^= row
    return rows[rows.any(axis=1)]


class Cells:
    """Cuts fresh random cells out of one formula. With `conflicts`, a harder query raises `OutOfReach`."""

    def __init__(
        self, formula: Formula, oracles: Oracles, rng: np.random.Generator, conflicts: int | None = None
    ) -> None:
        self._formula, self._oracles, self._rng, self._conflicts = cleaned(formula), oracles, rng, conflicts
        self._variables = np.array(projection(formula), np.int64)
        self.width = len(self._variables)
        """The number of variables that are hashed."""
        self._numbers = count()
        self._oracle = None if formula.xors or len(formula.clauses) > _MOST_CLAUSES else oracles.open_for_cells()
        if self._oracle is not None:
            self._oracle.new_variables(formula.variables)
            self._oracle.add_clauses(self._formula.clauses)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._oracle is not None:
            self._oracle.close()

    def models(self, level: int, most: int | None = None) -> list[Bits]:
        """The models of a cell of `level` XORs, or any `most` of them, in an order that is not the solver's."""
        rows = random_hash(self._rng, level, self.width)
        found = self._in_own_oracle(rows, most) if self._oracle is None else self._in_shared(self._oracle, rows, most)
        return sorted(found, key=np.ndarray.tobytes)

    def _in_shared(self, oracle: Oracle, rows: Bits, most: int | None) -> list[Bits]:
        cell = Cell(next(self._numbers), self._variables, rows, [])
        while len(cell.excluded) != most:
            answer = oracle.solve(purpose="sample", conflicts=self._conflicts, cell=cell)
            if answer.verdict is Verdict.UNKNOWN:
                raise OutOfReach
            if answer.model is None:
                break
            cell.excluded.append(answer.model.values(self._variables))
        return cell.excluded

    def _in_own_oracle(self, rows: Bits, most: int | None) -> list[Bits]:
        reduced = row_reduce(rows)
        with load(self._formula, self._oracles, hashed=True) as oracle:
            for row in np.eye(1, self.width + 1, self.width, np.bool_) if reduced is None else reduced:
                oracle.add_xor(self._variables[row[:-1]].tolist(), bool(row[-1]))
            return list(islice(models(oracle, self._variables.tolist(), "sample", (), self._conflicts), most))


def models(
    oracle: Oracle,
    variables: Sequence[int],
    purpose: str,
    assumptions: Sequence[int] = (),
    conflicts: int | None = None,
) -> Iterator[Bits]:
    """Each model once, projected on `variables`. Those yielded stay blocked in `oracle`."""
    numbers = np.array(variables, np.int64)
    while (answer := oracle.solve(assumptions, purpose=purpose, conflicts=conflicts)).model is not None:
        values = answer.model.values(variables)
        oracle.add_clause(np.where(values, -numbers, numbers).tolist())
        yield values
    if answer.verdict is Verdict.UNKNOWN:
        raise OutOfReach


def list_models(formula: Formula, oracles: Oracles, limit: int) -> Bits | None:
    """All projected models, in an order that does not depend on the solver. None if there are over `limit`."""
    variables = projection(formula)
    found = []
    with load(formula, oracles, hashed=False) as oracle:
        for model in models(oracle, variables, "enumerate"):
            found.append(model)
            if len(found) > limit:
                return None
    return np.array(sorted(found, key=np.ndarray.tobytes), np.bool_).reshape(len(found), len(variables))
