"""Exactly uniform sampling of DNF and CNF formulas, by rejection from boxes.

A box says that some terms each cover certain positive examples. Such a term can only use literals on which those
examples agree, and terms meet the negative examples independently, so a box is a product that is easy to count and to
sample. Splitting a box on the first term that covers one more positive example gives smaller boxes that hold all its
consistent formulas. A formula drawn from a box is kept if it fits every example and that box is the one it falls in,
so every consistent formula has the same chance. The heaviest boxes are split until enough are kept.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.encodings import VersionSpace
from nporacle.sampling.terms import Masks, TermProblem, describe_terms, term_problem
from nporacle.sampling.words import bit_count, lowest_bit, random_word

__all__ = ["BoxSampler"]

# Boxes times terms: about 250 MB.
_MOST_SLOTS = 1 << 23
_SPLITS_PER_CALL = 1 << 10
_TRIALS_PER_CALL = 1 << 16
# A split costs about as much as this many trials, so effort is shared evenly between the two.
_TRIALS_PER_BOX = 24
# A term with no more choices than this has them counted exactly against the negative examples.
_COUNTED = 256
_WHOLE = -1


class _Tree(NamedTuple):
    """One row a box. Its terms are `opened` ones, each tied to some positive examples, and then free ones."""

    parent: NDArray[np.int32]
    slot: NDArray[np.int32]
    """The term that covers the parent's pivot."""
    pivot: NDArray[np.int32]
    """The positive example that the box was split on, or `_WHOLE`."""
    is_final: Bits
    """All its formulas cover every positive example, so no split can help."""
    opened: NDArray[np.int32]
    log_size: NDArray[np.float64]
    anchors: Masks
    """For each opened term, an example that it covers, and so the signs of its literals."""
    allowed: Masks
    """The inputs that it may use."""
    log_choices: NDArray[np.float64]


class _Tables(NamedTuple):
    subsets: NDArray[np.float64]
    """At [n, w], the number of sets of at most w out of n things."""
    term_widths: NDArray[np.float64]
    """At w, the share of all terms that have at most w literals."""
    log_free: NDArray[np.float64]
    """At k, ln of the sum of T^i / i! for i up to k, where T counts all terms."""


class BoxSampler:
    method = "boxes"

    def __init__(self, space: VersionSpace, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        self.log2_count = math.inf

    def draw(self, count: int) -> Bits | None:
        """Independent uniform descriptions; no rows if the space is empty; None if it takes too many boxes."""
        problem, check_deadline = term_problem(self._space), self._space.oracles.ledger.check_deadline
        tables, capacity = _tables(problem), _MOST_SLOTS // problem.terms
        tree, size = _root(problem, tables, capacity), 1
        plain, negated = np.zeros((2, count, problem.terms), np.uint64)
        used, kept, passes = np.zeros((count, problem.terms), np.bool_), 0, 0
        while True:
            leaves = np.flatnonzero((tree.pivot[:size] == _WHOLE) & (tree.log_size[:size] > -np.inf))
            if not len(leaves):
                return self._space.no_descriptions()
            heaviest = tree.log_size[leaves].max()
            totals = np.cumsum(np.exp(tree.log_size[leaves] - heaviest))
            before, tried, allowed = kept, 0, _TRIALS_PER_BOX * (size + 64 * passes) + 4 * count
            while kept < count and tried < allowed and (kept - before + 3) * allowed >= (count - before) * tried:
                check_deadline()
                batch = min(max(tried, 2 * count), _TRIALS_PER_CALL)
                boxes = leaves[np.searchsorted(totals, self._rng.random(batch) * totals[-1])]
                kept, tries = _try_boxes(problem, tables, tree, boxes, self._rng, plain, negated, used, kept)
                tried += tries
            if kept == count:
                self.log2_count = max((heaviest + math.log(totals[-1] * (kept - before) / tried)) / math.log(2), 0)
                return describe_terms(problem, plain, negated, used)
            if size + problem.terms > capacity or 64 * passes > capacity:
                return None
            # Split all that is within a few times of the heaviest, until the tree has doubled.
            goal, passes = min(2 * size + 16, capacity - problem.terms + 1), 2 * passes + 1
            while size < goal and (open_ := _splittable(tree, size)).any():
                floor, position = tree.log_size[:size][open_].max() - 1.5, 0
                while position < size < goal:
                    check_deadline()
                    position, size = _split_heavy(problem, tables, tree, floor, position, size, goal)


def _splittable(tree: _Tree, size: int) -> Bits:
    return (tree.pivot[:size] == _WHOLE) & ~tree.is_final[:size] & (tree.log_size[:size] > -np.inf)


def _tables(problem: TermProblem) -> _Tables:
    subsets = np.array([[math.comb(n, w) for w in range(65)] for n in range(65)], np.float64).cumsum(axis=1)
    signs = 1 if problem.monotone else 2
    terms = np.cumsum([float(math.comb(problem.inputs, w) * signs**w) for w in range(problem.width + 1)])
    log_sets = [used * math.log(terms[-1]) - math.lgamma(used + 1) for used in range(problem.terms + 1)]
    return _Tables(subsets, terms / terms[-1], np.logaddexp.accumulate(log_sets))


def _root(problem: TermProblem, tables: _Tables, capacity: int) -> _Tree:
    """Memory is touched only as boxes are added."""
    parent, slot, pivot, opened = np.zeros((4, capacity), np.int32)
    anchors, allowed = np.zeros((2, capacity, problem.terms), np.uint64)
    is_final, log_size = np.zeros(capacity, np.bool_), np.zeros(capacity)
    pivot[0], log_size[0] = _WHOLE, tables.log_free[-1]
    return _Tree(parent, slot, pivot, is_final, opened, log_size, anchors, allowed, np.zeros(anchors.shape))


@numba.njit(cache=True)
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


@numba.njit(cache=True)
def _is_clean(problem: TermProblem, anchor: np.uint64, literals: np.uint64) -> bool:
    for negative in problem.negatives:  # noqa: SIM110
        if not (anchor ^ negative) & literals:
            return False
    return True


@numba.njit(cache=True)
def _choices(problem: TermProblem, tables: _Tables, anchor: np.uint64, allowed: np.uint64, exactly: bool) -> float:
    """The terms that `_draw_term` chooses among; without `exactly`, a quick upper bound."""
    may_exist, forced = _forced(problem, anchor, allowed)
    if not may_exist:
        return 0.0
    optional, room = allowed & ~forced, problem.width - bit_count(forced)
    bound = tables.subsets[bit_count(optional), room]
    if bound > _COUNTED or not exactly:
        return bound
    clean, subset = 0.0, np.uint64(0)
    while True:
        clean += _is_clean(problem, anchor, forced | subset)
        # Count upwards within `optional`, skipping the sets that are too wide.
        step = lowest_bit(subset) if bit_count(subset) >= room else np.uint64(1)
        subset = ((subset | ~optional) + step) & optional
        if not subset:
            return clean


@numba.njit(cache=True)
def _allowed_after(
    problem: TermProblem, tree: _Tree, box: int, slot: int, positive: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """The anchor and allowed inputs of a term, once it must also cover `positive`."""
    if slot < tree.opened[box]:
        return tree.anchors[box, slot], tree.allowed[box, slot] & ~(tree.anchors[box, slot] ^ positive)
    return positive, positive if problem.monotone else ~np.uint64(0) >> np.uint64(64 - problem.inputs)


@numba.njit(cache=True)
def _best_pivot(problem: TermProblem, tables: _Tables, tree: _Tree, box: int) -> int:
    """The positive example whose split leaves the least; `_WHOLE` if every one is sure to be covered."""
    opened, free = tree.opened[box], problem.terms - tree.opened[box]
    shares = np.empty(opened + 1)
    for slot in range(opened):
        shares[slot] = 1 / _choices(problem, tables, tree.anchors[box, slot], tree.allowed[box, slot], False)
    shares[opened] = math.exp(tables.log_free[free - 1] - tables.log_free[free]) if free else 0
    best, least = _WHOLE, math.inf
    for index, positive in enumerate(problem.positives):
        left = 0.0
        for slot in range(opened):
            if not (tree.anchors[box, slot] ^ positive) & tree.allowed[box, slot]:
                left = math.inf
        for slot in range(opened + (free > 0)):
            if left < least:
                anchor, allowed = _allowed_after(problem, tree, box, slot, positive)
                left += shares[slot] * _choices(problem, tables, anchor, allowed, False)
        if left < least:
            best, least = index, left
    return best


@numba.njit(cache=True)
def _split_heavy(
    problem: TermProblem, tables: _Tables, tree: _Tree, floor: float, position: int, size: int, goal: int
) -> tuple[int, int]:
    """Split some whole boxes above `floor`, from `position` on. Returns where to go on, and the tree's new size."""
    splits = 0
    while position < size < goal and splits < _SPLITS_PER_CALL:
        box, position = position, position + 1
        if tree.pivot[box] != _WHOLE or tree.is_final[box] or tree.log_size[box] < floor:
            continue
        splits += 1
        tree.pivot[box] = _best_pivot(problem, tables, tree, box)
        if tree.pivot[box] == _WHOLE:
            tree.is_final[box] = True
            continue
        for slot in range(min(tree.opened[box] + 1, problem.terms)):
            anchor, allowed = _allowed_after(problem, tree, box, slot, problem.positives[tree.pivot[box]])
            choices = _choices(problem, tables, anchor, allowed, True)
            if not choices:
                continue
            opened = max(tree.opened[box], slot + 1)
            tree.parent[size], tree.slot[size], tree.pivot[size], tree.opened[size] = box, slot, _WHOLE, opened
            log_size = tables.log_free[problem.terms - opened]
            for term in range(opened):
                is_changed = term == slot
                tree.anchors[size, term] = anchor if is_changed else tree.anchors[box, term]
                tree.allowed[size, term] = allowed if is_changed else tree.allowed[box, term]
                tree.log_choices[size, term] = math.log(choices) if is_changed else tree.log_choices[box, term]
                log_size += tree.log_choices[size, term]
            tree.log_size[size] = log_size
            size += 1
    return position, size


@numba.njit(cache=True)
def _random_subset(among: np.uint64, size: int, rng: np.random.Generator) -> np.uint64:
    subset, left = np.uint64(0), bit_count(among)
    while size:
        if rng.random() * left < size:
            subset |= lowest_bit(among)
            size -= 1
        among ^= lowest_bit(among)
        left -= 1
    return subset


@numba.njit(cache=True)
def _draw_term(
    problem: TermProblem, tables: _Tables, anchor: np.uint64, allowed: np.uint64, rng: np.random.Generator
) -> np.uint64:
    """Uniform among the terms that `_choices` counts exactly."""
    forced = _forced(problem, anchor, allowed)[1]
    optional, room = allowed & ~forced, problem.width - bit_count(forced)
    by_width = tables.subsets[bit_count(optional)]
    while True:
        if room >= bit_count(optional):
            literals = forced | optional & random_word(rng)
        else:
            width = np.searchsorted(by_width, rng.random() * by_width[room], side="right")
            literals = forced | _random_subset(optional, width, rng)
        if by_width[room] > _COUNTED or _is_clean(problem, anchor, literals):
            return literals


@numba.njit(cache=True)
def _falls_in(problem: TermProblem, tree: _Tree, box: int, signs: Masks, literals: Masks, terms: int) -> bool:
    """Whether these terms are distinct, and lead from the root to this box in this order."""
    for term in range(terms):
        for other in range(term):
            if literals[term] == literals[other] and signs[term] == signs[other]:
                return False
    while box:
        parent, slot = tree.parent[box], tree.slot[box]
        pivot = problem.positives[tree.pivot[parent]]
        for term in range(terms):
            if term == slot or (signs[term] ^ pivot) & literals[term]:
                continue
            # An earlier slot comes first; and a slot is opened with the least of the terms that could open it.
            if term < slot or (slot == tree.opened[parent] and literals[term] < literals[slot]):
                return False
        box = parent
    return True


@numba.njit(cache=True)
def _try_boxes(
    problem: TermProblem,
    tables: _Tables,
    tree: _Tree,
    boxes: NDArray[np.intp],
    rng: np.random.Generator,
    plain: Masks,
    negated: Masks,
    used: Bits,
    kept: int,
) -> tuple[int, int]:
    """Draw one formula from each box, until the rows of `used` are filled. Returns those filled, and the trials."""
    signs, literals = np.empty(problem.terms, np.uint64), np.empty(problem.terms, np.uint64)
    everything = ~np.uint64(0) >> np.uint64(64 - problem.inputs)
    for trial, box in enumerate(boxes):
        opened, free = tree.opened[box], problem.terms - tree.opened[box]
        mass = tables.log_free[free] + math.log1p(-rng.random())
        terms = opened + np.searchsorted(tables.log_free, mass)
        fits = True
        for term in range(terms):
            if term < opened:
                anchor = tree.anchors[box, term]
                literals[term] = _draw_term(problem, tables, anchor, tree.allowed[box, term], rng)
            else:
                anchor = everything if problem.monotone else random_word(rng)
                width = np.searchsorted(tables.term_widths, rng.random(), side="right")
                literals[term] = _random_subset(everything, width, rng)
            signs[term] = anchor & literals[term]
            fits = _is_clean(problem, anchor, literals[term])
            if not fits:
                break
        for positive in problem.positives:
            if not fits:
                break
            fits = False
            for term in range(terms):
                fits |= not (signs[term] ^ positive) & literals[term]
        if fits and _falls_in(problem, tree, box, signs, literals, terms):
            for term in range(terms):
                plain[kept, term], negated[kept, term], used[kept, term] = (
                    signs[term],
                    literals[term] ^ signs[term],
                    True,
                )
            kept += 1
            if kept == len(used):
                return kept, trial + 1
    return kept, len(boxes)
