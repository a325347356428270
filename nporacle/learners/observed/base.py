"""What a learner from recorded rows is given, and what it offers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.oracle import Oracles

__all__ = ["Method", "Offer", "Rows"]


@dataclass(frozen=True)
class Rows:
    """Distinct inputs in random order, and one output's value on each."""

    points: Bits
    labels: Bits

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.points[part], self.labels[part])

    @property
    def inputs(self) -> int:
        return self.points.shape[1]

    def mistakes(self, hypothesis: Circuit) -> np.ndarray:
        """The positions of the rows on which it is wrong."""
        return np.flatnonzero(hypothesis.simulate(self.points)[:, 0] != self.labels)


@dataclass(frozen=True)
class Offer:
    """A hypothesis, and its details for the output's record."""

    circuit: Circuit
    refit: Callable[[Rows], Circuit | None]
    """Learns in the same way from more rows."""
    details: Mapping[str, Any] = field(default_factory=dict)


Method = Callable[[Rows, Oracles], Iterator[Offer]]
