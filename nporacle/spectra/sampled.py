"""Coefficients and influences from samples, with Hoeffding's confidence bounds."""

import math
from collections.abc import Callable

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.simulation import pack
from nporacle.ledger import Ledger
from nporacle.spectra.kernels import basis_sums, member_lists, parity_sums, parity_words
from nporacle.spectra.polynomial import Polynomial, basis_factors
from nporacle.spectra.product import Floats, Product

__all__ = ["Function", "coefficient_radii", "estimate_coefficients", "estimate_influences", "light_sets"]

Function = Callable[[Bits], Bits]
"""One value for each row of inputs."""

_WORDS_AT_ONCE = 1 << 21
_POINTS_AT_ONCE = 512


def light_sets(distribution: Product, weight: float, most: int) -> Bits | None:
    """The sets with ‖a‖ ≤ `weight`, or None if there are more than `most`."""
    members: list[tuple[int, ...]] = [()]
    weights, places = [0.0], np.argsort(distribution.weights, kind="stable")
    steps = distribution.weights[places].tolist()
    # The list grows as it is read: each set is extended by the inputs after its last.
    for set_, total in zip(members, weights, strict=True):
        for place in range(set_[-1] + 1 if set_ else 0, len(steps)):
            if total + steps[place] > weight + 1e-9:
                break
            members.append((*set_, place))
            weights.append(total + steps[place])
        if len(members) > most:
            return None
    sets = np.zeros((len(members), distribution.inputs), np.bool_)
    rows = np.repeat(np.arange(len(members)), [len(set_) for set_ in members])
    sets[rows, places[[place for set_ in members for place in set_]]] = True
    return sets


def estimate_coefficients(
    sets: Bits, points: Bits, labels: Bits, distribution: Product, noise: float = 0, ledger: Ledger | None = None
) -> Polynomial:
    """The mean of F·φ_a over examples. Noise at rate η shrinks each mean by 1 - 2η, which is undone."""
    lists, sums = member_lists(sets), np.zeros(len(sets))
    step = 64 * (_WORDS_AT_ONCE // (len(sets) + 64) + 1) if distribution.is_uniform else _POINTS_AT_ONCE
    for start in range(0, len(points), step):
        if ledger is not None:
            ledger.check_deadline()
        part, values = points[start : start + step], labels[start : start + step]
        if distribution.is_uniform:
            sums += parity_sums(parity_words(*lists, pack(part)), pack(values[:, None])[0], len(part))
        else:
            sums += basis_sums(*lists, basis_factors(part, distribution), np.where(values, 1.0, -1.0))
    return Polynomial(sets, sums / (len(points) * (1 - 2 * noise)), distribution)


def coefficient_radii(sets: Bits, examples: int, distribution: Product, delta: float, noise: float = 0) -> Floats:
    """With probability 1 - δ, every estimate is within its radius of the true coefficient."""
    spread = math.sqrt(2 * math.log(2 * max(len(sets), 1) / delta) / examples)
    return distribution.largest(sets) * spread / (1 - 2 * noise)


def estimate_influences(function: Function, points: Bits, delta: float) -> tuple[Floats, float]:
    """The influences under the distribution of `points`, and a radius that holds them all with probability 1 - δ."""
    values, flipped, inputs = function(points), points.copy(), points.shape[1]
    influences = np.empty(inputs)
    for index in range(inputs):
        flipped[:, index] ^= True
        influences[index] = np.mean(function(flipped) != values)
        flipped[:, index] ^= True
    return influences, math.sqrt(math.log(2 * max(inputs, 1) / delta) / (2 * len(points)))
