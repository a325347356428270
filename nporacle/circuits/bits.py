"""Arrays of input vectors."""

import numpy as np
from numpy.typing import NDArray

__all__ = ["Bits", "Rows", "Words", "all_points", "bit_string", "pack_rows", "random_points", "unpack_rows"]

Bits = NDArray[np.bool_]
"""One vector, or a batch with one vector a row."""

Words = NDArray[np.uint64]
"""A packed batch: one row a signal, and vector `64 * j + k` in bit `k` of column `j`."""

Rows = NDArray[np.uint64]
"""Its transpose: one row a vector, and signal `64 * j + k` in bit `k` of column `j`."""


def all_points(inputs: int, start: int = 0, stop: int | None = None) -> Bits:
    """The input vectors in lexicographic order (input 0 is the most significant), or a slice of that list.

    >>> [bit_string(point) for point in all_points(2)]
    ['00', '01', '10', '11']
    """
    ranks = np.arange(start, 1 << inputs if stop is None else min(stop, 1 << inputs), dtype=">u8")
    return np.unpackbits(ranks.view(np.uint8).reshape(-1, 8), axis=1)[:, 64 - inputs :].astype(np.bool_)


def random_points(rng: np.random.Generator, count: int, inputs: int) -> Bits:
    """Uniformly random input vectors."""
    packed = rng.integers(0, 256, (count, (inputs + 7) // 8), dtype=np.uint8)
    return np.unpackbits(packed, axis=1, count=inputs).view(np.bool_)


def pack_rows(bits: Bits) -> Rows:
    """Each vector packed into `width // 64 + 1` words of its own, padded with zeros."""
    count, width = bits.shape
    packed = np.zeros((count, 8 * (width // 64 + 1)), np.uint8)
    packed[:, : (width + 7) // 8] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack_rows(rows: Rows, width: int) -> Bits:
    """The inverse of `pack_rows`."""
    packed = np.ascontiguousarray(rows).view(np.uint8)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").view(np.bool_)


def bit_string(bits: Bits) -> str:
    """One vector as 0s and 1s, input 0 first."""
    return "".join("1" if bit else "0" for bit in bits)
