"""Compiled inner loops over many sets and many points. Sets come as `member_lists` gives them."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from nporacle.circuits import Bits, Words
from nporacle.runtime.kernels import allocating_kernel, float_kernel
from nporacle.spectra.product import Floats

__all__ = ["basis_sums", "basis_values", "bucket_sums", "member_lists", "parity_sums", "parity_words"]

_Indices = NDArray[np.intp]


def member_lists(sets: Bits) -> tuple[_Indices, _Indices]:
    """Set j has the inputs `members[starts[j] : starts[j + 1]]`."""
    return np.concatenate([[0], np.cumsum(sets.sum(axis=1))]), np.nonzero(sets)[1].copy()


def _count_ones(_: Any, word: Any) -> Any:
    """The processor's population count, which numba does not expose."""
    return numba.int64(numba.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


_ones: Any = intrinsic(_count_ones)


@allocating_kernel
def parity_words(starts: _Indices, members: _Indices, words: Words) -> Words:
    """Each set's parity on a packed batch."""
    parities = np.zeros((len(starts) - 1, words.shape[1]), np.uint64)
    for index in range(len(parities)):
        for member in members[starts[index] : starts[index + 1]]:
            for k in range(words.shape[1]):
                parities[index, k] ^= words[member, k]
    return parities


@allocating_kernel
def parity_sums(parities: Words, labels: Words, count: int) -> Floats:
    """Σ F(x) χ_a(x) over `count` packed points."""
    sums = np.empty(len(parities))
    for index in range(len(parities)):
        agreements = 0
        for k in range(len(labels)):
            agreements += _ones(parities[index, k] ^ labels[k])
        sums[index] = 2 * agreements - count
    return sums


@allocating_kernel
def bucket_sums(prefixes: Words, suffixes: Words, labels: Words, kept: Words) -> Floats:
    """For each prefix and suffix, Σ g(x) χ(x) g(y) χ(y) over the ordered pairs of different points within each word."""
    sums = np.empty((len(prefixes), len(suffixes)))
    sizes = np.array([_ones(word) for word in kept])
    for prefix in range(len(prefixes)):
        signs = prefixes[prefix] ^ labels
        for suffix in range(len(suffixes)):
            total = 0
            for k in range(len(kept)):
                balance = np.int32(sizes[k] - 2 * _ones((signs[k] ^ suffixes[suffix, k]) & kept[k]))
                total += int(balance * balance)
            sums[prefix, suffix] = total
    return sums - sizes.sum()


@float_kernel
def basis_sums(starts: _Indices, members: _Indices, factors: Floats, values: Floats) -> Floats:
    """Σ value(x) φ_a(x) for each set. `factors` has one row an input."""
    sums, products = np.empty(len(starts) - 1), np.empty_like(values)
    for index in range(len(sums)):
        for k in range(len(values)):
            products[k] = values[k]
        for member in members[starts[index] : starts[index + 1]]:
            for k in range(len(values)):
                products[k] *= factors[member, k]
        total = 0.0
        for k in range(len(values)):
            total += products[k]
        sums[index] = total
    return sums


@allocating_kernel
def basis_values(starts: _Indices, members: _Indices, factors: Floats, coefficients: Floats) -> Floats:
    """Σ c_a φ_a(x) at each point."""
    values, products = np.zeros(factors.shape[1]), np.empty(factors.shape[1])
    for index in range(len(coefficients)):
        products[:] = coefficients[index]
        for member in members[starts[index] : starts[index + 1]]:
            for k in range(len(values)):
                products[k] *= factors[member, k]
        for k in range(len(values)):
            values[k] += products[k]
    return values
