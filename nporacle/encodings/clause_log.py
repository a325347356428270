"""Clauses that are needed both in one incremental solver and as a formula for fresh ones."""

from collections.abc import Iterable

from nporacle.formats.dimacs import Formula
from nporacle.oracle import Oracle, Oracles

__all__ = ["ClauseLog"]


class ClauseLog:
    """A `ClauseSink` that keeps what it is given."""

    def __init__(self, oracles: Oracles) -> None:
        self._oracles = oracles
        self._variables = 0
        self._clauses: list[list[int]] = []
        self._solver: Oracle | None = None
        self._variables_given = self._clauses_given = 0

    def new_variable(self) -> int:
        self._variables += 1
        return self._variables

    def add_clause(self, literals: Iterable[int]) -> None:
        self._clauses.append(list(literals))

    def formula(self, projection: list[int], units: Iterable[int] = ()) -> Formula:
        return Formula(self._variables, self._clauses + [[unit] for unit in units], [], projection)

    def solver(self) -> Oracle:
        """The incremental solver, brought up to date. Ask it under assumptions; add nothing to it."""
        if self._solver is None:
            self._solver = self._oracles.open()
        self._solver.new_variables(self._variables - self._variables_given)
        self._solver.add_clauses(self._clauses[self._clauses_given :])
        self._variables_given, self._clauses_given = self._variables, len(self._clauses)
        return self._solver

    def close(self) -> None:
        if self._solver is not None:
            self._solver.close()
