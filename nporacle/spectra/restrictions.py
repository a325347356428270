"""Random restrictions and decision-tree depth, the two sides of the Switching Lemma."""

import numpy as np

from nporacle.circuits import Bits, all_points
from nporacle.errors import UsageError
from nporacle.spectra.exact import truth_table
from nporacle.spectra.product import Product
from nporacle.spectra.sampled import Function

__all__ = ["MOST_FREE_INPUTS", "constant_subcubes", "random_restriction", "tabulate", "tree_depth"]

MOST_FREE_INPUTS = 24
_MOST_TREE_INPUTS = 15
_ROWS_AT_ONCE = 1 << 14


def tabulate(function: Function, background: Bits, free: Bits) -> Bits:
    """The truth table over the inputs marked `free`, with the others as in `background`."""
    count, parts = int(free.sum()), []
    if count > MOST_FREE_INPUTS:
        raise UsageError(f"a truth table can have at most {MOST_FREE_INPUTS} inputs, not {count}")
    low = min(count, _ROWS_AT_ONCE.bit_length() - 1)
    slow, fast = np.split(np.flatnonzero(free), [count - low])
    points = np.tile(background, (1 << low, 1))
    points[:, fast] = all_points(low)
    for values in all_points(count - low):
        points[:, slow] = values
        parts.append(function(points).copy())
    return np.concatenate(parts)


def random_restriction(
    function: Function, distribution: Product, rate: float, rng: np.random.Generator
) -> tuple[Bits, Bits]:
    """Leave each input free with probability `rate`, and draw the rest. Gives the free inputs, and their table."""
    if not 0 <= rate <= 1:
        raise UsageError(f"the rate of free inputs must be from 0 to 1, not {rate}")
    free = rng.random(distribution.inputs) < rate
    return free, tabulate(function, distribution.draw(rng, 1)[0], free)


def constant_subcubes(table: Bits) -> Bits:
    """Whether the function is constant on each. Along each axis, 0 and 1 fix that input, and 2 leaves it free."""
    # Bit v says that the value v is met.
    met = (table + np.uint8(1)).reshape((2,) * (len(table).bit_length() - 1))
    for axis in range(met.ndim):
        met = np.concatenate([met, np.bitwise_or.reduce(met, axis, keepdims=True)], axis)
    return np.asarray(met != 3)


def tree_depth(table: Bits) -> int:
    """The least depth of a decision tree for this truth table, from the depths of all 3^n subcubes.

    >>> tree_depth(np.array([0, 1, 0, 1, 0, 0, 1, 1], bool))  # a multiplexer
    2
    """
    table, inputs = truth_table(table)
    if inputs > _MOST_TREE_INPUTS:
        raise UsageError(f"decision-tree depth is computed for at most {_MOST_TREE_INPUTS} inputs, not {inputs}")
    solved, depth = constant_subcubes(table), 0
    while not solved.flat[-1]:
        deeper = solved.copy()
        for axis in range(inputs):
            before = solved.reshape(3**axis, 3, -1)
            deeper.reshape(before.shape)[:, 2] |= before[:, 0] & before[:, 1]
        solved, depth = deeper, depth + 1
    return depth
