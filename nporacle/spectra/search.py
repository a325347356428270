"""The search of Kushilevitz and Mansour (1993) for heavy coefficients, under the uniform distribution.

A bucket is the sets that begin with a given prefix. Its weight, the sum of their squared coefficients, is the mean of
g(x) χ(x) g(y) χ(y) over pairs of points that agree after the prefix. Light buckets are dropped and the rest are split.
Here a word of 64 points shares each suffix, which gives 4,032 pairs, and a bucket is split on several inputs at once.
"""

import math
from collections.abc import Callable

import numpy as np

from nporacle.circuits import Bits, all_points, random_points
from nporacle.circuits.simulation import pack
from nporacle.errors import UsageError
from nporacle.spectra.kernels import bucket_sums, member_lists, parity_words
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Product
from nporacle.spectra.sampled import Function, estimate_coefficients

__all__ = ["GROUP", "MOST_GROUPS", "Filter", "heavy_coefficients", "heavy_sets", "quick_groups", "sure_groups"]

Filter = Callable[[Bits, Bits], Bits]
"""Which of the labelled points to keep. The function searched is 0 at the others."""

GROUP = 64
MOST_GROUPS = 1 << 18
_PAIRS = GROUP * (GROUP - 1)
# Weighing this many buckets costs about as much as asking the points.
_BUCKETS_AT_ONCE = 1 << 13
_WIDEST_SPLIT = 10
_BITS_AT_ONCE = 1 << 20


def sure_groups(inputs: int, threshold: float, delta: float) -> float:
    """Groups for each split, with which no coefficient of that magnitude is lost but with probability δ.

    At most 1/θ² buckets matter at each split. Each is lost if its weight w ≥ θ² is measured under θ²/2. One group's
    estimate has variance at most w (1 + 4/64) + 2/4032, and is at least -1/63; Bernstein's inequality does the rest.
    """
    weight = threshold**2
    variance = weight * (1 + 4 / GROUP) + 2 / _PAIRS
    spread = 2 * (variance + (weight + 1 / (GROUP - 1)) * weight / 6)
    return max(spread * math.log(max(inputs, 1) / (weight * delta)) * 4 / weight**2, quick_groups(threshold))


def quick_groups(threshold: float) -> float:
    """Enough to put θ²/2 at 4.5 deviations from an empty bucket, and to meet a heavy one's rare suffixes."""
    return max(2 / _PAIRS * (9 / threshold**2) ** 2, 8 / threshold**2)


def heavy_sets(
    function: Function,
    inputs: int,
    threshold: float,
    groups: float,
    rng: np.random.Generator,
    degree: float = math.inf,
    keep: Filter | None = None,
) -> Bits:
    """The sets of at most `degree` inputs all of whose buckets seemed to weigh θ²/2 or more."""
    buckets, count = np.zeros((1, 0), np.bool_), math.ceil(groups)
    step = _BITS_AT_ONCE // (GROUP * max(inputs, 32)) + 1
    while len(buckets) and (done := buckets.shape[1]) < inputs:
        width = min(max((_BUCKETS_AT_ONCE // len(buckets)).bit_length() - 1, 1), _WIDEST_SPLIT, inputs - done)
        endings, end = all_points(width), done + width
        prefixes, suffixes = member_lists(buckets), member_lists(endings)
        sums = np.zeros((len(buckets), len(endings)))
        for start in range(0, count, step):
            size = min(step, count - start)
            points = random_points(rng, size * GROUP, inputs)
            grouped = points.reshape(size, GROUP, inputs)
            grouped[:, 1:, end:] = grouped[:, :1, end:]
            labels = function(points)
            kept = np.ones(len(points), np.bool_) if keep is None else keep(points, labels)
            words = pack(points)
            sums += bucket_sums(
                parity_words(*prefixes, words),
                parity_words(*suffixes, words[done:]),
                pack(labels[:, None])[0],
                pack(kept[:, None])[0],
            )
        old, new = np.nonzero(sums >= count * _PAIRS * threshold**2 / 2)
        buckets = np.hstack([buckets[old], endings[new]])
        buckets = buckets[buckets.sum(axis=1) <= degree]
    return buckets.reshape(len(buckets), inputs)


def heavy_coefficients(
    function: Function, inputs: int, threshold: float, delta: float, rng: np.random.Generator, degree: float = math.inf
) -> Polynomial:
    """With probability 1 - δ: every coefficient of magnitude θ or more, none under 3θ/4, and each to within θ/8."""
    if not 0 < threshold <= 1 or not 0 < delta < 1:
        raise UsageError("the threshold and delta must lie between 0 and 1")
    if (groups := sure_groups(inputs, max(threshold, 1e-30), delta / 2)) > MOST_GROUPS:
        raise UsageError(
            f"a threshold of {threshold:.3g} needs {groups * GROUP:.3g} queries for each split of the search; "
            f"the limit is {MOST_GROUPS * GROUP:,}"
        )
    sets, uniform = heavy_sets(function, inputs, threshold, groups, rng, degree), Product(inputs)
    needed = math.ceil(2 * math.log(4 * max(len(sets), 1) / delta) * (8 / threshold) ** 2)
    step = _BITS_AT_ONCE // max(inputs, 32) + 1
    sums = np.zeros(len(sets))
    for start in range(0, needed, step):
        points = uniform.draw(rng, min(step, needed - start))
        sums += len(points) * estimate_coefficients(sets, points, function(points), uniform).coefficients
    return Polynomial(sets, sums / needed, uniform).above(threshold * 7 / 8)
