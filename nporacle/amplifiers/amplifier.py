"""What every amplifier offers (Definition 6.5)."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from nporacle.circuits import Circuit, Signal
from nporacle.errors import UsageError

__all__ = ["MAX_VOTES", "Amplifier"]

# Each vote is a copy of a concept in the hypothesis, so more would not fit in memory.
MAX_VOTES = 100_000


class Amplifier(ABC):
    """Turns `votes` sampled concepts into one hypothesis."""

    if TYPE_CHECKING:

        @property
        def votes(self) -> int: ...

    @classmethod
    @abstractmethod
    def least(cls, delta: float, log_error: float) -> Self:
        """The one with the fewest votes whose error is at most exp(`log_error`)."""

    @classmethod
    def default_delta(cls, inputs: int) -> float:
        """The δ that is used unless the user gives one."""
        return 0.25

    @classmethod
    def fixed(cls, inputs: int, votes: int | None) -> Self:
        """The one with so many votes or, for None, with those of Lemma 6.3."""
        raise UsageError(f"the amplifier {cls.__name__} takes no fixed number of votes")

    @abstractmethod
    def log_error(self, delta: float) -> float:
        """ln of the chance of a wrong result, when each vote is independently wrong with probability at most δ."""

    @abstractmethod
    def build(self, circuit: Circuit, votes: Sequence[Signal]) -> Signal:
        """The amplified value of the votes, built in `circuit`."""
