"""A few Fourier coefficients as a real function g, and the Boolean hypotheses made from it."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from nporacle.circuits import Bits, Circuit, Signal, random_points
from nporacle.circuits.arithmetic import add, at_least, constant, less
from nporacle.circuits.tables import from_table
from nporacle.spectra.kernels import basis_values, member_lists
from nporacle.spectra.product import Floats, Product

__all__ = ["Polynomial", "basis_factors"]

_POINTS_AT_ONCE = 512
_COIN_BITS = 6
# Weights are rounded so finely that g moves by about 1% of its largest coefficient.
_RESOLUTION = 32


def basis_factors(points: Bits, distribution: Product) -> Floats:
    """(μ_i - x_i) / σ_i, with one row an input."""
    return np.ascontiguousarray(((distribution.means - points) / distribution.deviations).T)


@dataclass(frozen=True)
class Polynomial:
    """g = Σ c_a φ_a, over the rows a of `sets`, in the distribution's basis."""

    sets: Bits
    coefficients: Floats
    distribution: Product

    def terms(self) -> dict[tuple[int, ...], float]:
        """Each set's coefficient, the heaviest first."""
        order = np.argsort(-np.abs(self.coefficients).round(12), kind="stable")
        return {tuple(np.flatnonzero(self.sets[j]).tolist()): float(self.coefficients[j]) for j in order}

    def above(self, threshold: float) -> "Polynomial":
        kept = np.abs(self.coefficients) >= threshold
        return Polynomial(self.sets[kept], self.coefficients[kept], self.distribution)

    def evaluate(self, points: Bits) -> Floats:
        lists, values = member_lists(self.sets), np.empty(len(points))
        for start in range(0, len(points), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            values[part] = basis_values(*lists, basis_factors(points[part], self.distribution), self.coefficients)
        return values

    def sign(self) -> Circuit:
        """[g ≥ 0], which errs with probability at most E (F - g)² (Fact 4.1). Whole weights are not rounded."""
        circuit = Circuit(self.distribution.inputs)
        total, zero, _ = self._sum(circuit)
        circuit.add_output(at_least(circuit, total, math.ceil(zero)))
        return circuit

    def randomised(self, rng: np.random.Generator) -> Circuit:
        """True with probability 1/2 + g / (1 + g²), g held to [-1, 1], which halves that bound (Fact 4.2).

        A circuit has no coins, so random parities of the input stand for them. Over the choice of those, each input
        gets fair coins, and the expected error is the same.
        """
        circuit = Circuit(self.distribution.inputs)
        total, zero, scale = self._sum(circuit)
        coins = [
            circuit.parity(circuit.inputs[i] for i in np.flatnonzero(row[1:])) ^ int(row[0])
            for row in random_points(rng, _COIN_BITS, len(circuit.inputs) + 1)
        ]
        chances = (np.arange(1 << _COIN_BITS) + 0.5) / (1 << _COIN_BITS) - 0.5
        needed = 2 * chances / (1 + np.sqrt(1 - 4 * chances**2))
        levels = [max(math.ceil(zero + scale * value), 0) for value in needed]
        level = [
            from_table(circuit, coins, np.array([value >> place & 1 for value in levels], np.bool_))
            for place in range(max(levels).bit_length())
        ]
        circuit.add_output(less(circuit, total, level) ^ 1)
        return circuit

    def _sum(self, circuit: Circuit) -> tuple[list[Signal], float, float]:
        """A number, and the `zero` and `scale` with which it is about zero + scale·g."""
        offset, weights = self._parities(circuit) if self.distribution.is_uniform else self._monomials(circuit)
        scale = 1.0
        if (self.coefficients % 1).any() or not self.distribution.is_uniform:
            scale = _RESOLUTION * math.sqrt(len(weights) + 1) / (np.abs(self.coefficients).max(initial=0) or 1)
        zero, summands = -offset * scale, []
        for signal, weight in weights.items():
            whole = round(weight * scale)
            summands.append([circuit.and_(signal ^ (whole < 0), bit) for bit in constant(abs(whole))])
            zero -= min(whole, 0)
        return add(circuit, summands), zero, scale

    def _parities(self, circuit: Circuit) -> tuple[float, dict[Signal, float]]:
        """χ_a is 1 - 2·parity."""
        weights = {circuit.parity(circuit.inputs[i] for i in set_): -2 * c for set_, c in self.terms().items()}
        return float(self.coefficients.sum()), weights

    def _monomials(self, circuit: Circuit) -> tuple[float, dict[Signal, float]]:
        """φ_a multiplied out, one input at a time."""
        weights = defaultdict(float, self.terms())
        for i in np.flatnonzero(self.sets.any(axis=0)).tolist():
            for set_ in [set_ for set_ in weights if i in set_]:
                weights[set_] /= -self.distribution.deviations[i]
                weights[tuple(j for j in set_ if j != i)] -= self.distribution.means[i] * weights[set_]
        offset = weights.pop((), 0.0)
        return offset, {circuit.all_(circuit.inputs[i] for i in set_): weight for set_, weight in weights.items()}
