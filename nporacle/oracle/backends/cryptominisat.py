"""CryptoMiniSat, which reasons about XOR constraints by Gaussian elimination. Some platforms have no build of it."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from nporacle.errors import UsageError
from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.session import Solver

__all__ = ["CryptoMiniSat", "cryptominisat_solvers"]

# Its opening local search costs 13 ms, which is ten times a typical hash cell. Older releases take no options.
_OPTIONS = {"sls": "0", "lucky": "0", "polar": "false"}
_FIRST_WITH_OPTIONS = (5, 18)
_INTERRUPT_LINE = b"c \n"
# More than any pipe holds, so one read empties it.
_PIPE_BYTES = 1 << 20
# The handler of Ctrl-C and standard output are the whole process's, so threads take turns.
_TURN = threading.Lock()
os.register_at_fork(after_in_child=lambda: _TURN.release() if _TURN.locked() else None)


def cryptominisat_solvers() -> list[Solver]:
    """An empty list if it is not installed."""
    return (
        [Solver("cryptominisat", CryptoMiniSat, CryptoMiniSat.abilities, punctual=True)]
        if find_spec("pycryptosat")
        else []
    )


class CryptoMiniSat(Backend):
    """Through pycryptosat."""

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
        is_satisfiable, values = _keeping_ctrl_c(lambda: self._solver.solve(assumptions, **limit))
        if is_satisfiable is None:
            return Verdict.UNKNOWN
        return Model(values[1:]) if is_satisfiable else Verdict.UNSATISFIABLE


def _keeping_ctrl_c(call: Callable[[], Any]) -> Any:
    """During a call CryptoMiniSat takes Ctrl-C for itself, and its only trace is a line on standard output.

    That line is caught and the signal raised again. Blocking the signal would only send it to another thread, and a
    child process makes short calls three times slower.
    """
    with _TURN:
        trap, entrance = os.pipe()
        os.set_blocking(trap, False)
        output, caught = os.dup(1), b""
        try:
            os.dup2(entrance, 1)
            return call()
        finally:
            os.dup2(output, 1)
            with suppress(BlockingIOError):
                caught = os.read(trap, _PIPE_BYTES)
            for descriptor in (trap, entrance, output):
                os.close(descriptor)
            # It puts Python's handler back in a way that would no longer wake a blocked read.
            signal.siginterrupt(signal.SIGINT, True)
            lines = caught.splitlines(keepends=True)
            if from_other_threads := b"".join(line for line in lines if line != _INTERRUPT_LINE):
                os.write(1, from_other_threads)
            if _INTERRUPT_LINE in lines:
                os.kill(os.getpid(), signal.SIGINT)
