"""The whole spectrum of a truth table, in n·2^n steps."""

import numpy as np
from numpy.typing import ArrayLike

from nporacle.circuits import Bits
from nporacle.errors import UsageError
from nporacle.runtime.kernels import allocating_kernel, inlined_kernel
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Bias, Floats, Product

__all__ = ["Spectrum", "truth_table"]

# The inputs of this many lowest places are done a block at a time, in the cache.
_BLOCK_PLACES = 12
_ROUNDING = 1e-12


def truth_table(values: ArrayLike) -> tuple[Bits, int]:
    """The values as bits, and the number of inputs that they are a table of."""
    try:
        table = np.asarray(values, np.bool_)
    except ValueError:
        raise UsageError("a truth table is a list of 2^n values, not of lists") from None
    if table.ndim != 1 or len(table).bit_count() != 1:
        raise UsageError(f"a truth table is a list of 2^n values, not an array of shape {table.shape}")
    return table, len(table).bit_length() - 1


class Spectrum:
    """`table` and `coefficients` are in the order of `all_points`: input 0 is the most significant bit.

    >>> both = Spectrum(np.array([0, 0, 0, 1], bool))
    >>> both.coefficients.tolist(), both.influences().tolist()
    ([-0.5, -0.5, -0.5, 0.5], [0.5, 0.5])
    """

    def __init__(self, table: Bits, bias: Bias = 0.5) -> None:
        table, inputs = truth_table(table)
        self.distribution = Product(inputs, bias)
        self.coefficients: Floats = np.where(table, 1.0, -1.0)
        _transform(self.coefficients, self.distribution.means[::-1].copy())

    def influences(self) -> Floats:
        """The chance that flipping each input flips the value (Lemma 3.8)."""
        power, totals = self.coefficients**2, []
        while len(power) > 1:
            without, within = power.reshape(2, -1)
            totals.append(within.sum())
            power = without + within
        return np.array(totals) / (4 * self.distribution.deviations**2)

    def average_sensitivity(self) -> float:
        return float(self.influences().sum())

    def influence_norm(self) -> float:
        """Definition 3.4. At most 1 for a monotone function."""
        return float(np.linalg.norm(2 * self.distribution.deviations * self.influences()))

    def weight_by_degree(self) -> Floats:
        """Entry k is the sum of the squared coefficients of the sets of k inputs."""
        degrees = np.bitwise_count(np.arange(len(self.coefficients), dtype=np.uint32))
        return np.asarray(np.bincount(degrees, self.coefficients**2), np.float64)

    def tail(self, weight: float) -> float:
        """The sum of the squared coefficients of the sets with ‖a‖ ≥ `weight`, which Theorems 3.11 and 3.12 bound."""
        weights = np.zeros(1)
        for step in self.distribution.weights[::-1]:
            weights = np.concatenate([weights, weights + step])
        return float((self.coefficients[weights >= weight - _ROUNDING] ** 2).sum())

    def heavy(self, threshold: float) -> Polynomial:
        """The coefficients of at least this magnitude."""
        ranks = np.flatnonzero(np.abs(self.coefficients) >= threshold - _ROUNDING)
        sets = (ranks[:, None] >> np.arange(self.distribution.inputs)[::-1] & 1).astype(np.bool_)
        return Polynomial(sets, self.coefficients[ranks], self.distribution)


@allocating_kernel
def _transform(values: Floats, means: Floats) -> None:
    low = min(len(means), _BLOCK_PLACES)
    for start in range(0, len(values), 1 << low):
        for place in range(low):
            _butterflies(values[start : start + (1 << low)], 1 << place, means[place])
    for place in range(low, len(means)):
        _butterflies(values, 1 << place, means[place])


@inlined_kernel
def _butterflies(values: Floats, stride: int, mean: float) -> None:
    deviation = np.sqrt(mean * (1 - mean))
    for start in range(0, len(values), 2 * stride):
        at_zero, at_one = values[start : start + stride], values[start + stride : start + 2 * stride]
        for k in range(stride):
            difference = at_zero[k] - at_one[k]
            at_zero[k] -= mean * difference
            at_one[k] = deviation * difference
