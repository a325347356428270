"""Points spread through a polytope, by hit-and-run. Like any walk, it carries no guarantee of uniformity."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

__all__ = ["PolytopeWalk"]

Reals = NDArray[np.float64]

# Enough that those left by a cut still span the polytope.
_WALKERS_PER_DIMENSION = 12
# Moves that separate the copies made after a cut, and moves that spread the walkers from a single ball.
_STEPS = 24
_FIRST_STEPS_PER_DIMENSION = 12


class PolytopeWalk:
    """Follows the polytope rows @ z > levels, |z| < limits, as it gains rows.

    Each move runs parallel to the line between two other walkers, so the walk adapts to a thin polytope.
    """

    def __init__(self, limits: Reals, rng: np.random.Generator) -> None:
        self._limits, self._rng = limits, rng
        self._walkers = np.zeros((0, len(limits)))

    def draw(self, rows: Reals, levels: Reals) -> Reals:
        """No rows if the polytope has no room."""
        size = len(self._limits)
        rows = np.vstack([rows, np.eye(size), -np.eye(size)])
        levels = np.concatenate([levels, -self._limits, -self._limits])
        count, steps = _WALKERS_PER_DIMENSION * size, _STEPS
        walkers = self._walkers[(self._walkers @ rows.T > levels).all(axis=1)]
        if len(walkers) <= size:
            walkers, steps = self._around_centre(rows, levels, count), _FIRST_STEPS_PER_DIMENSION * size
        if len(walkers):
            walkers = np.vstack([walkers, self._rng.choice(walkers, count - len(walkers))])
            for _ in range(steps):
                self._step(walkers, rows, levels)
        self._walkers = walkers
        return walkers

    def _around_centre(self, rows: Reals, levels: Reals, count: int) -> Reals:
        """Points of the largest ball inside."""
        size = rows.shape[1]
        reach = np.column_stack([-rows, np.linalg.norm(rows, axis=1)])
        ball = linprog(np.append(np.zeros(size), -1), reach, -levels, bounds=(None, None))
        if not ball.success or ball.x[-1] < 1e-6:
            return np.zeros((0, size))
        return ball.x[:-1] + self._rng.uniform(-1, 1, (count, size)) * ball.x[-1] / (2 * np.sqrt(size))

    def _step(self, walkers: Reals, rows: Reals, levels: Reals) -> None:
        directions = self._rng.permutation(walkers) - self._rng.permutation(walkers)
        # How fast each wall nears, as a share of the distance to it.
        pace = (directions @ rows.T) / np.maximum(walkers @ rows.T - levels, 1e-12)
        back, ahead = -1 / np.maximum(pace.max(axis=1), 1e-9), -1 / np.minimum(pace.min(axis=1), -1e-9)
        walkers += directions * self._rng.uniform(back, ahead)[:, None]
