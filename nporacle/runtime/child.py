"""A forked child process that its parent can always end, and that ends when its parent does."""

import faulthandler
import fcntl
import gc
import os
import select
import signal
import stat
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NoReturn

__all__ = ["Child", "poller"]

_GRACE_MILLISECONDS = 250


class Child:
    """Runs `life` in a child, with the far end of `connection`. Raises `OSError` if there can be no child."""

    def __init__(self, life: Callable[[Connection], None]) -> None:
        # A Ctrl-C that reached the newborn child would send it up its parent's stack.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.connection, far_end = Pipe()
            watched, lifeline = Pipe(duplex=False)
            if (pid := os.fork()) == 0:
                _live(life, far_end, watched)
            self._stop = weakref.finalize(self, _stop, os.getpid(), pid, self.connection, lifeline)
            # The child does the same; whichever runs first, the group exists before it is signalled.
            with suppress(ProcessLookupError, PermissionError):
                os.setpgid(pid, pid)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        far_end.close()
        watched.close()

    def stop(self) -> int:
        """End the child, and every process that it started. Returns its exit status the first time."""
        return self._stop() or 0


def poller(connection: Connection) -> "select.poll":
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
            poller(connection).poll(_GRACE_MILLISECONDS)
            os.killpg(pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return 0


def _live(life: Callable[[Connection], None], connection: Connection, watched: Connection) -> NoReturn:
    """The child's whole life. It must never return into its parent's stack."""
    status = 1
    try:
        _detach(watched)
        _drop_inherited_pipes(keep=(1, 2, connection.fileno(), watched.fileno()))
        life(connection)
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
