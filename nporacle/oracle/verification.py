"""Checking the models of a solver that is not trusted."""

import reprlib
from array import array
from collections.abc import Iterable
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.errors import SolverError
from nporacle.oracle.answers import Model
from nporacle.oracle.xor import Xor

__all__ = ["Verifier"]


class _Rows:
    """Non-empty lists of literals, end to end."""

    def __init__(self) -> None:
        self._literals = array("q")
        self._starts = array("q")

    def append(self, literals: list[int]) -> None:
        self._starts.append(len(self._literals))
        self._literals.extend(literals)

    def reduce(self, operation: np.ufunc, truth: Bits) -> Bits:
        """One value a row. `truth` is indexed by literal, the negative ones from its end."""
        return operation.reduceat(truth[np.asarray(self._literals)], np.asarray(self._starts))


class Verifier:
    """Its own copy of a formula."""

    def __init__(self, solver_name: str) -> None:
        self._solver_name = solver_name
        self._variables = 0
        self._clauses = _Rows()
        self._odd_xors = _Rows()

    def add(self, clauses: list[list[int]], xors: list[Xor]) -> None:
        for clause in clauses:
            self._clauses.append(clause)
        for (first, *rest), parity in xors:
            self._odd_xors.append([first if parity else -first, *rest])
        # The adapter puts the highest variable in a clause, unnegated.
        self._variables = max(self._variables, max(map(max, clauses), default=0))

    def model(self, reply: object, assumptions: list[int]) -> Model:
        """The model that a back end's reply stands for, if it is one."""
        if isinstance(reply, Model):
            values = reply.values(range(1, self._variables + 1))
        else:
            values = self._values(self._literals(reply))
        truth = np.concatenate(([False], values, ~values[::-1]))
        for what, holds in (
            ("a clause", self._clauses.reduce(np.logical_or, truth)),
            ("an XOR constraint", self._odd_xors.reduce(np.logical_xor, truth)),
            ("an assumption", truth[assumptions]),
        ):
            if not holds.all():
                raise self._fault(f"a model that breaks {what}")
        return Model(values.tobytes())

    def _literals(self, reply: object) -> NDArray[np.int64]:
        if isinstance(reply, Iterable) and not isinstance(reply, str | bytes | dict):
            items = list(reply)
            kinds = set(map(type, items))
            if bool not in kinds and all(issubclass(kind, Integral) for kind in kinds):
                return np.array(items, np.int64)
        raise self._fault(f"{reprlib.repr(reply)}, which is neither a list of literals nor Verdict.UNSATISFIABLE")

    def _values(self, literals: NDArray[np.int64]) -> Bits:
        # Some solvers report variables of their own as well.
        literals = literals[np.abs(literals) <= self._variables]
        values = np.zeros(self._variables, np.bool_)
        values[literals[literals > 0] - 1] = True
        if values[-literals[literals < 0] - 1].any():
            raise self._fault("a model in which a variable is both true and false")
        return values

    def _fault(self, what: str) -> SolverError:
        return SolverError(f"solver {self._solver_name!r} returned {what}")
