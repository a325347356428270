"""An AND of ORs. Over DNF formulas it makes a hypothesis of depth three (Lemma 6.3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nporacle.amplifiers.amplifier import MAX_VOTES, Amplifier
from nporacle.circuits import Circuit, Signal
from nporacle.errors import UsageError

__all__ = ["AndOfOrs"]


@dataclass(frozen=True)
class AndOfOrs(Amplifier):
    """True if each of `ors` groups of votes has a true one."""

    ors: int
    """The fan-in of the AND."""
    width: int
    """The fan-in of each OR."""

    @classmethod
    def least(cls, delta: float, log_error: float) -> "AndOfOrs":
        """The fan-ins with the fewest votes whose error is at most exp(`log_error`)."""
        fitting = []
        for width in range(1, math.isqrt(MAX_VOTES) * 4):
            # More ORs cure false ones but cause false zeros, so only the least number that cures them can do.
            log_or_fires = math.log1p(-((1 - delta) ** width))
            if log_or_fires * (MAX_VOTES // width) > log_error:
                break
            amplifier = cls(max(math.ceil(log_error / log_or_fires), 1), width)
            if amplifier.log_error(delta) <= log_error:
                fitting.append(amplifier)
        if not fitting:
            raise UsageError(f"an AND of ORs needs over {MAX_VOTES:,} votes at delta = {delta}; choose a smaller delta")
        return min(fitting, key=lambda amplifier: amplifier.votes)

    @classmethod
    def default_delta(cls, inputs: int) -> float:
        return 1 / max(inputs, 4) ** 2

    @classmethod
    def fixed(cls, inputs: int, votes: int | None) -> "AndOfOrs":
        if votes is not None:
            raise UsageError("a number of votes applies to the majority amplifier only")
        fan_in = math.ceil(2 * inputs / math.log2(inputs)) if inputs > 1 else 2
        return cls(fan_in, fan_in)

    @property
    def votes(self) -> int:
        return self.ors * self.width

    def log_error(self, delta: float) -> float:
        false_one = self.ors * math.log1p(-((1 - delta) ** self.width))
        or_fails = delta**self.width
        # Where that underflows, the union bound is exact to within rounding.
        false_zero = (
            math.log(-math.expm1(self.ors * math.log1p(-or_fails)))
            if or_fails > 1e-300
            else math.log(self.ors) + self.width * math.log(delta)
        )
        return max(false_one, false_zero)

    def build(self, circuit: Circuit, votes: Sequence[Signal]) -> Signal:
        return circuit.all_(
            circuit.any_(votes[start : start + self.width]) for start in range(0, self.votes, self.width)
        )
