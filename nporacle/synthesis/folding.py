"""A patch that negates several inputs at once, as a new member of some shared parities does.

No one of those negations corrects anything, so sets are tried outright. They show in outputs that are seldom wrong.
"""

from itertools import chain, combinations, islice

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.circuits.simulation import unpack
from nporacle.synthesis.conditions import FAILING_WORDS, MOST_LITERALS, separate
from nporacle.synthesis.netlist import Netlist, signed_words
from nporacle.synthesis.patching import Patch

__all__ = ["folding_patch"]

_MOST_SETS, _MOST_INPUTS = 4096, 48
# An output is seldom wrong, or seldom right, below this share.
_RARE = 0.25
# What a set must explain to be more than luck: the sum, over points, of log(sets / sets that explain the point).
_EVIDENCE = 20


def folding_patch(netlist: Netlist, points: Bits, labels: Bits, usable: Bits) -> Patch | None:
    """The set of inputs, with any outputs, whose negation best explains the errors, if one does."""
    errors = netlist.simulate(points) != labels
    shares = errors.mean(axis=0)
    judged = np.minimum(shares, 1 - shares) < _RARE
    rare, is_wrong = netlist._replace(outputs=netlist.outputs[judged]), (errors != (shares > 0.5))[:, judged]
    variables = np.flatnonzero(usable & rare.under(rare.outputs[is_wrong.any(axis=0)])[1 : rare.first]).tolist()
    if not 2 <= len(variables) <= _MOST_INPUTS:
        return None
    rarity = (is_wrong / np.maximum(is_wrong.sum(axis=0), 1)).max(axis=1)
    rows = np.argsort(-rarity, kind="stable")[: min(np.count_nonzero(rarity), 64)]
    if (found := _best_set(rare, points[rows], labels[rows][:, judged], variables)) is None:
        return None
    slots, left = [1 + one for one in found[0]], netlist.simulate(points ^ np.isin(np.arange(len(usable)), found[0]))
    left ^= labels
    # These inputs may pass through to some outputs, and so may the new one.
    negated = left[rows[found[1]]].mean(axis=0) > 0.5
    is_mended, was_right = (left == negated)[:, judged].all(axis=1), ~is_wrong.any(axis=1)
    allowed = np.concatenate([[False], usable, np.ones(len(netlist.gates), np.bool_)]) & ~netlist.above(slots)
    allowed[slots] = True
    if (literals := _condition(netlist, points, is_mended & ~was_right, was_right & ~is_mended, allowed)) is None:
        return None
    return Patch(slots, literals, np.zeros_like(judged), negated_outputs=np.flatnonzero(negated).tolist())


def _best_set(
    netlist: Netlist, points: Bits, labels: Bits, variables: list[int]
) -> tuple[tuple[int, ...], Bits] | None:
    """A set, and the points that it explains. Small sets are tried first, each on one word of points."""
    sets = list(islice(chain.from_iterable(combinations(variables, k) for k in range(len(variables) + 1)), _MOST_SETS))
    words = np.repeat(signed_words(points), len(sets), axis=1)
    words[list(chain.from_iterable(sets)), np.repeat(np.arange(len(sets)), list(map(len, sets)))] ^= -1
    values = netlist.run(words)
    misses, spare = values ^ signed_words(labels), np.uint64(64 - len(points))
    # An output is negated if the set passes through to it, unless that leaves it wrong nearly everywhere.
    for rows, share in (values ^ values[:, :1], 0.5), (misses, 0.75):
        misses ^= -(np.bitwise_count(rows.view(np.uint64) << spare) > share * len(points)).astype(np.int64)
    explains = ~unpack(np.bitwise_or.reduce(misses, axis=0).view(np.uint64)[:, None], len(points))
    evidence = np.rint(100 * np.log(len(sets) / np.maximum(explains.sum(axis=1), 1))) @ explains
    best = int(evidence.argmax())
    return (sets[best], explains[:, best]) if best and evidence[best] >= 100 * _EVIDENCE else None


def _condition(
    netlist: Netlist, points: Bits, wanted: Bits, never: Bits, allowed: NDArray[np.bool_]
) -> list[int] | None:
    if not wanted.any():
        return None
    rows = np.append(np.resize(np.flatnonzero(wanted), 64 * FAILING_WORDS), np.arange(len(points)))
    values, sets = netlist.values(signed_words(points[rows])), signed_words(np.column_stack([wanted, never])[rows])
    literals = np.zeros(MOST_LITERALS, np.int64)
    count = separate(values, allowed, sets[0], sets[1], literals, np.empty((2, values.shape[1]), np.int64))
    return None if count < 0 else literals[:count].tolist()
