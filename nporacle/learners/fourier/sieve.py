"""Jackson's Harmonic Sieve (1994; Theorems 5.2 and 5.3 of Tamon 1996).

Under every distribution, some parity has correlation 1 / (2s + 1) with a DNF of s terms, and 1 / (2sn² + 1) with a
monotone width-2 branching program of s accepting sinks (Lemma 5.4). The search of Kushilevitz and Mansour finds one
under the booster's distribution, and boosting makes a majority of them with error ε under the uniform distribution.

A search finds many parities, so they are pooled, and the next search waits until none in the pool has the advantage.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nporacle.circuits import Bits
from nporacle.learners.base import Context, Learned
from nporacle.learners.fourier.boosting import Vote, boost, stage_bound
from nporacle.learners.fourier.certify import Accuracy, Candidate, FourierLearner, Positive, certify
from nporacle.learners.fourier.sparse import Sparse
from nporacle.spectra.search import heavy_sets, quick_groups, sure_groups

__all__ = ["LEARNER", "Parameters", "correlation_bound"]

_MOST_POOL_BITS = 1 << 27
_SEARCHES_AT_A_THRESHOLD = 3


@dataclass(frozen=True)
class Parameters(Accuracy):
    """What the user may set."""

    rule: Literal["dnf", "width-2"] = "dnf"
    size: Positive | None = None
    """The terms or accepting sinks, for the theorem's sizes; by default the number of inputs."""


def correlation_bound(rule: str, size: int, inputs: int) -> float:
    """What some parity is sure to reach, under any distribution."""
    return 1 / (2 * size * (1 if rule == "dnf" else inputs**2) + 1)


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    """Search and boost in turn, at ever lower advantages."""
    epsilon, delta, inputs, rng = parameters.epsilon, parameters.delta, context.teacher.inputs, context.rng
    search = Sparse(context, epsilon, delta)
    correlation = correlation_bound(parameters.rule, parameters.size or max(inputs, 1), inputs)
    stages = stage_bound(correlation / 2, epsilon)
    # While the error is above ε, the booster's weights average about ε or more, and scale the coefficient by that.
    theorem = search.theorem(math.log2(correlation * epsilon), stages, stages=stages)
    if parameters.theorem:
        search.require(theorem, stages)

    def sift(output: int, vote: Vote, threshold: float, groups: float) -> Bits:
        """The heavy sets of the target under the booster's distribution."""

        def keep(points: Bits, labels: Bits) -> Bits:
            return rng.random(len(points)) < vote.weigh(points, labels)

        return heavy_sets(search.function(output), inputs, threshold, groups, rng, keep=keep)

    def offers(output: int) -> Iterator[Candidate]:
        pool = np.zeros((1, inputs), np.bool_)
        for level in [correlation] if parameters.theorem else search.thresholds():
            points, labels = search.sample.first(
                min(math.ceil(64 / level**2 + 64 / epsilon), search.sample.most), output
            )
            vote = boost(pool, points, labels, level / 2, epsilon, context.ledger)
            for _ in range(stages if parameters.theorem else _SEARCHES_AT_A_THRESHOLD):
                if parameters.theorem:
                    groups = sure_groups(inputs, level * epsilon, delta / (2 * stages))
                    found = sift(output, vote, level * epsilon, groups)
                else:
                    # The filter shrinks an empty bucket's deviation by its density, so the threshold can follow.
                    found = sift(output, vote, level * math.sqrt(max(vote.density, epsilon)), quick_groups(level))
                known, pool = len(pool), np.unique(np.vstack([pool, found]), axis=0)
                if len(pool) * len(points) > _MOST_POOL_BITS:
                    return
                if len(pool) > known:
                    vote = boost(pool, points, labels, level / 2, epsilon, context.ledger)
                details = {"stages": vote.cast, "parities": len(vote.polynomial.sets)}
                yield Candidate(vote.polynomial.sign(), details)
                if len(pool) == known:
                    break

    return certify(context, epsilon, delta, theorem, offers)


# Boosting heaps its weight on the flipped labels.
LEARNER = FourierLearner(learn, Parameters, needs={"membership"}, takes_noise=False)
