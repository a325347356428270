"""Running jobs on all cores, so that their results and counts depend neither on timing nor on the number of cores.

Every job runs in a fresh fork, even on one core, and sees the results of exactly those jobs that are at least `WINDOW`
places before it. Nothing else that a job does, to a cache or a random generator, reaches any other.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from nporacle.errors import NporacleError
from nporacle.learners.base import Context, Progress
from nporacle.ledger import BudgetSpent, Queries
from nporacle.runtime.child import Crashed, Fork, ready

__all__ = ["WINDOW", "run_jobs"]

WINDOW = 8
"""The most jobs that can run at once."""

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
# How long the children may take to report their counts after the deadline, in turns of waiting.
_GRACE_TURNS = 10


def run_jobs(
    context: Context,
    jobs: Sequence[_Job],
    work: Callable[[Context, _Job], _Result],
    absorb: Callable[[_Result], None],
) -> Iterator[_Result]:
    """Yield each result when it is ready. `absorb` gets them in the jobs' order, and may change what later jobs see."""
    contexts = [replace(context, rng=rng) for rng in context.rng.spawn(len(jobs))]
    if not context.may_fork or len(jobs) == 1:
        for own, job in zip(contexts, jobs, strict=True):
            absorb(result := work(own, job))
            yield result
        return
    pool = _Pool(context)
    try:
        for index, job in enumerate(jobs):
            while len(pool.running) >= _cores() or (index >= WINDOW and index - WINDOW not in pool.results):
                yield from pool.listen()
            if index >= WINDOW:
                absorb(pool.results.pop(index - WINDOW))
            pool.start(index, partial(_serve, work, contexts[index], job))
        while pool.running:
            yield from pool.listen()
        for index in sorted(pool.results):
            absorb(pool.results[index])
    finally:
        pool.stop()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve(work: Callable[[Context, _Job], Any], context: Context, job: _Job, connection: Connection) -> None:
    """Each message is a progress report, the result or an exception, with the queries asked since the last."""

    def send(message: object) -> None:
        queries, context.ledger.queries = context.ledger.queries, Queries()
        connection.send((message, queries))

    context.ledger.queries, context.ledger.watchers = Queries(), []
    try:
        send(work(replace(context, report=send), job))
    except Exception as error:
        send(error)


class _Pool:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.running: dict[Connection, tuple[int, Fork]] = {}
        self.results: dict[int, Any] = {}

    def start(self, index: int, life: Callable[[Connection], None]) -> None:
        try:
            child = Fork(life)
        except OSError as error:
            raise NporacleError(f"cannot start a worker process: {error.strerror}") from error
        self.running[child.connection] = index, child

    def listen(self) -> Iterator[Any]:
        """Wait a moment, and yield the results that arrive. At the deadline, first hear the children out."""
        yield from self._receive()
        try:
            self._context.ledger.check_deadline()
        except BudgetSpent:
            for _ in range(_GRACE_TURNS):
                yield from self._receive()
            raise

    def stop(self) -> None:
        while self.running:
            self.running.popitem()[1][1].stop()

    def _receive(self) -> Iterator[Any]:
        for connection in ready(list(self.running)) if self.running else ():
            index, child = self.running[connection]
            try:
                message, queries = child.receive()
            except Crashed as ending:
                raise NporacleError(f"a worker process crashed ({ending})") from None
            self._context.ledger.merge(queries)
            if isinstance(message, Progress):
                self._context.report(message)
                continue
            self.running.pop(connection)
            child.stop()
            if isinstance(message, BudgetSpent) and self._context.ledger.is_late:
                continue
            if isinstance(message, Exception):
                raise message
            self.results[index] = message
            yield message
