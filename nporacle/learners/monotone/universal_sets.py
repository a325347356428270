"""(n, k)-universal sets: points that show all 2^k patterns on every k inputs. One is a basis for every k-CNF."""

from itertools import combinations, count
from math import comb, isqrt

import numpy as np

from nporacle.circuits import Bits
from nporacle.errors import UsageError
from nporacle.ledger import Ledger

__all__ = ["universal_set"]

# Pairs of k inputs and a pattern that are tracked one by one.
_MAX_PATTERNS = 1 << 23
_MAX_WIDTH = 10
_CANDIDATES = 8


def universal_set(inputs: int, width: int, ledger: Ledger) -> Bits:
    """Always universal, not just probably; and the same set in every run.

    >>> universal_set(20, 2, Ledger()).shape[0] < 16
    True
    """
    width = min(width, inputs)
    if width <= _MAX_WIDTH:
        if _is_small(inputs, width):
            return _greedy(inputs, width, ledger)
        prime, digits = min((_field(inputs, width, digits), digits) for digits in range(2, inputs.bit_length() + 1))
        if _is_small(prime, width):
            return _hashed(_greedy(prime, width, ledger), inputs, width, digits)
    raise UsageError(f"a basis for clauses of {width} among {inputs} inputs is too large; cdnf needs no basis")


def _is_small(inputs: int, width: int) -> bool:
    return comb(inputs, width) << width <= _MAX_PATTERNS


def _greedy(inputs: int, width: int, ledger: Ledger) -> Bits:
    """Add the best of a few random points, each made to show a missing pattern: about 2^k · k · ln n in all."""
    rng = np.random.default_rng(0)
    subsets = np.array(list(combinations(range(inputs), width)), np.intp).reshape(comb(inputs, width), width)
    missing = np.ones((len(subsets), 1 << width), np.bool_)
    unfinished, left = np.arange(len(subsets)), np.full(len(subsets), 1 << width)
    points = []
    while len(unfinished):
        ledger.check_deadline()
        candidates = rng.integers(0, 2, (inputs, _CANDIDATES), np.uint16)
        for candidate, subset in enumerate(rng.choice(unfinished, _CANDIDATES)):
            candidates[subsets[subset], candidate] = missing[subset].argmax() >> np.arange(width) & 1
        patterns = np.zeros((len(unfinished), _CANDIDATES), np.uint16)
        for bit in range(width):
            patterns |= candidates[subsets[unfinished, bit]] << bit
        gains = missing[unfinished[:, None], patterns]
        best = gains.sum(axis=0).argmax()
        points.append(candidates[:, best])
        missing[unfinished, patterns[:, best]] = False
        left[unfinished] -= gains[:, best]
        unfinished = unfinished[left[unfinished] > 0]
    return np.array(points, np.bool_)


def _hashes(width: int, digits: int) -> int:
    """Two polynomials of that many digits agree at fewer points than they have digits, so one of these parts all k."""
    return comb(width, 2) * (digits - 1) + 1


def _field(inputs: int, width: int, digits: int) -> int:
    candidates = count(max(_hashes(width, digits), 2))
    return next(q for q in candidates if q**digits >= inputs and all(q % d for d in range(2, isqrt(q) + 1)))


def _hashed(small: Bits, inputs: int, width: int, digits: int) -> Bits:
    """Each input is a polynomial over a prime field, and copies the column of `small` that its value names."""
    prime = small.shape[1]
    coefficients = [np.arange(inputs) // prime**digit % prime for digit in range(digits)]
    columns = [
        sum(coefficient * pow(place, digit, prime) for digit, coefficient in enumerate(coefficients)) % prime
        for place in range(_hashes(width, digits))
    ]
    return np.unique(np.concatenate([small[:, column] for column in columns]), axis=0)
