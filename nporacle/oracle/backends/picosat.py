"""PicoSAT, through pycosat."""

import pycosat

from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.interface import Backend

__all__ = ["PicoSat"]


class PicoSat(Backend):
    """Through pycosat, which solves each formula from scratch."""

    def __init__(self) -> None:
        self._clauses: list[list[int]] = []

    def add_clause(self, literals: list[int]) -> None:
        self._clauses.append(literals)

    def solve(self, assumptions: list[int], conflicts: int | None) -> Model | Verdict:
        reply = pycosat.solve(self._clauses)
        if isinstance(reply, list):
            return Model(reply)
        return Verdict.UNSATISFIABLE if reply == "UNSAT" else Verdict.UNKNOWN
