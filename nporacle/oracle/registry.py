"""From a solver's name to its back end."""

from functools import partial

from nporacle.errors import UsageError, unknown_name
from nporacle.oracle.backends.cryptominisat import cryptominisat_solvers
from nporacle.oracle.backends.executable import Executable, parse_command
from nporacle.oracle.backends.gauss import Gauss
from nporacle.oracle.backends.ipasir import Ipasir, load_library
from nporacle.oracle.backends.picosat import PicoSat
from nporacle.oracle.backends.pysat import pysat_name, pysat_solvers
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.session import Solver
from nporacle.runtime.loader import Parts, part_name

__all__ = [
    "DEFAULT",
    "DEFAULT_CELL_SOLVER",
    "DEFAULT_SOLVER",
    "DEFAULT_XOR_SOLVER",
    "SolverSpec",
    "find_solver",
    "solver_names",
]

SolverSpec = str | type[Backend]
"""A name from `nporacle solvers`, `exec:COMMAND`, `ipasir:LIBRARY`, `module:Class`, or a back end's class."""

DEFAULT = "default"
"""The name for the solvers that are used when none is named."""
DEFAULT_SOLVER = "cadical195"
DEFAULT_XOR_SOLVER = "cryptominisat" if cryptominisat_solvers() else DEFAULT_SOLVER
DEFAULT_CELL_SOLVER = "gauss"
_OUTSIDE = Parts("solver", "solvers", Backend, {}, are_classes=True)


def solver_names() -> list[str]:
    """The built-in solvers, and then those that installed packages register."""
    return list(dict.fromkeys([*_built_in(), *_OUTSIDE.names()]))


def find_solver(spec: SolverSpec | Solver) -> Solver:
    """Raises `UsageError` if there is no such solver, or it cannot be loaded."""
    if isinstance(spec, Solver):
        return spec
    if not isinstance(spec, str):
        return _outside(spec)
    prefix, colon, rest = spec.partition(":")
    if colon and prefix == "exec":
        return Solver(spec, partial(Executable, spec, parse_command(rest)), Executable.abilities, outside=True)
    if colon and prefix == "ipasir":
        return Solver(spec, partial(Ipasir, load_library(rest)), Ipasir.abilities, outside=True)
    if not colon and pysat_name(spec.lower()) not in _built_in() and spec not in _OUTSIDE.names():
        raise unknown_name("solver", spec, solver_names())
    return _built_in().get(pysat_name(spec.lower())) or _outside(spec)


def _built_in() -> dict[str, Solver]:
    solvers = [
        *cryptominisat_solvers(),
        Solver(DEFAULT_CELL_SOLVER, Gauss, Gauss.abilities, punctual=True, takes_cells=True, warm_up=Gauss.warm_up),
        Solver("pycosat", PicoSat, PicoSat.abilities),
        *pysat_solvers(),
    ]
    return {solver.name: solver for solver in sorted(solvers, key=lambda solver: solver.name)}


def _outside(spec: SolverSpec) -> Solver:
    backend, name = _OUTSIDE.find(spec), part_name(spec)
    if not isinstance(backend.abilities, Abilities):
        raise UsageError(f"the abilities of solver {name!r} are not an nporacle.oracle.Abilities")
    return Solver(name, backend, backend.abilities, outside=True)
