"""The degree above which a class has at most ε/2 of its Fourier weight, and the examples that Fact 4.3 then needs."""

import math

import numpy as np
from scipy.special import gammaln, logsumexp

from nporacle.spectra.product import Product

__all__ = [
    "MONOTONE_CONSTANT",
    "circuit_degree",
    "dnf_degree",
    "dnf_width",
    "log2_examples",
    "monotone_degree",
    "tree_degree",
]


MONOTONE_CONSTANT = 2.124
"""The factor in the degrees of Theorems 4.4 and 4.15."""


def tree_degree(leaves: int, epsilon: float) -> int:
    """Cutting a tree at depth d changes it on at most leaves / 2^d of the inputs. No path is as long as `leaves`."""
    return min(math.ceil(math.log2(2 * leaves / epsilon)), leaves - 1)


def dnf_width(terms: int, epsilon: float) -> int:
    """Cutting the bottom gates to this width moves F by at most ε/8 in mean square."""
    return math.ceil(math.log2(32 * terms / epsilon))


def dnf_degree(terms: int, epsilon: float) -> int:
    """By the Switching Lemma, a DNF of width w has weight at most 2^(1 - Δ) above degree 20wΔ, for Δ > 5."""
    return 20 * dnf_width(terms, epsilon) * max(math.ceil(math.log2(16 / epsilon)), 6)


def circuit_degree(gates: int, depth: int, epsilon: float) -> int:
    """The lemma applied depth - 1 times leaves weight at most 2·gates·2^-w above degree 2w (10w)^(depth - 1)."""
    width = dnf_width(gates, epsilon)
    return 2 * width * (10 * width) ** (depth - 1)


def monotone_degree(inputs: int, epsilon: float) -> int:
    """Theorem 4.4, with the influence norm at its greatest, 1. This bounds the weight ‖a‖ under any product."""
    return math.ceil(MONOTONE_CONSTANT * math.sqrt(inputs) / epsilon)


def log2_examples(distribution: Product, degree: int, epsilon: float, delta: float, noise: float) -> float:
    """4 B² |A| ln(2|A| / δ) / (ε (1 - 2η)²), where A is the sets up to the degree and B bounds their φ_a."""
    inputs = distribution.inputs
    sizes = np.arange(min(degree, inputs) + 1)
    log_sets = float(logsumexp(gammaln(inputs + 1) - gammaln(sizes + 1) - gammaln(inputs - sizes + 1)))
    log2_largest = np.log2(np.maximum(distribution.means, 1 - distribution.means) / distribution.deviations)
    log2_bound = min(float(np.sort(log2_largest)[::-1][: sizes[-1]].sum()), degree)
    rest = 4 * (log_sets + math.log(2 / delta)) / (epsilon * (1 - 2 * noise) ** 2)
    return 2 * log2_bound + log_sets / math.log(2) + math.log2(rest)
