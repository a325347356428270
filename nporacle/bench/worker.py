"""What runs inside a Dask worker: it hands each job to a server process, and waits."""

import os
import subprocess
import sys
from importlib.metadata import version
from multiprocessing.connection import Pipe
from threading import Lock
from typing import Any, cast

from distributed import Reschedule, Worker, WorkerPlugin, get_worker

from nporacle.errors import UsageError
from nporacle.runtime.child import Program

__all__ = ["Servers", "perform"]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# A second death on the same run is taken to be no accident.
_ATTEMPTS = 2


class _Server(Program):
    def __init__(self) -> None:
        self.connection, far_end = Pipe()
        with far_end:
            command = [sys.executable, "-P", "-m", "nporacle.bench.server", str(far_end.fileno())]
            super().__init__(command, [far_end.fileno()], stdin=subprocess.DEVNULL, env=os.environ | _ONE_THREAD)


class Servers(WorkerPlugin):
    """A server for each of the worker's threads, started when first needed."""

    name = "nporacle-servers"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        self.version = version("nporacle")
        self._lock, self._is_closed = Lock(), False
        self._all: list[_Server] = []
        self._idle: list[_Server] = []

    def teardown(self, worker: Worker) -> None:
        with self._lock:
            self._is_closed = True
            for server in self._all:
                server.stop()

    def ask(self, job: bytes) -> dict[str, Any]:
        # A run cannot end its server, so a server that dies was killed from outside, and the run gets another chance.
        for _ in range(_ATTEMPTS):
            server = self._take()
            try:
                server.connection.send_bytes(job)
                outcome = server.connection.recv()
            except (EOFError, OSError):
                server.stop()
            else:
                self._idle.append(server)
                return outcome
        if self._is_closed:
            raise Reschedule
        return {"outcome": "crash", "reason": "the process that starts the runs died"}

    def _take(self) -> _Server:
        with self._lock:
            if self._is_closed:
                raise Reschedule
            if self._idle:
                return self._idle.pop()
            self._all.append(_Server())
            return self._all[-1]


def perform(job: bytes, driver_version: str) -> dict[str, Any]:
    """The job stays pickled, so that the worker need not import the learners."""
    servers = cast(Servers, get_worker().plugins[Servers.name])
    if servers.version != driver_version:
        raise UsageError(f"a worker has nporacle {servers.version}, but this is {driver_version}")
    return servers.ask(job)
