"""A child process that holds a solver, so that a call can be stopped and a crash survived.

The child is forked. It therefore starts in milliseconds, can take over a solver in mid-search, and knows any class
that its parent does, even one from a notebook.
"""

from functools import partial
from multiprocessing.connection import Connection

from nporacle.errors import SolverError
from nporacle.ledger import Ledger
from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.session import Call, Session, Solver
from nporacle.runtime.child import Crashed, Fork

__all__ = ["Worker"]


class Worker:
    """Continues `session` in a child. The caller's own copy of it is no longer needed."""

    def __init__(self, solver: Solver, session: Session) -> None:
        self._name = solver.name
        self._is_new_formula = False
        try:
            self._child = Fork(partial(_serve, solver, session))
        except OSError as error:
            raise SolverError(f"cannot start a process for solver {solver.name!r}: {error.strerror}") from error

    def solve(self, call: Call, ledger: Ledger) -> Model | Verdict:
        """As `Session.solve`. After any exception the worker is fit only to be stopped."""
        self._child.send((self._is_new_formula, *call))
        self._is_new_formula = False
        try:
            reply = self._child.receive(ledger.check_deadline)
        except Crashed as ending:
            raise SolverError(f"solver {self._name!r} crashed ({ending})") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def forget(self) -> None:
        """Begin the next call with an empty formula."""
        self._is_new_formula = True

    def stop(self) -> None:
        """End the child, and every process that it started."""
        self._child.stop()


def _serve(solver: Solver, session: Session, connection: Connection) -> None:
    while True:
        is_new_formula, *call = connection.recv()
        if is_new_formula:
            session.close()
            session = Session(solver)
        try:
            connection.send(session.solve(Call(*call)))
        except (SolverError, MemoryError) as error:
            connection.send(error)
