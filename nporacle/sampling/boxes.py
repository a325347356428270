"""Exactly uniform sampling of DNF and CNF formulas, by rejection from boxes.

A formula drawn from a box is kept if it fits every example and that box is the one it falls in, so every consistent
formula has the same chance. The heaviest boxes are split until enough are kept.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.encodings import VersionSpace
from nporacle.runtime.kernels import allocating_kernel
from nporacle.sampling.box_tree import WHOLE, BoxTree, falls_in, root_box, split_heavy, splittable
from nporacle.sampling.term_choices import Tables, draw_term, is_clean, make_tables
from nporacle.sampling.terms import Masks, TermProblem, describe_terms, term_problem
from nporacle.sampling.words import random_subset, random_word

__all__ = ["BoxSampler"]

# Boxes times terms: about 250 MB.
_MOST_SLOTS = 1 << 23
# Milliseconds of work, between looks at the deadline.
_TRIALS_PER_CALL = 1 << 16
# A split costs about as much as this many trials, so effort is shared evenly between the two.
_TRIALS_PER_BOX = 24


class BoxSampler:
    """Builds its boxes afresh for each draw."""

    method = "boxes"

    def __init__(self, space: VersionSpace, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        self.log2_count = math.inf

    def draw(self, count: int) -> Bits | None:
        """Independent uniform descriptions; no rows if the space is empty; None if it takes too many boxes."""
        problem, ledger = term_problem(self._space), self._space.oracles.ledger
        tables, capacity = make_tables(problem), _MOST_SLOTS // problem.terms
        tree, size = root_box(problem, tables, capacity), 1
        plain, negated = np.zeros((2, count, problem.terms), np.uint64)
        used, kept, passes = np.zeros((count, problem.terms), np.bool_), 0, 0
        while True:
            leaves = np.flatnonzero((tree.pivot[:size] == WHOLE) & (tree.log_size[:size] > -np.inf))
            if not len(leaves):
                return self._space.no_descriptions()
            heaviest = tree.log_size[leaves].max()
            totals = np.cumsum(np.exp(tree.log_size[leaves] - heaviest))
            before, tried, allowed = kept, 0, _TRIALS_PER_BOX * (size + 64 * passes) + 4 * count
            while kept < count and tried < allowed and (kept - before + 3) * allowed >= (count - before) * tried:
                batch = min(max(tried, 2 * count), _TRIALS_PER_CALL)
                boxes = leaves[np.searchsorted(totals, self._rng.random(batch) * totals[-1])]
                kept, tries = _try_boxes(problem, tables, tree, boxes, self._rng, plain, negated, used, kept)
                tried += tries
                ledger.charge("simulated", tries)
            if kept == count:
                self.log2_count = max((heaviest + math.log(totals[-1] * (kept - before) / tried)) / math.log(2), 0)
                return describe_terms(problem, plain, negated, used)
            if size + problem.terms > capacity or 64 * passes > capacity:
                return None
            # Split all that is within a few times of the heaviest, until the tree has doubled.
            goal, passes = min(2 * size + 16, capacity - problem.terms + 1), 2 * passes + 1
            while size < goal and (open_ := splittable(tree, size)).any():
                floor, position = tree.log_size[:size][open_].max() - 1.5, 0
                while position < size < goal:
                    position, grown = split_heavy(problem, tables, tree, floor, position, size, goal)
                    ledger.charge("simulated", grown - size)
                    size = grown


@allocating_kernel
def _try_boxes(
    problem: TermProblem,
    tables: Tables,
    tree: BoxTree,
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
        terms = opened + int(np.searchsorted(tables.log_free, mass))
        fits = True
        for term in range(terms):
            if term < opened:
                anchor = tree.anchors[box, term]
                literals[term] = draw_term(problem, tables, anchor, tree.allowed[box, term], rng)
            else:
                anchor = everything if problem.monotone else random_word(rng)
                width = int(np.searchsorted(tables.term_widths, rng.random(), side="right"))
                literals[term] = random_subset(everything, width, rng)
            signs[term] = anchor & literals[term]
            fits = is_clean(problem, anchor, literals[term])
            if not fits:
                break
        for positive in problem.positives:
            if not fits:
                break
            fits = False
            for term in range(terms):
                fits |= not (signs[term] ^ positive) & literals[term]
        if fits and falls_in(problem, tree, box, signs, literals, terms):
            for term in range(terms):
                plain[kept, term] = signs[term]
                negated[kept, term] = literals[term] ^ signs[term]
                used[kept, term] = True
            kept += 1
            if kept == len(used):
                return kept, trial + 1
    return kept, len(boxes)
