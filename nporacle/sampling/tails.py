"""Exact binomial tails, as logarithms, since a union bound over 2^n inputs needs them below the least float."""

import math

import numpy as np

__all__ = ["log_binomial_tail"]


def log_binomial_tail(trials: int, at_least: int, chance: float) -> float:
    """ln of the probability of `at_least` successes or more.

    >>> round(math.exp(log_binomial_tail(3, 2, 0.5)), 9)
    0.5
    """
    # SciPy takes longer to import than many whole runs, and most never get here.
    from scipy.special import betaln, logsumexp

    hits = np.arange(at_least, trials + 1)
    log_ways = -betaln(hits + 1, trials - hits + 1) - math.log(trials + 1)
    return float(logsumexp(log_ways + hits * math.log(chance) + (trials - hits) * math.log1p(-chance)))
