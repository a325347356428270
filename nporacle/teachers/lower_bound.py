"""The adversary of Lemma 6.17, against which membership queries alone cannot learn a small DNF."""

import numpy as np

from nporacle.circuits import Bits
from nporacle.errors import UsageError
from nporacle.ledger import Ledger
from nporacle.runtime.arguments import checked
from nporacle.targets.target import Target

__all__ = ["LowerBoundAdversary"]


class LowerBoundAdversary(Target):
    """A monotone DNF of k + 1 terms on n inputs, whose last term is chosen as late as possible.

    The inputs form k blocks, and each block is a term. The last term lacks one input of each block, so it adds a
    single true point: one of the (n/k)^k candidates with exactly one 0 in each block. The adversary answers 0 to
    every candidate but the last. Spot checks are queries like any other, and rule out candidates too.

    >>> adversary = LowerBoundAdversary(2, 1)
    >>> adversary.evaluate(np.array([[1, 0], [0, 1], [1, 0]], bool)).ravel().tolist(), adversary.bound
    ([False, True, False], 1)
    """

    @checked
    def __init__(self, inputs: int, blocks: int) -> None:
        if blocks < 1 or inputs < 2 * blocks or inputs % blocks:
            raise UsageError(f"{inputs} inputs do not split into {blocks} equal blocks of two or more")
        self.input_names, self.output_names = [f"x{index}" for index in range(inputs)], ["y0"]
        self._shape = (blocks, inputs // blocks)
        self.bound: int = (inputs // blocks) ** blocks - 1
        """No learner knows the function after fewer queries."""
        self._refused: set[bytes] = set()

    @property
    def remaining(self) -> int:
        """How many functions of the class fit the answers so far."""
        return self.bound + 1 - len(self._refused)

    def open(self, ledger: Ledger) -> None:
        self._refused = set()

    def identity(self) -> dict[str, str]:
        raise UsageError("the adversary's answers depend on the order of the queries, so they cannot be journalled")

    def evaluate(self, points: Bits) -> Bits:
        zeros = (~points).reshape(len(points), *self._shape).sum(axis=2)
        answers = (zeros == 0).any(axis=1)
        for row in np.flatnonzero((zeros == 1).all(axis=1)):
            candidate = np.packbits(points[row]).tobytes()
            if self.remaining > 1:
                self._refused.add(candidate)
            answers[row] = candidate not in self._refused
        return answers[:, None]
