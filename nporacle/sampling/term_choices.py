"""Counting and drawing the terms that cover given positive examples and avoid the negative ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nporacle.runtime.kernels import allocating_kernel
from nporacle.sampling.terms import TermProblem
from nporacle.sampling.words import bit_count, lowest_bit, random_subset, random_word

__all__ = ["Tables", "count_choices", "draw_term", "is_clean", "make_tables"]

# A term with no more choices than this has them counted exactly against the negative examples.
_COUNTED = 256


class Tables(NamedTuple):
    """Counts that depend on the class alone."""

    subsets: NDArray[np.float64]
    """At [n, w], the number of sets of at most w out of n things."""
    term_widths: NDArray[np.float64]
    """At w, the share of all terms that have at most w literals."""
    log_free: NDArray[np.float64]
    """At k, ln of the sum of T^i / i! for i up to k, where T counts all terms."""


def make_tables(problem: TermProblem) -> Tables:
    """For the problem's inputs, width and terms."""
    subsets = np.array([[math.comb(n, w) for w in range(65)] for n in range(65)], np.float64).cumsum(axis=1)
    signs = 1 if problem.monotone else 2
    terms = np.cumsum([float(math.comb(problem.inputs, w) * signs**w) for w in range(problem.width + 1)])
    log_sets = [used * math.log(terms[-1]) - math.lgamma(used + 1) for used in range(problem.terms + 1)]
    return Tables(subsets, terms / terms[-1], np.logaddexp.accumulate(log_sets))


@allocating_kernel
def _forced(problem: TermProblem, anchor: np.uint64, allowed: np.uint64) -> tuple[bool, np.uint64]:
    """Whether a term may exist, and the literals that it needs because each alone excludes a negative example."""
    forced = np.uint64(0)
    for negative in problem.negatives:
        excluding = (anchor ^ negative) & allowed
        if not excluding:
            return False, forced
        if not excluding & (excluding - np.uint64(1)):
            forced |= excluding
    return bit_count(forced) <= problem.width, forced


@allocating_kernel
def is_clean(problem: TermProblem, anchor: np.uint64, literals: np.uint64) -> bool:
    """Whether the term excludes every negative example."""
    for negative in problem.negatives:  # noqa: SIM110
        if not (anchor ^ negative) & literals:
            return False
    return True


@allocating_kernel
def count_choices(problem: TermProblem, tables: Tables, anchor: np.uint64, allowed: np.uint64, exactly: bool) -> float:
    """The terms that `draw_term` chooses among; without `exactly`, a quick upper bound."""
    may_exist, forced = _forced(problem, anchor, allowed)
    if not may_exist:
        return 0.0
    optional, room = allowed & ~forced, problem.width - bit_count(forced)
    bound = tables.subsets[bit_count(optional), room]
    if bound > _COUNTED or not exactly:
        return bound
    clean, subset = 0.0, np.uint64(0)
    while True:
        clean += is_clean(problem, anchor, forced | subset)
        # Count upwards within `optional`, skipping the sets that are too wide.
        step = lowest_bit(subset) if bit_count(subset) >= room else np.uint64(1)
        subset = ((subset | ~optional) + step) & optional
        if not subset:
            return clean


@allocating_kernel
def draw_term(
    problem: TermProblem, tables: Tables, anchor: np.uint64, allowed: np.uint64, rng: np.random.Generator
) -> np.uint64:
    """Uniform among the terms that `count_choices` counts exactly."""
    forced = _forced(problem, anchor, allowed)[1]
    optional, room = allowed & ~forced, problem.width - bit_count(forced)
    by_width = tables.subsets[bit_count(optional)]
    while True:
        if room >= bit_count(optional):
            literals = forced | optional & random_word(rng)
        else:
            width = np.searchsorted(by_width, rng.random() * by_width[room], side="right")
            literals = forced | random_subset(optional, width, rng)
        if by_width[room] > _COUNTED or is_clean(problem, anchor, literals):
            return literals
