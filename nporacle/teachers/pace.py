"""Telling the user how long a black box's checks will take."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from time import monotonic

__all__ = ["Pace", "Report"]

Report = Callable[[Sequence[int], str], None]
"""Takes the outputs under test, and a few words."""

# Quicker examinations are not worth a word.
_QUIET_SECONDS = 0.5


class Pace:
    """Follows one examination at a time."""

    def __init__(self, report: Report | None) -> None:
        self._report = report
        self.start((), 0)

    def start(self, outputs: Sequence[int], total: int, done: int = 0) -> None:
        """`done` of the `total` checks need no further answer."""
        self._outputs, self._total, self._done, self._asked, self._start = outputs, total, done, 0, monotonic()

    def advance(self, asked: int) -> None:
        """So many more have been answered."""
        self._asked += asked
        if self._report and asked and (seconds := monotonic() - self._start) > _QUIET_SECONDS:
            done = min(self._done + self._asked, self._total)
            left = timedelta(seconds=round(seconds / self._asked * (self._total - done)))
            self._report(self._outputs, f"check {done:,} of {self._total:,}, {left} to go")
