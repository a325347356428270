"""Equivalence queries answered by random tests. This turns any exact learner into a PAC learner (Theorem 2.1)."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.errors import UsageError
from nporacle.ledger import Ledger, QueryKind
from nporacle.spectra.product import Product
from nporacle.targets.target import Target
from nporacle.teachers.counted import Examiner
from nporacle.teachers.interface import Accepted, Approximation, Example

__all__ = ["Checking", "SampledExaminer"]

MAX_TESTS = 1 << 24
_FIRST_BATCH = 32
_LARGEST_BATCH = 4096
# Long terms and clauses are met only by inputs that are mostly ones or mostly zeros.
_BIASES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 4, 7 / 8, 15 / 16, 31 / 32)
_MIXED = "half uniform, half with every bit 1 at a rate drawn from 1/32, 1/16, 1/8, 1/4 and their complements"


@dataclass(frozen=True)
class Checking:
    """How hard a black box's hypotheses are tested."""

    checks: int = 65_536
    """The tests that a hypothesis must pass, from which ε follows. With this many inputs or fewer, all are tried."""
    epsilon: float | None = None
    """If given, the number of tests follows from it instead."""
    delta: float = 0.01

    def __post_init__(self) -> None:
        if not 1 <= self.checks <= MAX_TESTS:
            raise UsageError(f"the number of checks must be from 1 to {MAX_TESTS:,}")
        if not 0 < self.delta < 1 or not (self.epsilon is None or 0 < self.epsilon < 1):
            raise UsageError("the tests' epsilon and delta must lie between 0 and 1")


class SampledExaminer(Examiner):
    """Query i is given the risk δ / (i (i + 1)), and these add up to δ.

    All queries read one stream of labelled tests. Those up to a counterexample are used up. Those that an accepted
    hypothesis passed serve the next output too, at the price that the outputs' errors add up.
    """

    is_exact = False

    def __init__(
        self,
        target: Target,
        outputs: int,
        checking: Checking,
        kind: QueryKind,
        ledger: Ledger,
        rng: np.random.Generator,
        distribution: Product | None = None,
    ) -> None:
        """Checks mix uniform and biased inputs; examples follow `distribution`. ε is shared among `outputs`."""
        self._target, self._outputs, self._checking = target, outputs, checking
        self._kind, self._ledger, self._rng = kind, ledger, rng
        self._batches: deque[tuple[np.ndarray, Bits]] = deque()  # packed points, and labels
        self._distribution = distribution or Product(len(target.input_names))
        self._queries = 0
        self._epsilon = 0.0

    def examine(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        self._queries += 1
        log_odds = math.log(self._queries * (self._queries + 1) / self._checking.delta)
        needed = self._checking.checks
        if self._checking.epsilon is not None:
            needed = math.ceil(log_odds * self._outputs / (self._checking.epsilon * len(outputs)))
            if needed > MAX_TESTS:
                raise UsageError(
                    f"epsilon = {self._checking.epsilon} needs {needed:,} tests; the limit is {MAX_TESTS:,}"
                )
        passed = index = 0
        while passed < needed:
            self._ledger.check_deadline()
            if index == len(self._batches):
                self._batches.append(self._draw(min(max(passed, _FIRST_BATCH), _LARGEST_BATCH, needed - passed)))
            packed, labels = self._batches[index]
            points = np.unpackbits(packed, axis=1, count=len(self._target.input_names)).view(np.bool_)
            wanted = labels[:, list(outputs)]
            for row in np.flatnonzero((hypothesis.simulate(points) != wanted).any(axis=1)):
                for _ in range(index):
                    self._batches.popleft()
                self._batches[0] = (packed[row + 1 :], labels[row + 1 :])
                return Example(points[row].copy(), wanted[row])
            passed, index = passed + len(points), index + 1
        self._epsilon = min(self._epsilon + log_odds / needed, 1)
        distribution = _MIXED if self._kind == "check" else str(self._distribution)
        return Accepted(Approximation(self._epsilon, self._checking.delta, distribution))

    def _draw(self, count: int) -> tuple[np.ndarray, Bits]:
        # A limit is used to the last query, since these few may hold the counterexample.
        count = int(max(min(count, self._ledger.remaining(self._kind)), 1))
        self._ledger.charge(self._kind, count)
        points = self._distribution.draw(self._rng, count)
        if self._kind == "check":
            biased = self._rng.random(count) < 0.5
            shape = points[biased].shape
            points[biased] = self._rng.random(shape, np.float32) < self._rng.choice(_BIASES, (shape[0], 1))
        return np.packbits(points, axis=1), self._target.evaluate(points)
