"""What flipping each input does at some random points. Strategies share one such scan."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nporacle.circuits import Bits, random_points
from nporacle.engine.workspace import Workspace

__all__ = ["Scan", "scan", "scan_at"]

# Enough to tell a control input from a data input.
_BASES = 256
_FEWEST_BASES, _MOST_BITS = 64, 1 << 24
_MOST_INPUTS = 1024


class Scan(NamedTuple):
    """What a function does around `bases`."""

    bases: Bits
    changes: Bits
    """Indexed by base, flipped input and output."""

    def reads(self) -> Bits:
        """For each input and output, whether the one has been seen to change the other."""
        return self.changes.sum(axis=0) > 0

    def of(self, outputs: Sequence[int]) -> "Scan":
        """Of these outputs alone."""
        return Scan(self.bases, self.changes[:, :, outputs])

    def most_sensitive_base(self) -> Bits:
        """The first at which flips change the most outputs in all."""
        return self.bases[self.changes.sum(axis=(1, 2)).argmax()]


def scan(workspace: Workspace, bases: int = _BASES) -> Scan | None:
    """The first so many points of the run's scan. None if the target has too many ports for one."""
    teacher = workspace.context.teacher
    bases = min(bases, _MOST_BITS // (teacher.inputs * teacher.outputs + 1))
    if teacher.inputs > _MOST_INPUTS or bases < _FEWEST_BASES:
        return None
    if Scan not in workspace.state:
        workspace.state[Scan] = random_points(workspace.context.rng, _BASES, teacher.inputs)
    return scan_at(workspace.state[Scan][:bases], teacher.membership)


def scan_at(points: Bits, labels: Callable[[Bits], Bits], flipped: Bits | bool = True) -> Scan:
    """The scan of any function. Inputs that are not `flipped` show no effect."""
    flips = np.eye(points.shape[1] + 1, points.shape[1], -1, np.bool_) & flipped
    values = np.array([labels(point ^ flips) for point in points])
    return Scan(points, values[:, 1:] ^ values[:, :1])
