"""The low-degree algorithm (Linial, Mansour and Nisan 1993) on rows that need not be uniform.

The sets with the heaviest estimates are kept, and their coefficients are then fitted by least squares, which is what
the estimates come to under the uniform distribution.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.simulation import pack, unpack
from nporacle.learners.observed.base import Offer, Rows
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.spectra.kernels import member_lists, parity_words
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Product
from nporacle.spectra.sampled import estimate_coefficients, light_sets

__all__ = ["heavy_sets", "polynomials"]

_MOST_SET_BITS = 1 << 23
_MOST_SETS = 1 << 17
_HIGHEST_DEGREE = 6
_SIZES = (1, 3, 8, 16, 32, 64, 128)
# Rows for each coefficient, without which least squares fits the noise.
_ROWS_PER_SET = 4
_MOST_LINEAR_INPUTS = 1024
_MOST_MATRIX_ENTRIES = 1 << 24


def polynomials(rows: Rows, oracles: Oracles) -> Iterator[Offer]:
    """Signs of a linear form, and of ever more of the heaviest parities."""
    heavy = heavy_sets(rows, oracles.ledger)
    families = [heavy[:size] for size in _SIZES if size < 2 * len(heavy)]
    for sets in [*families, np.eye(rows.inputs, dtype=np.bool_)] if rows.inputs <= _MOST_LINEAR_INPUTS else families:
        if _ROWS_PER_SET * len(sets) <= len(rows):
            details = {"degree": int(sets.sum(axis=1).max()), "coefficients": len(sets) + 1}
            yield Offer(_sign(sets, rows), partial(_sign, sets), details)


def heavy_sets(rows: Rows, ledger: Ledger) -> Bits:
    """Sets of low degree whose parities agree with the labels more than chance would have it, the heaviest first."""
    uniform, most = Product(rows.inputs), min(_MOST_SETS, _MOST_SET_BITS // (rows.inputs + 1))
    totals = np.cumsum([float(math.comb(rows.inputs, degree)) for degree in range(_HIGHEST_DEGREE + 1)])
    sets = light_sets(uniform, int((totals <= most).sum()) - 1, most)
    if sets is None or len(sets) == 1:
        return np.zeros((0, rows.inputs), np.bool_)
    sets = sets[1:]
    sums = estimate_coefficients(sets, rows.points, rows.labels, uniform, ledger=ledger).coefficients
    # An input that is mostly 0 agrees with any label that is, so the product of the means is taken off.
    mean = 2 * rows.labels.mean() - 1
    means = estimate_coefficients(sets, rows.points, np.ones(len(rows), np.bool_), uniform, ledger=ledger).coefficients
    weights = np.abs(sums - mean * means)
    degrees = sets.sum(axis=1)
    chance = np.sqrt(2 * (1 - mean**2) * np.log(2 * totals[degrees]) / len(rows))
    order = np.argsort(-weights, kind="stable")
    return sets[order[(weights > chance)[order]][: _SIZES[-1]]]


def _sign(sets: Bits, rows: Rows) -> Circuit:
    rows, sets = rows[: _MOST_MATRIX_ENTRIES // (len(sets) + 1)], np.vstack([np.zeros_like(sets[:1]), sets])
    characters = 1.0 - 2 * unpack(parity_words(*member_lists(sets), pack(rows.points)), len(rows))
    coefficients = np.linalg.lstsq(characters.T @ characters, characters.T @ (2.0 * rows.labels - 1))[0]
    # Rounding keeps the circuit the same whichever library did the sums.
    return Polynomial(sets, coefficients.round(6), Product(rows.inputs)).sign()
