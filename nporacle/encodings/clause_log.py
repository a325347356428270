"""Clauses that are needed both in one incremental solver and as a formula for fresh ones."""

from collections.abc import Iterable

from nporacle.formats.dimacs import Formula
from nporacle.oracle import Oracle, Oracles

__all__ = ["ClauseLog"]


class ClauseLog(Formula):
    """A growing formula, and a solver that follows it."""

    def __init__(self, oracles: Oracles) -> None:
        super().__init__(0)
        self._oracles = oracles
        self._solver: Oracle | None = None
        self._variables_given = self._clauses_given = 0

    def formula(self, projection: list[int], units: Iterable[int] = ()) -> Formula:
        """A copy as it now stands, with these unit clauses."""
        return Formula(self.variables, self.clauses + [[unit] for unit in units], [], projection)

    def solver(self) -> Oracle:
        """The incremental solver, brought up to date. Ask it under assumptions; add nothing to it."""
        if self._solver is None:
            self._solver = self._oracles.open()
        self._solver.new_variables(self.variables - self._variables_given)
        self._solver.add_clauses(self.clauses[self._clauses_given :])
        self._variables_given, self._clauses_given = self.variables, len(self.clauses)
        return self._solver

    def close(self) -> None:
        """Free the solver."""
        if self._solver is not None:
            self._solver.close()
