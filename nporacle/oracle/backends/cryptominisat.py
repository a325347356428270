"""CryptoMiniSat, which reasons about XOR constraints by Gaussian elimination. Some platforms have no build of it."""

from importlib import import_module
from importlib.util import find_spec

from nporacle.errors import UsageError
from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.session import Solver

__all__ = ["CryptoMiniSat", "cryptominisat_solvers"]

# Its opening local search costs 13 ms, which is ten times a typical hash cell. Older releases take no options.
_OPTIONS = {"sls": "0", "lucky": "0", "polar": "false"}
_FIRST_WITH_OPTIONS = (5, 18)


def cryptominisat_solvers() -> list[Solver]:
    """None if it is not installed. It always runs in a child, since each call takes over Ctrl-C and swallows it."""
    return [Solver("cryptominisat", CryptoMiniSat, CryptoMiniSat.abilities)] if find_spec("pycryptosat") else []


class CryptoMiniSat(Backend):
    abilities = Abilities(incremental=True, xor=True, conflict_budget=True)

    def __init__(self) -> None:
        try:
            module = import_module("pycryptosat")
        except ImportError as error:
            raise UsageError(f"cannot load CryptoMiniSat ({error}); choose another --solver") from error
        has_options = tuple(map(int, module.__version__.split(".")[:2])) >= _FIRST_WITH_OPTIONS
        self._solver = module.Solver(options=_OPTIONS) if has_options else module.Solver()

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
