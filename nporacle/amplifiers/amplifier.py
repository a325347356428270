"""What every amplifier offers (Definition 6.5)."""

from collections.abc import Sequence
from typing import Protocol

from nporacle.circuits import Circuit, Signal

__all__ = ["MAX_VOTES", "Amplifier"]

MAX_VOTES = 100_000


class Amplifier(Protocol):
    @property
    def votes(self) -> int: ...

    def log_error(self, delta: float) -> float:
        """ln of the chance of a wrong result, when each vote is independently wrong with probability at most δ."""

    def build(self, circuit: Circuit, votes: Sequence[Signal]) -> Signal: ...
