"""Boxes that hold every consistent DNF formula between them, and their refinement.

A box says that some terms each cover certain positive examples. Such a term can only use literals on which those
examples agree, and terms meet the negative examples independently, so a box is a product that is easy to count and to
sample. Splitting a box on the first term that covers one more positive example gives smaller boxes that hold all its
consistent formulas.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.runtime.kernels import allocating_kernel
from nporacle.sampling.term_choices import Tables, count_choices
from nporacle.sampling.terms import Masks, TermProblem

__all__ = ["WHOLE", "BoxTree", "falls_in", "root_box", "split_heavy", "splittable"]

# The pivot of a box that has not been split.
WHOLE = -1
# Milliseconds of work, between looks at the deadline.
_SPLITS_PER_CALL = 1 << 10


class BoxTree(NamedTuple):
    """One row a box. Its terms are `opened` ones, each tied to some positive examples, and then free ones."""

    parent: NDArray[np.int32]
    slot: NDArray[np.int32]
    """The term that covers the parent's pivot."""
    pivot: NDArray[np.int32]
    """The positive example that the box was split on, or `WHOLE`."""
    is_final: Bits
    """All its formulas cover every positive example, so no split can help."""
    opened: NDArray[np.int32]
    log_size: NDArray[np.float64]
    anchors: Masks
    """For each opened term, an example that it covers, and so the signs of its literals."""
    allowed: Masks
    """The inputs that it may use."""
    log_choices: NDArray[np.float64]


def root_box(problem: TermProblem, tables: Tables, capacity: int) -> BoxTree:
    """Memory is touched only as boxes are added."""
    parent, slot, pivot, opened = np.zeros((4, capacity), np.int32)
    anchors, allowed = np.zeros((2, capacity, problem.terms), np.uint64)
    is_final, log_size = np.zeros(capacity, np.bool_), np.zeros(capacity)
    pivot[0], log_size[0] = WHOLE, tables.log_free[-1]
    return BoxTree(parent, slot, pivot, is_final, opened, log_size, anchors, allowed, np.zeros(anchors.shape))


def splittable(tree: BoxTree, size: int) -> Bits:
    """Which boxes are whole, hold some formula, and could be tightened."""
    return (tree.pivot[:size] == WHOLE) & ~tree.is_final[:size] & (tree.log_size[:size] > -np.inf)


@allocating_kernel
def _allowed_after(
    problem: TermProblem, tree: BoxTree, box: int, slot: int, positive: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """The anchor and allowed inputs of a term, once it must also cover `positive`."""
    if slot < tree.opened[box]:
        return tree.anchors[box, slot], tree.allowed[box, slot] & ~(tree.anchors[box, slot] ^ positive)
    return positive, positive if problem.monotone else ~np.uint64(0) >> np.uint64(64 - problem.inputs)


@allocating_kernel
def _best_pivot(problem: TermProblem, tables: Tables, tree: BoxTree, box: int) -> int:
    """The positive example whose split leaves the least; `WHOLE` if every one is sure to be covered."""
    opened, free = tree.opened[box], problem.terms - tree.opened[box]
    shares = np.empty(opened + 1)
    for slot in range(opened):
        shares[slot] = 1 / count_choices(problem, tables, tree.anchors[box, slot], tree.allowed[box, slot], False)
    shares[opened] = math.exp(tables.log_free[free - 1] - tables.log_free[free]) if free else 0
    best, least = WHOLE, math.inf
    for index, positive in enumerate(problem.positives):
        left = 0.0
        for slot in range(opened):
            if not (tree.anchors[box, slot] ^ positive) & tree.allowed[box, slot]:
                left = math.inf
        for slot in range(opened + (free > 0)):
            if left < least:
                anchor, allowed = _allowed_after(problem, tree, box, slot, positive)
                left += shares[slot] * count_choices(problem, tables, anchor, allowed, False)
        if left < least:
            best, least = index, left
    return best


@allocating_kernel
def split_heavy(
    problem: TermProblem, tables: Tables, tree: BoxTree, floor: float, position: int, size: int, goal: int
) -> tuple[int, int]:
    """Split some whole boxes above `floor`, from `position` on. Returns where to go on, and the tree's new size."""
    splits = 0
    while position < size < goal and splits < _SPLITS_PER_CALL:
        box, position = position, position + 1
        if tree.pivot[box] != WHOLE or tree.is_final[box] or tree.log_size[box] < floor:
            continue
        splits += 1
        tree.pivot[box] = _best_pivot(problem, tables, tree, box)
        if tree.pivot[box] == WHOLE:
            tree.is_final[box] = True
            continue
        for slot in range(min(tree.opened[box] + 1, problem.terms)):
            anchor, allowed = _allowed_after(problem, tree, box, slot, problem.positives[tree.pivot[box]])
            choices = count_choices(problem, tables, anchor, allowed, True)
            if not choices:
                continue
            opened = max(tree.opened[box], slot + 1)
            tree.parent[size], tree.slot[size], tree.pivot[size], tree.opened[size] = box, slot, WHOLE, opened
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


@allocating_kernel
def falls_in(problem: TermProblem, tree: BoxTree, box: int, signs: Masks, literals: Masks, terms: int) -> bool:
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
