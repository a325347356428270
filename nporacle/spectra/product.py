"""Product distributions over the inputs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, random_points
from nporacle.errors import UsageError

__all__ = ["Bias", "Floats", "Product"]

Floats = NDArray[np.float64]
Bias = float | Sequence[float] | Floats
"""The chance that an input is 1: one for all the inputs, or one for each."""

_DRAWS_AT_ONCE = 1 << 20


class Product:
    """Input i is 1 with probability `means[i]`, whatever the others are.

    >>> str(Product(3)), str(Product(3, 0.25))
    ('uniform', 'every input 1 with probability 0.25')
    """

    def __init__(self, inputs: int, bias: Bias = 0.5) -> None:
        try:
            given = np.asarray(bias, np.float64).ravel()
        except (TypeError, ValueError):
            raise UsageError(f"a bias is a probability or a list of them, not {bias!r}") from None
        if len(given) not in (1, inputs):
            raise UsageError(f"give one bias, or one for each of the {inputs} inputs, not {len(given)}")
        if not ((given > 0) & (given < 1)).all():
            raise UsageError("a bias must lie strictly between 0 and 1")
        self.inputs = inputs
        self.means: Floats = np.broadcast_to(given, inputs).copy()
        self.deviations: Floats = np.sqrt(self.means * (1 - self.means))
        self.weights: Floats = -np.log2(self.deviations)
        """A set's weight ‖a‖ is the sum of these (Definition 3.6). Under the uniform distribution that is its size."""
        self.is_uniform = bool((self.means == 0.5).all())

    def __str__(self) -> str:
        if self.is_uniform:
            return "uniform"
        if (self.means == self.means[0]).all():
            return f"every input 1 with probability {self.means[0]}"
        return f"the inputs 1 with probabilities {', '.join(map(str, self.means))}"

    @classmethod
    def estimate(cls, points: Bits) -> "Product":
        """From examples, by Laplace's rule, which never gives 0 or 1."""
        return cls(points.shape[1], (points.sum(axis=0) + 1) / (len(points) + 2))

    def draw(self, rng: np.random.Generator, count: int) -> Bits:
        if self.is_uniform:
            return random_points(rng, count, self.inputs)
        points = np.empty((count, self.inputs), np.bool_)
        step = _DRAWS_AT_ONCE // self.inputs + 1
        for start in range(0, count, step):
            part = points[start : start + step]
            part[:] = rng.random(part.shape) < self.means
        return points

    def largest(self, sets: Bits) -> Floats:
        """The greatest magnitude of each set's basis function."""
        return np.exp(sets @ np.log(np.maximum(self.means, 1 - self.means) / self.deviations))
