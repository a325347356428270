"""Random XOR constraints, and the models of a formula inside the cell that they cut out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from nporacle.circuits import Bits, random_points
from nporacle.formats.dimacs import Formula
from nporacle.oracle import CleanClauses, Oracle, Oracles

__all__ = [
    "Report",
    "cleaned",
    "list_models",
    "load",
    "models",
    "open_cell",
    "projection",
    "random_hash",
    "row_reduce",
    "unreported",
]

Report = Callable[[str], None]
"""Is told, in a few words, what long work is at."""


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


def open_cell(formula: Formula, oracles: Oracles, rng: np.random.Generator, level: int) -> Oracle:
    """A fresh solver that holds the formula and `level` fresh XORs."""
    variables = np.array(projection(formula), np.int64)
    rows = row_reduce(random_hash(rng, level, len(variables)))
    oracle = load(formula, oracles, hashed=True)
    if rows is None:
        oracle.add_clause([])
    else:
        for row in rows:
            oracle.add_xor(variables[row[:-1]].tolist(), bool(row[-1]))
    return oracle


def models(oracle: Oracle, variables: Sequence[int], purpose: str, assumptions: Sequence[int] = ()) -> Iterator[Bits]:
    """Each model once, projected on `variables`. Those yielded stay blocked in `oracle`."""
    numbers = np.array(variables, np.int64)
    while (model := oracle.find(assumptions, purpose=purpose)) is not None:
        values = model.values(variables)
        oracle.add_clause(np.where(values, -numbers, numbers).tolist())
        yield values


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
