"""Checks that a random target has the size that it was drawn with. One that fails is drawn again."""

from collections.abc import Sequence

import numpy as np

from nporacle.circuits import Bits, Circuit, Signal, all_points, random_points
from nporacle.spectra.restrictions import constant_subcubes

__all__ = ["is_varied", "needs_every_leaf", "needs_every_term"]

# Random inputs tried for each thing that one of them would show.
_TRIES = 256
# Past this many terms, pairs of them are too many to compare.
_MOST_COMPARED = 200
# The least tree is found over all 3^n subcubes of the inputs that it tests.
_MOST_TESTED = 12


def is_varied(target: Circuit) -> bool:
    """Whether random inputs show both values."""
    values = target.simulate(
        random_points(np.random.default_rng(0), _TRIES**2 // (len(target.inputs) // 64 + 1), len(target.inputs))
    )
    return bool(values.any() and not values.all())


def needs_every_term(target: Circuit, terms: Sequence[Sequence[Signal]]) -> bool:
    """Whether it finds a true point for each term, no two of which any implicant covers. That proves the DNF least.

    With very many terms it shows only that none can be left out.
    """
    rng, inputs, private = np.random.default_rng(0), len(target.inputs), list[Bits]()
    each = Circuit(inputs)
    each.add_outputs(map(each.all_, terms))
    for term in map(np.array, terms):
        points = random_points(rng, _TRIES, inputs)
        points[:, (term >> 1) - 1] = term & 1 == 0
        points = points[each.simulate(points).sum(axis=1) == 1]
        earlier = np.array(private if len(terms) <= _MOST_COMPARED else [], np.bool_).reshape(-1, inputs)
        point = next((point for point in points[:8] if _are_apart(target, point, earlier, rng)), None)
        if point is None:
            return False
        private.append(point)
    return True


def needs_every_leaf(target: Circuit, leaves: int) -> bool:
    """Whether no smaller decision tree computes it. With too many inputs tested to tell, it is taken on trust."""
    fanins = {side[node] >> 1 for node in target.gates_under(target.outputs) for side in (target.left, target.right)}
    tested = [index for index, signal in enumerate(target.inputs) if signal >> 1 in {*fanins, target.outputs[0] >> 1}]
    if len(tested) > _MOST_TESTED:
        return True
    points = np.zeros((1 << len(tested), len(target.inputs)), np.bool_)
    points[:, tested] = all_points(len(tested))
    is_constant = constant_subcubes(target.simulate(points)[:, 0])
    least = np.where(is_constant, 1, leaves).astype(np.int32)
    for _ in range(min(len(tested), leaves)):
        for view in (np.moveaxis(least, axis, 0) for axis in range(len(tested))):
            view[2] = np.minimum(view[2], view[0] + view[1])
    return bool(least.flat[-1] == leaves)


def _are_apart(target: Circuit, point: Bits, others: Bits, rng: np.random.Generator) -> bool:
    """Whether a false point lies between `point` and each of the others."""
    between = np.where(random_points(rng, _TRIES, len(point)), point, others[:, None]).reshape(-1, len(point))
    return not target.simulate(between).reshape(len(others), _TRIES).all(axis=1).any()
