"""Progress on standard error for `count` and `sample`, whose single queries can be long."""

import sys

from nporacle.ledger import Ledger

__all__ = ["TickingLedger"]

# A shorter run needs no sign of life.
_FIRST_SECONDS = 2
# The gap between lines grows with the run, so that a night's log stays short.
_LEAST_GAP_SECONDS, _GAP_SHARE = 5, 0.1


class TickingLedger(Ledger):
    """Prints a line now and then. Whatever runs or waits for long looks at the deadline, so no thread is needed."""

    def __init__(self, timeout: float | None) -> None:
        super().__init__(timeout)
        self._stage = "listing models"
        self._due: float = _FIRST_SECONDS

    def report(self, stage: str) -> None:
        self._stage = stage

    def check_deadline(self) -> None:
        if (seconds := self.seconds) >= self._due:
            self._due = seconds + max(_LEAST_GAP_SECONDS, _GAP_SHARE * seconds)
            print(f"{seconds:.0f} s, {self.queries.np:,} NP queries: {self._stage}", file=sys.stderr)
        super().check_deadline()
