"""Any shared library with IPASIR, the SAT competitions' incremental interface."""

import ctypes
from pathlib import Path

from nporacle.errors import UsageError
from nporacle.oracle.answers import Verdict
from nporacle.oracle.interface import Abilities, Backend

__all__ = ["Ipasir", "load_library"]

# What `ipasir_solve` returns.
_SATISFIABLE, _UNSATISFIABLE = 10, 20
_HANDLE, _LITERAL = ctypes.c_void_p, ctypes.c_int32
_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "ipasir_init": (_HANDLE, []),
    "ipasir_add": (None, [_HANDLE, _LITERAL]),
    "ipasir_assume": (None, [_HANDLE, _LITERAL]),
    "ipasir_solve": (ctypes.c_int, [_HANDLE]),
    "ipasir_val": (_LITERAL, [_HANDLE, _LITERAL]),
    "ipasir_release": (None, [_HANDLE]),
}


def load_library(name: str) -> ctypes.CDLL:
    """`name` is a path, or a name that the system's loader knows."""
    if not name:
        raise UsageError("ipasir: needs a shared library, as in ipasir:./libsolver.so")
    path = Path(name).expanduser()
    try:
        library = ctypes.CDLL(str(path.resolve()) if path.exists() else name)
    except OSError as error:
        raise UsageError(f"cannot load the IPASIR library {name!r}: {error}") from error
    for symbol, (result, arguments) in _SIGNATURES.items():
        if not hasattr(library, symbol):
            raise UsageError(f"{name!r} is not an IPASIR library: it has no {symbol}")
        function = getattr(library, symbol)
        function.restype, function.argtypes = result, arguments
    return library


class Ipasir(Backend):
    """One solver of a loaded library."""

    abilities = Abilities(incremental=True)

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._handle = library.ipasir_init()
        self._variables = 0

    def add_clause(self, literals: list[int]) -> None:
        self._variables = max(self._variables, *map(abs, literals))
        for literal in (*literals, 0):
            self._library.ipasir_add(self._handle, literal)

    def solve(self, assumptions: list[int], conflicts: int | None) -> list[int] | Verdict:
        for literal in assumptions:
            self._library.ipasir_assume(self._handle, literal)
        status = self._library.ipasir_solve(self._handle)
        if status != _SATISFIABLE:
            return Verdict.UNSATISFIABLE if status == _UNSATISFIABLE else Verdict.UNKNOWN
        value = self._library.ipasir_val
        return [variable for variable in range(1, self._variables + 1) if value(self._handle, variable) > 0]

    def close(self) -> None:
        self._library.ipasir_release(self._handle)
