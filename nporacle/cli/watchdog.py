"""A backstop for `--timeout`, for work that cannot watch the ledger: reading a huge file, or compiling a kernel."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["interrupt_after"]

# The run's own deadline comes first, since it stops at a tidy point.
_GRACE_SECONDS = 1.0
_LONGEST_SECONDS = 1e8


@contextmanager
def interrupt_after(timeout: float | None) -> Iterator[None]:
    """Act as Ctrl-C does, shortly after `timeout`."""
    if timeout is None or not 0 < timeout < _LONGEST_SECONDS:
        yield
        return
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, timeout + _GRACE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
