"""The solvers that PySAT bundles.

They are called through PySAT's extension module. Its Python classes would install a Ctrl-C handler that jumps out of
the solver, which leaves the solver corrupt and the signal blocked.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pysolvers
from pysat.solvers import SolverNames

from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.session import Solver

__all__ = ["pysat_name", "pysat_solvers"]

_FULL = Abilities(incremental=True, conflict_budget=True)
# The argument by which PySAT asks for its Ctrl-C handler, or for the interpreter's lock to be released.
_NO = 0


@dataclass(frozen=True)
class _Binding:
    prefix: str
    """Of its functions in the extension module."""
    abilities: Abilities = _FULL
    is_minisat: bool = True
    """Descendants of MiniSat share one calling convention, and the others a second."""
    punctual: bool = False


_BINDINGS = {
    "cadical103": _Binding("cadical103", is_minisat=False, punctual=True),
    "cadical153": _Binding("cadical153", is_minisat=False, punctual=True),
    "cadical195": _Binding("cadical195", is_minisat=False, punctual=True),
    "cadical300": _Binding("cadical300", is_minisat=False, punctual=True),
    "ergo": _Binding("ergo"),
    "gluecard3": _Binding("gluecard3"),
    "gluecard4": _Binding("gluecard41"),
    "glucose3": _Binding("glucose3"),
    "glucose4": _Binding("glucose41"),
    "glucose42": _Binding("glucose421"),
    "kissat404": _Binding("kissat404", Abilities(conflict_budget=True), is_minisat=False),
    "lingeling": _Binding("lingeling", Abilities(incremental=True), is_minisat=False),
    "maplechrono": _Binding("maplechrono"),
    "maplecm": _Binding("maplecm"),
    "maplesat": _Binding("maplesat"),
    "mergesat3": _Binding("mergesat3"),
    "minicard": _Binding("minicard"),
    "minisat22": _Binding("minisat22", punctual=True),
    "minisatep": _Binding("minisatep"),
    "minisatgh": _Binding("minisatgh"),
}


def pysat_solvers() -> list[Solver]:
    """Those that the installed release of PySAT has."""
    return [
        Solver(name, partial(_PySat, binding), binding.abilities, punctual=binding.punctual)
        for name, binding in _BINDINGS.items()
        if hasattr(pysolvers, f"{binding.prefix}_new")
    ]


def pysat_name(alias: str) -> str:
    """The full name for one of PySAT's aliases. Any other word is returned as it is.

    >>> pysat_name("g4"), pysat_name("cms"), pysat_name("pycosat")
    ('glucose4', 'cryptominisat', 'pycosat')
    """
    if alias in SolverNames.cryptosat:
        return "cryptominisat"
    return next((name for name in _BINDINGS if alias in getattr(SolverNames, name, ())), alias)


class _PySat(Backend):
    def __init__(self, binding: _Binding) -> None:
        self._binding = binding
        self._handle = self._call("new")
        self._add_clause = getattr(pysolvers, f"{binding.prefix}_add_cl")

    def add_clause(self, literals: list[int]) -> None:
        self._add_clause(self._handle, literals)

    def solve(self, assumptions: list[int], conflicts: int | None) -> Model | Verdict:
        if conflicts is None:
            is_satisfiable = self._call("solve", self._handle, assumptions, _NO)
        else:
            self._call("cbudget", self._handle, conflicts)
            if self._binding.is_minisat:
                is_satisfiable = self._call("solve_lim", self._handle, assumptions, _NO, _NO)
            else:
                is_satisfiable = {1: True, -1: False, 0: None}[self._call("solve_lim", self._handle, assumptions, _NO)]
        if is_satisfiable is None:
            return Verdict.UNKNOWN
        return Model(self._call("model", self._handle) or ()) if is_satisfiable else Verdict.UNSATISFIABLE

    def close(self) -> None:
        proof_file = () if self._binding.is_minisat else (None,)
        self._call("del", self._handle, *proof_file)

    def _call(self, function: str, *arguments: object) -> Any:
        return getattr(pysolvers, f"{self._binding.prefix}_{function}")(*arguments)
