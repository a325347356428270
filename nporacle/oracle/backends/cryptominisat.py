"""CryptoMiniSat, which reasons about XOR constraints by Gaussian elimination."""

import pycryptosat

from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.interface import Abilities, Backend

__all__ = ["CryptoMiniSat"]


class CryptoMiniSat(Backend):
    abilities = Abilities(incremental=True, xor=True, conflict_budget=True)

    def __init__(self) -> None:
        # Its opening local search costs 13 ms, which is ten times a typical hash cell.
        self._solver = pycryptosat.Solver(options={"sls": "0", "lucky": "0", "polar": "false"})

    def add_clause(self, literals: list[int]) -> None:
        self._solver.add_clause(literals)

    def add_xor(self, variables: list[int], parity: bool) -> None:
        self._solver.add_xor_clause(variables, parity)

    def solve(self, assumptions: list[int], conflicts: int | None) -> Model | Verdict:
        limit = {} if conflicts is None else {"confl_limit": conflicts}
        is_satisfiable, values = self._solver.solve(assumptions, **limit)
        if is_satisfiable is None:
            return Verdict.UNKNOWN
        return Model(values[1:]) if is_satisfiable else Verdict.UNSATISFIABLE
