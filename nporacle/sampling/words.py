"""Operations on 64-bit words, for compiled code."""

import numpy as np

from nporacle.runtime.kernels import allocating_kernel

__all__ = ["bit_count", "lowest_bit", "random_subset", "random_word"]


@allocating_kernel
def bit_count(word: np.uint64) -> int:
    """The compiler knows this loop, and makes it one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@allocating_kernel
def lowest_bit(word: np.uint64) -> np.uint64:
    """The word with only its lowest set bit."""
    return word & (~word + np.uint64(1))


@allocating_kernel
def random_word(rng: np.random.Generator) -> np.uint64:
    """From two floats, since a compiled `integers` is many times slower."""
    return np.uint64(rng.random() * 2**32) << np.uint64(32) | np.uint64(rng.random() * 2**32)


@allocating_kernel
def random_subset(among: np.uint64, size: int, rng: np.random.Generator) -> np.uint64:
    """Uniform among the subsets of that size."""
    subset, left = np.uint64(0), bit_count(among)
    while size:
        if rng.random() * left < size:
            subset |= lowest_bit(among)
            size -= 1
        among ^= lowest_bit(among)
        left -= 1
    return subset
