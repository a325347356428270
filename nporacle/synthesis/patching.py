"""The small change inside a circuit that best corrects one output on some labelled points.

A patch negates one signal wherever an AND of other signals is true. It must spoil no output that is right, so such an
output either cannot tell, or goes on reading the signal as it was.
"""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import TRUE, Bits, Signal
from nporacle.runtime.kernels import kernel
from nporacle.synthesis.conditions import FAILING_WORDS, MOST_LITERALS, parity, separate
from nporacle.synthesis.netlist import Netlist
from nporacle.synthesis.tracing import flip, popcount

__all__ = ["Patch", "best_patch", "patched"]

_Integers = NDArray[np.int64]
_Flags = NDArray[np.bool_]

# Signals for which an AND is sought: those whose negation corrects most, and those that show where the errors are.
_STRONGEST, _LIKELIEST = 8, 16
# Words, after the failing ones, on which a signal's likelihood is judged.
_JUDGED_WORDS = 4
# In literals: what an XOR costs more than an AND, and a gate that has to be copied.
_XOR_COST, _COPY_COST = 1.5, 0.4
_MOST_COPIES = 8
# A parity is sought if the best AND corrects less than this share.
_POOR_SHARE = 0.3


class Patch(NamedTuple):
    """Negate `slots` where all of `literals` hold and `parity` is odd, as seen by the outputs that are not `spared`."""

    slots: list[int]
    literals: list[Signal]
    spared: _Flags
    parity: Sequence[Signal] = ()
    negated_outputs: Sequence[int] = ()
    """These are negated there too."""
    score: float = 0


def best_patch(
    netlist: Netlist, values: _Integers, errors: _Integers, output: int, usable: Bits, may_be_parity: bool
) -> Patch | None:
    """The patch that corrects most for its size, over gates and `usable` inputs."""
    gates, outputs, _ = netlist
    flipped, merits = np.empty_like(values), np.zeros((2, len(values)))
    marks, spared = np.zeros((4, len(values)), np.bool_), np.empty(len(outputs), np.bool_)
    marks[0], is_right = netlist.under(outputs[[output]]), ~errors.any(axis=1)
    _merits(gates, outputs, values, errors, output, marks, flipped, merits)
    strongest, likeliest = (np.argsort(-row, kind="stable")[: np.count_nonzero(row > 0)].tolist() for row in merits)
    slots = [*dict.fromkeys(likeliest[:_LIKELIEST] + strongest[:_STRONGEST]), -1]
    divisors = np.concatenate([[False], usable, np.ones(len(gates), np.bool_)])
    literals, room = np.zeros(MOST_LITERALS, np.int64), np.empty((5, values.shape[1]), np.int64)

    def attempt(slot: int) -> tuple[Patch, int]:
        """Leaves in `room` the points at which the slot should be negated, and those at which it must not."""
        count, gain, score = _attempt(
            gates, outputs, values, errors, is_right, output, slot, divisors, marks, flipped, spared, literals, room
        )
        where = [slot] * (slot >= 0), literals[: max(count, 0)].tolist(), spared.copy()
        return Patch(*where, (), [output] * (slot < 0), score), gain

    best, gain = max(map(attempt, slots), key=lambda found: found[0].score)
    for slot in (*strongest[:1], -1) if may_be_parity and gain < _POOR_SHARE * 64 * FAILING_WORDS else ():
        patch, (wanted, never) = attempt(slot)[0], room[2:4]
        if members := parity(values, marks[3], wanted, wanted | never):
            return patch._replace(literals=[], parity=members, score=1 / (1 + len(members) * _XOR_COST))
    return best if best.score else None


def patched(netlist: Netlist, patch: Patch) -> Netlist:
    """The netlist with the patch made."""
    gates, outputs, first = netlist
    slots, added = first + len(gates), list[list[int]]()

    def gate(a: int, b: int, is_xor: int = 0) -> int:
        added.append([a, b, is_xor, slots + len(added)])
        return 2 * added[-1][3]

    def negated(old: Signal) -> Signal:
        if [old >> 1] == own and (old in patch.literals or old ^ 1 in patch.literals):
            is_or = old not in patch.literals
            return gate(old ^ is_or, condition ^ 1) ^ is_or
        return gate(old, condition, 1)

    own = (patch.slots + [outputs[output] >> 1 for output in patch.negated_outputs])[:2]
    factors = [literal for literal in patch.literals if [literal >> 1] != own]
    factors += [reduce(partial(gate, is_xor=1), patch.parity)] if patch.parity else []
    condition, images = reduce(gate, factors) if factors else TRUE, 2 * np.arange(slots)
    images[patch.slots] = [negated(2 * slot) for slot in patch.slots]
    copies = gates[netlist.above(patch.slots)[first:] & (images[first:] < 2 * slots)]
    images[copies[:, 3]] = 2 * (slots + len(added) + np.arange(len(copies)))
    fanins = images[copies[:, :2] >> 1] ^ copies[:, :2] & 1
    added += np.column_stack([fanins, copies[:, 2], images[copies[:, 3]] >> 1]).tolist()
    outputs = np.where(patch.spared, outputs, images[outputs >> 1] ^ outputs & 1)
    for output in patch.negated_outputs:
        outputs[output] = negated(int(outputs[output]))
    return Netlist(np.vstack([gates, np.array(added, np.int64).reshape(-1, 4)]), outputs, first).trimmed()


@kernel
def _merits(
    gates: _Integers,
    outputs: _Integers,
    values: _Integers,
    errors: _Integers,
    output: int,
    marks: _Flags,
    flipped: _Integers,
    merits: NDArray[np.float64],
) -> None:
    """For each slot in `marks[0]`: the failing points that its negation corrects, and the information in that.

    The second is large if the outputs are wrong where they show the slot, and seldom elsewhere.
    """
    fed, words = marks[1], min(FAILING_WORDS + _JUDGED_WORDS, values.shape[1])
    for slot in range(1, len(fed)):
        if marks[0, slot]:
            flip(gates, values, slot, words, fed, flipped)
            shown = corrected = others = 0
            for word in range(words):
                change = flipped[outputs[output] >> 1, word] ^ values[outputs[output] >> 1, word]
                if word < FAILING_WORDS:
                    corrected += popcount(change)
                    for other in range(len(outputs)):
                        own = outputs[other] >> 1
                        if fed[own] and other != output:
                            others += popcount(change & (flipped[own, word] ^ values[own, word]) & errors[other, word])
                else:
                    shown += popcount(change)
            if corrected:
                surprise = math.log(corrected / FAILING_WORDS * (words - FAILING_WORDS) / (shown + 1))
                merits[0, slot] = corrected + others / 1024
                merits[1, slot] = corrected * max(surprise, 0.0) + min(others, 2 * corrected) / 4


@kernel
def _attempt(
    gates: _Integers,
    outputs: _Integers,
    values: _Integers,
    errors: _Integers,
    is_right: _Flags,
    output: int,
    slot: int,
    divisors: _Flags,
    marks: _Flags,
    flipped: _Integers,
    spared: _Flags,
    literals: _Integers,
    room: _Integers,
) -> tuple[int, int, float]:
    """Write a patch at `slot`, or for -1 at the output alone, into `literals` and `spared`.

    Returns the number of literals, the failing points corrected, and its score. `marks[3]` has what it could read.
    """
    words, fed, allowed, wanted, never = values.shape[1], marks[1], marks[3], room[2], room[3]
    own = outputs[output] >> 1 if slot < 0 else slot
    flip(gates, values, own, words * (slot >= 0), fed, flipped)
    for word in range(words):
        change = -1 if slot < 0 else flipped[outputs[output] >> 1, word] ^ values[outputs[output] >> 1, word]
        wanted[word], never[word] = change & errors[output, word], change & ~errors[output, word]
    for other in range(len(outputs)):
        node, clashes, total = outputs[other] >> 1, 0, 0
        for word in range(FAILING_WORDS * (slot >= 0 and fed[node] and is_right[other])):
            clashes += popcount(wanted[word] & (flipped[node, word] ^ values[node, word]))
            total += popcount(wanted[word])
        spared[other] = 4 * clashes > total
    copies = _copies(gates, outputs, spared, own, marks)
    for other in range(len(outputs) * (slot >= 0)):
        node = outputs[other] >> 1
        spared[other] &= copies <= _MOST_COPIES
        for word in range(words * (fed[node] and is_right[other] and not spared[other])):
            never[word] |= flipped[node, word] ^ values[node, word]
    for word in range(words):
        wanted[word] &= ~never[word]
    for other in range(len(fed)):
        allowed[other] = divisors[other] and (slot < 0 or other == slot or not fed[other])
    count, gain, net, xor_cost = separate(values, allowed, wanted, never, literals, room), 0, 0, _XOR_COST
    for word in range(FAILING_WORDS * (count >= 0)):
        holds = -1
        for index in range(count):
            holds &= values[literals[index] >> 1, word] ^ -(literals[index] & 1)
            xor_cost *= literals[index] >> 1 != own
        gain += popcount(holds & wanted[word])
        # Outputs that are wrong anyway may gain or lose by it too.
        for other in range(len(outputs) * (slot >= 0)):
            node = outputs[other] >> 1
            if fed[node] and other != output and not spared[other]:
                moved = holds & (flipped[node, word] ^ values[node, word])
                net += popcount(moved & errors[other, word]) - popcount(moved & ~errors[other, word])
    size = 1 + max(count, 0) + xor_cost + _COPY_COST * copies * (copies <= _MOST_COPIES)
    return count, gain, (gain + 0.9 * max(min(net, gain), -0.8 * gain)) / (64 * FAILING_WORDS * size)


@kernel
def _copies(gates: _Integers, outputs: _Integers, spared: _Flags, slot: int, marks: _Flags) -> int:
    """The gates above the slot that feed both a spared output and another."""
    for other in range(marks.shape[1]):
        marks[2, other] = marks[3, other] = False
    for other in range(len(outputs)):
        marks[2 + spared[other], outputs[other] >> 1] = True
    copies = 0
    for index in range(len(gates) - 1, -1, -1):
        own = gates[index, 3]
        if marks[1, own] and own != slot:
            copies += marks[2, own] and marks[3, own]
            for row in range(2, 4):
                marks[row, gates[index, 0] >> 1] |= marks[row, own]
                marks[row, gates[index, 1] >> 1] |= marks[row, own]
    return copies
