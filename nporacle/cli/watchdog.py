"""Making every request to stop act as Ctrl-C does, so that a run keeps what it has learned."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["stoppable"]

# The alarm backs up `--timeout` in work that cannot watch the ledger, such as reading a huge file. The run's own
# deadline comes first, since it stops at a tidy point.
_GRACE_SECONDS = 1.0
_LONGEST_SECONDS = 1e8
_REQUESTS = (signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


@contextmanager
def stoppable(timeout: float | None) -> Iterator[None]:
    """Raise `KeyboardInterrupt`, once, at SIGTERM or SIGHUP or soon after `timeout`. Afterwards they are ignored.

    Schedulers often send several, and a later one must not cut short the saving of the result.
    """
    is_running = True

    def interrupt(*_: object) -> None:
        nonlocal is_running
        if is_running:
            is_running = False
            raise KeyboardInterrupt

    for number in _REQUESTS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as `nohup` leaves it
            signal.signal(number, interrupt)
    if timeout is not None and 0 < timeout < _LONGEST_SECONDS:
        signal.setitimer(signal.ITIMER_REAL, timeout + _GRACE_SECONDS)
    try:
        yield
    finally:
        is_running = False
        signal.setitimer(signal.ITIMER_REAL, 0)
