"""From a solver's name to its back end."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.metadata import entry_points
from pathlib import Path

from nporacle.errors import UsageError, unknown_name
from nporacle.oracle.backends.cryptominisat import CryptoMiniSat
from nporacle.oracle.backends.executable import Executable, parse_command
from nporacle.oracle.backends.ipasir import Ipasir, load_library
from nporacle.oracle.backends.picosat import PicoSat
from nporacle.oracle.backends.pysat import pysat_name, pysat_solvers
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.session import Solver

__all__ = ["DEFAULT_SOLVER", "DEFAULT_XOR_SOLVER", "SolverSpec", "find_solver", "solver_names"]

SolverSpec = str | type[Backend]
"""A name from `nporacle solvers`, `exec:COMMAND`, `ipasir:LIBRARY`, `module:Class`, or a back end's class."""

DEFAULT_SOLVER = "cadical195"
DEFAULT_XOR_SOLVER = "cryptominisat"
_ENTRY_POINT_GROUP = "nporacle.solvers"


def solver_names() -> list[str]:
    """The built-in solvers, and then those that installed packages register."""
    return list(dict.fromkeys([*_built_in(), *sorted(entry_points(group=_ENTRY_POINT_GROUP).names)]))


def find_solver(spec: SolverSpec | Solver) -> Solver:
    """Raises `UsageError` if there is no such solver, or it cannot be loaded."""
    if isinstance(spec, Solver):
        return spec
    if not isinstance(spec, str):
        return _from_class(getattr(spec, "__name__", repr(spec)), spec)
    prefix, colon, rest = spec.partition(":")
    if colon and prefix == "exec":
        return Solver(spec, partial(Executable, spec, parse_command(rest)), Executable.abilities, outside=True)
    if colon and prefix == "ipasir":
        return Solver(spec, partial(Ipasir, load_library(rest)), Ipasir.abilities, outside=True)
    if colon:
        return _from_import(spec, lambda: getattr(_import_from_here(prefix), rest))
    if solver := _built_in().get(pysat_name(spec.lower())):
        return solver
    for entry in entry_points(group=_ENTRY_POINT_GROUP, name=spec):
        return _from_import(spec, entry.load)
    raise unknown_name("solver", spec, solver_names())


def _built_in() -> dict[str, Solver]:
    solvers = [
        Solver("cryptominisat", CryptoMiniSat, CryptoMiniSat.abilities, punctual=True),
        Solver("pycosat", PicoSat, PicoSat.abilities),
        *pysat_solvers(),
    ]
    return {solver.name: solver for solver in sorted(solvers, key=lambda solver: solver.name)}


def _import_from_here(module: str) -> object:
    """An installed command, unlike `python -m`, does not search the current directory by itself."""
    here = str(Path.cwd())
    sys.path.insert(0, here)
    try:
        invalidate_caches()
        return import_module(module)
    finally:
        sys.path.remove(here)


def _from_import(name: str, load: Callable[[], object]) -> Solver:
    try:
        loaded = load()
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load solver {name!r}: {type(error).__name__}: {error}") from error
    return _from_class(name, loaded)


def _from_class(name: str, backend: object) -> Solver:
    if not (isinstance(backend, type) and issubclass(backend, Backend)):
        raise UsageError(f"solver {name!r} is not a subclass of nporacle.oracle.Backend")
    if inspect.isabstract(backend):
        raise UsageError(f"solver {name!r} does not define {' or '.join(sorted(backend.__abstractmethods__))}")
    if not isinstance(backend.abilities, Abilities):
        raise UsageError(f"the abilities of solver {name!r} are not an nporacle.oracle.Abilities")
    return Solver(name, backend, backend.abilities, outside=True)
