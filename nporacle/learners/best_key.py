"""The best key so far, for a run on a sketch that may not get to its end."""

from collections.abc import Iterator

import numpy as np

from nporacle.circuits import Bits
from nporacle.encodings import GrowingSpace
from nporacle.learners.base import Context, Learned, Outputs, Status

__all__ = ["BestKey"]

# Keys are measured at rounds that double, and then at this interval, since each has to be built as a circuit.
_FIRST_ROUND, _INTERVAL = 8, 32
# Fresh inputs to measure on, for each round so far: where answers are cheap, and where they have a declared cost.
_CHEAP_TESTS, _DEAR_TESTS = 128, 1 / 4
# So many show an error of one in a thousand clearly.
_MOST_TESTS = 1 << 14
# Rounds with no measurable error, after which the user is told that the run may never end.
_PATIENCE = 512
_POINT_FUNCTION = (
    "The best key passes every random test, but others still differ from it on rare inputs, as under a point-function "
    "lock. That can take a query for each key; --timeout or Ctrl-C ends the run and keeps this key."
)


class BestKey:
    """Measures keys on random inputs that the learner never learns from, and keeps the best."""

    def __init__(self, context: Context, outputs: Outputs, growing: GrowingSpace) -> None:
        self._context, self._outputs, self._growing = context, outputs, growing
        self._points = np.zeros((0, context.teacher.inputs), np.bool_)
        self._labels = np.zeros((0, len(outputs)), np.bool_)
        self._best: Bits | None = None
        self._latest: Bits | None = None
        self._flawless_since: int | None = None

    def offer(self, key: Bits | None) -> Iterator[Learned]:
        """Call this in each round. Now and then it yields what the run should keep if it is stopped."""
        self._latest, rounds = key, len(self._growing.space.examples)
        if rounds >= _FIRST_ROUND and (rounds.bit_count() == 1 or not rounds % _INTERVAL):
            yield from self.measure(rounds * (_DEAR_TESTS if self._context.ledger.query_cost else _CHEAP_TESTS))

    def finish(self) -> Iterator[Learned]:
        """A limit on queries leaves the time to measure the last key well."""
        ledger = self._context.ledger
        yield from self.measure(0 if ledger.query_cost or ledger.is_late else _MOST_TESTS)

    def measure(self, tests: float) -> Iterator[Learned]:
        """Compare the latest key with the best, on about this many inputs."""
        context, space = self._context, self._growing.space
        if self._latest is None or context.teacher.is_partial:
            return
        # Under a limit on checks, they are all left for the closing ones.
        if "check" not in context.ledger.limits and (more := int(min(tests, _MOST_TESTS)) - len(self._points)) > 0:
            points, labels = context.teacher.tests(more)
            self._points = np.vstack([self._points, points])
            self._labels = np.vstack([self._labels, labels[:, self._outputs]])
        keys = np.array([self._latest] + [self._best] * (self._best is not None))
        wrong = [space.universal.mistakes(key, self._points, self._labels).any(axis=1).sum() for key in keys]
        self._best, mistakes, tests = keys[np.argmin(wrong)], int(min(wrong)), len(self._points)
        details, note = self._growing.details(self._best), "The key is the best so far, and is not proved."
        if tests:
            details |= {"error": mistakes / tests, "tests": tests}
            note += f" Some output is wrong on {mistakes:,} of {tests:,} random inputs."
        rounds = len(space.examples)
        self._flawless_since = None if mistakes or not tests else self._flawless_since or rounds
        if self._flawless_since and rounds > self._flawless_since + _PATIENCE:
            context.ledger.announce(_POINT_FUNCTION, keep=False)
        yield Learned(self._outputs, Status.BUDGET, space.universal.concept(self._best), details=details, notes=[note])
