"""Freund's boosting by majority (1990), over a pool of parities."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from nporacle.circuits import Bits
from nporacle.circuits.simulation import pack
from nporacle.ledger import Ledger
from nporacle.runtime.kernels import float_kernel
from nporacle.spectra.kernels import member_lists, parity_words
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Floats, Product

__all__ = ["Vote", "boost", "stage_bound"]


def stage_bound(advantage: float, epsilon: float) -> int:
    """The majority of so many hypotheses, each right with probability 1/2 + advantage, errs on at most ε/4."""
    return math.ceil(math.log(4 / epsilon) / (2 * advantage**2))


@dataclass(frozen=True)
class Vote:
    """The majority so far, and the distribution that it sets for the next stage."""

    polynomial: Polynomial
    """Each parity's net votes."""
    cast: int
    weights: Floats
    """The next stage's weight for a point, by how many of the votes cast are right on it. At most 1."""
    density: float
    """The mean weight."""

    def weigh(self, points: Bits, labels: Bits) -> Floats:
        """Each labelled point's weight."""
        margins = self.polynomial.evaluate(points) * np.where(labels, 1, -1)
        return self.weights[np.rint((self.cast + margins) / 2).astype(np.intp)]


def boost(pool: Bits, points: Bits, labels: Bits, advantage: float, epsilon: float, ledger: Ledger) -> Vote:
    """Each stage adds the parity that best fits the weighted sample, until none has the advantage."""
    stages = stage_bound(advantage, epsilon)
    agreements = parity_words(*member_lists(pool), pack(points)) ^ pack(labels[:, None])
    right = np.unpackbits(agreements.view(np.uint8), axis=1, count=len(points), bitorder="little")
    votes, scores = np.zeros(len(pool)), np.zeros(len(points), np.intp)
    for cast in range(stages):
        ledger.check_deadline()
        table = _pivotal(stages, cast, advantage)
        weights = table[scores]
        if cast == stages - 1 or not weights.any() or np.mean(2 * scores <= cast) <= epsilon / 4:
            break
        edges = _shares(right, (weights / weights.sum()).astype(np.float32)) - 0.5
        if abs(edges[best := np.abs(edges).argmax()]) < advantage:
            break
        votes[best] += np.sign(edges[best])
        scores += right[best] ^ (edges[best] < 0)
    # A few very heavy points would make a filter drop all the others.
    cap = np.quantile(weights, 0.9) or weights.max() or 1
    polynomial = Polynomial(pool, votes, Product(pool.shape[1])).above(1)
    return Vote(polynomial, cast, np.minimum(table, cap) / cap, float(np.minimum(weights, cap).mean() / cap))


def _pivotal(stages: int, cast: int, advantage: float) -> Floats:
    """For 0 to `cast` right votes so far, the chance that the next one decides the majority, up to a factor."""
    later = stages - cast - 1
    needed = stages // 2 - np.arange(cast + 1)
    possible = (needed >= 0) & (needed <= later)
    needed = needed.clip(0, later)
    logs = needed * math.log((0.5 + advantage) / (0.5 - advantage)) - gammaln(needed + 1) - gammaln(later - needed + 1)
    return np.exp(logs - logs.max()) * possible


@float_kernel
def _shares(right: NDArray[np.uint8], weights: NDArray[np.float32]) -> Floats:
    shares = np.empty(len(right))
    for index in range(len(right)):
        total = np.float32(0)
        for k in range(len(weights)):
            total += np.float32(right[index, k]) * weights[k]
        shares[index] = total
    return shares
