"""Running a plan on Dask, a window of runs at a time, so that the driver's memory does not grow with the suite."""

import logging
import pickle
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from tempfile import TemporaryDirectory
from typing import Any

import dask
from dask.system import CPU_COUNT
from dask.utils import key_split
from distributed import Client, Future, KilledWorker, LocalCluster, as_completed
from distributed.comm.addressing import resolve_address

from nporacle.bench.plan import Plan
from nporacle.bench.store import Store
from nporacle.bench.worker import Servers, perform
from nporacle.errors import NporacleError, UsageError

__all__ = ["connect", "run_pending"]

# A scheduler that is there answers well within this.
_CONNECT_SECONDS = 10
# Runs submitted ahead, so that no thread waits for the driver.
_RUNS_PER_THREAD, _LEAST_WINDOW = 4, 16
# Counting the threads is a call to the scheduler.
_SUBMISSIONS_BETWEEN_COUNTS = 64
# Dask keeps a history of its tasks, which would otherwise grow in the driver for a hundred thousand of them.
_LOCAL_SETTINGS = {
    "distributed.admin.low-level-log-length": 100,
    "distributed.admin.log-length": 100,
    "distributed.admin.system-monitor.log-length": 100,
    "distributed.scheduler.dashboard.tasks.task-stream-length": 100,
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def connect(scheduler: str | None, jobs: int | None = None) -> Iterator[Client]:
    """A client of that scheduler, or of a cluster within this process that runs `jobs` at once."""
    if scheduler is not None and jobs is not None:
        raise UsageError("--jobs sizes the local cluster; with --scheduler, the workers' threads decide")
    with ExitStack() as stack:
        cluster = None
        if scheduler is None:
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            # The runs have processes of their own, so threads will do. Whoever can reach a scheduler can run code
            # on it, so even on loopback it asks for a key that only this process holds.
            cluster = LocalCluster(
                n_workers=1,
                threads_per_worker=jobs or CPU_COUNT,
                processes=False,
                security=True,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=None,
                silence_logs=logging.CRITICAL,
                local_directory=stack.enter_context(TemporaryDirectory()),
            )
            stack.enter_context(cluster)
        try:
            # A client that fails on a malformed address takes many seconds to clean up.
            if scheduler is not None:
                resolve_address(scheduler)
            client = stack.enter_context(Client(scheduler or cluster, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach a Dask scheduler at {scheduler!r}: {error}") from None
        try:
            client.register_plugin(Servers())
        except ImportError as error:
            raise UsageError(f"the scheduler and every worker need nporacle[bench] installed: {error}") from None
        yield client


def run_pending(plan: Plan, store: Store, client: Client, on_stored: Callable[[], None]) -> None:
    """Run whatever `store` lacks, and store each outcome as it arrives."""
    arrivals, ours = as_completed(loop=client.loop), version("nporacle")
    running: dict[Future[Any], str] = {}
    # With names of its own, this driver never gets what the cluster kept for an earlier one.
    prefix = secrets.token_hex(4)

    def collect() -> None:
        batch = arrivals.next_batch()
        store.add({running.pop(future): _outcome(future) for future in batch})
        on_stored()

    try:
        window = _LEAST_WINDOW
        for number, run in enumerate(run for run in plan if not store.has(run.key)):
            if run.key in running.values():
                continue
            if number % _SUBMISSIONS_BETWEEN_COUNTS == 0:
                window = max(_RUNS_PER_THREAD * sum(client.nthreads().values()), _LEAST_WINDOW)
                # Dask would remember the name of every task, up to a hundred thousand.
                key_split.cache_clear()
            future = client.submit(perform, pickle.dumps(run.job), ours, key=("nporacle", prefix, number))
            running[future] = run.key
            arrivals.add(future)
            while len(running) >= window:
                collect()
        while running:
            collect()
    except (CancelledError, OSError):
        raise NporacleError("lost the connection to the scheduler; the same command resumes") from None


def _outcome(future: "Future[Any]") -> dict[str, Any]:
    try:
        return future.result()
    except KilledWorker:
        return {"outcome": "crash", "reason": "several workers died while they held this run"}
