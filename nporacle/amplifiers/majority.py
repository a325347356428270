"""Majority, by adders and a comparator (Lemma 6.3 and Fact 6.4)."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from nporacle.amplifiers.amplifier import MAX_VOTES, Amplifier
from nporacle.circuits import Circuit, Signal
from nporacle.circuits.arithmetic import at_least, count_true
from nporacle.errors import UsageError
from nporacle.sampling.tails import log_binomial_tail

__all__ = ["Majority"]


@dataclass(frozen=True)
class Majority(Amplifier):
    """True if most votes are."""

    votes: int

    @classmethod
    def least(cls, delta: float, log_error: float) -> "Majority":
        """The fewest votes whose error is at most exp(`log_error`).

        >>> import math
        >>> Majority.least(0.25, math.log(2**-20)), Majority.least(0.1, math.log(2**-20))
        (Majority(votes=79), Majority(votes=23))
        """
        odd = range(1, MAX_VOTES, 2)
        position = bisect_left(odd, True, key=lambda votes: cls(votes).log_error(delta) <= log_error)
        if position == len(odd):
            raise UsageError(f"a majority needs over {MAX_VOTES:,} votes at delta = {delta}; choose a smaller delta")
        return cls(odd[position])

    @classmethod
    def fixed(cls, inputs: int, votes: int | None) -> "Majority":
        return cls(votes or 48 * max(inputs, 1))

    def log_error(self, delta: float) -> float:
        return log_binomial_tail(self.votes, (self.votes + 1) // 2, delta)

    def build(self, circuit: Circuit, votes: Sequence[Signal]) -> Signal:
        return at_least(circuit, count_true(circuit, votes), (self.votes + 1) // 2)
