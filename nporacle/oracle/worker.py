"""A child process that holds a solver, so that a call can be stopped and a crash survived.

The child is forked. It therefore starts in milliseconds, can take over a solver in mid-search, and knows any class
that its parent does, even one from a notebook.
"""

import faulthandler
import fcntl
import gc
import os
import select
import signal
import stat
import sys
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NoReturn

from nporacle.errors import SolverError
from nporacle.ledger import Ledger
from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.session import Call, Session, Solver

__all__ = ["Worker"]

_POLL_MILLISECONDS = 50
_GRACE_MILLISECONDS = 250


class Worker:
    """Continues `session` in a child. The caller's own copy of it is no longer needed."""

    def __init__(self, solver: Solver, session: Session) -> None:
        self._name = solver.name
        self._is_new_formula = False
        # A Ctrl-C that reached the newborn child would send it up its parent's stack.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._connection, far_end = Pipe()
            watched, lifeline = Pipe(duplex=False)
            if (pid := os.fork()) == 0:
                _live(solver, session, far_end, watched)
            self._stop = weakref.finalize(self, _stop, os.getpid(), pid, self._connection, lifeline)
            # The child does the same; whichever runs first, the group exists before it is signalled.
            with suppress(ProcessLookupError, PermissionError):
                os.setpgid(pid, pid)
        except OSError as error:
            raise SolverError(f"cannot start a process for solver {solver.name!r}: {error.strerror}") from error
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        far_end.close()
        watched.close()
        self._replies = _poller(self._connection)

    def solve(self, call: Call, ledger: Ledger) -> Model | Verdict:
        """As `Session.solve`. After any exception the worker is fit only to be stopped."""
        try:
            self._connection.send((self._is_new_formula, *call))
            self._is_new_formula = False
            while not self._replies.poll(_POLL_MILLISECONDS):
                ledger.check_deadline()
            reply = self._connection.recv()
        except (EOFError, OSError):
            raise SolverError(f"solver {self._name!r} crashed ({describe_exit(self._stop() or 0)})") from None
        if isinstance(reply, SolverError):
            raise reply
        return reply

    def forget(self) -> None:
        """Begin the next call with an empty formula."""
        self._is_new_formula = True

    def stop(self) -> None:
        """End the child, and every process that it started."""
        self._stop()


def describe_exit(status: int) -> str:
    """Words for an exit status as `subprocess` gives it."""
    return f"exit status {status}" if status >= 0 else f"signal {-status}: {signal.strsignal(-status)}"


def _poller(connection: Connection) -> "select.poll":
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    return poller


def _stop(owner: int, pid: int, connection: Connection, lifeline: Connection) -> int:
    if os.getpid() != owner:
        return 0
    with connection, lifeline:
        # The first signal lets a child that runs an executable collect it, so that no zombie is left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGTERM)
            _poller(connection).poll(_GRACE_MILLISECONDS)
            os.killpg(pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return 0


def _live(solver: Solver, session: Session, connection: Connection, watched: Connection) -> NoReturn:
    """The child's whole life. It must never return into its parent's stack."""
    status = 1
    try:
        _detach(watched)
        _drop_inherited_pipes(keep=(1, 2, connection.fileno(), watched.fileno()))
        while True:
            is_new_formula, *call = connection.recv()
            if is_new_formula:
                session.close()
                session = Session(solver)
            try:
                connection.send(session.solve(Call(*call)))
            except SolverError as error:
                connection.send(error)
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    finally:
        os._exit(status)


def _detach(watched: Connection) -> None:
    # In a group of its own, the child misses the terminal's Ctrl-C, and the parent can end it with its descendants.
    os.setpgid(0, 0)
    for number in (signal.SIGTERM, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    # If the parent is killed outright, its end of this pipe closes, and the kernel ends the group with SIGIO.
    fcntl.fcntl(watched, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
    # The parent's garbage is not the child's to finalise, and a crash is the parent's to report.
    gc.freeze()
    faulthandler.disable()
    # Standard output is for results, whatever the solver prints.
    os.dup2(2, 1)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)


def _drop_inherited_pipes(keep: tuple[int, ...]) -> None:
    """While the child holds a copy of a pipe or socket, whoever is at its far end cannot see the parent close it."""
    # Replaced, not closed: inherited objects still hold these numbers.
    null = os.open(os.devnull, os.O_RDWR)
    for number in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
        with suppress(OSError):
            if number not in keep and stat.S_IFMT(os.fstat(number).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK):
                os.dup2(null, number, inheritable=False)
