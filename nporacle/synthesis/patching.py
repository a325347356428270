"""Rectification: the small change inside a circuit that best corrects one output on some labelled points.

A patch negates one signal wherever an AND of other signals is true. It must spoil no output that is right.
"""

import math
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import TRUE, Bits
from nporacle.runtime.kernels import kernel
from nporacle.synthesis.tracing import Netlist, flip, popcount

__all__ = ["Patch", "best_patch", "patched"]

_Integers = NDArray[np.int64]
_Flags = NDArray[np.bool_]

FAILING_WORDS = 4
"""The search expects this many words of points on which the output is wrong, ahead of all the points."""
# Signals for which an AND is sought, of those whose negation corrects most.
_CANDIDATES = 24
_MOST_LITERALS = 24
# The first literals are chosen on this many words alone.
_SAMPLE_WORDS = 16
# An XOR is dearer than an AND or an OR by this many literals.
_XOR_COST = 1.5
# A parity is sought if the best AND corrects less than this share.
_POOR_SHARE = 0.3
_LONGEST_PARITY = 24


class Patch(NamedTuple):
    """Negate `slot`, or for -1 the output alone, where all of `literals` hold and `parity` is odd."""

    slot: int
    literals: list[int]
    parity: list[int]


def best_patch(
    netlist: Netlist, values: _Integers, errors: _Integers, output: int, usable: Bits, guard: list[int], may_be_parity: bool
) -> Patch | None:
    """The patch that corrects most for its size, over gates and `usable` inputs. A `guard` allows a parity."""
    gates, outputs, _ = netlist
    protected = np.count_nonzero(errors, axis=1) == 0
    protected[output] = True
    fed, flipped, merits = np.zeros(len(values), np.bool_), np.empty_like(values), np.zeros(len(values))
    _merits(gates, outputs, values, errors, protected, output, fed, flipped, merits)
    divisors, allowed = np.concatenate([[False], usable, np.ones(len(gates), np.bool_)]), np.empty_like(fed)
    literals, room = np.zeros(_MOST_LITERALS, np.int64), np.empty((5, values.shape[1]), np.int64)
    slots = [*np.argsort(-merits, kind="stable")[: min(_CANDIDATES, np.count_nonzero(merits))].tolist(), -1]

    def attempt(slot: int) -> tuple[int, int, float]:
        """Leaves in `room` the points at which the slot should be negated, and those at which it must not."""
        return _attempt(
            *netlist[:2], values, errors, protected, output, slot, divisors, fed, flipped, allowed, literals, room
        )

    best, best_score, best_gain = None, 0.0, 0
    for slot in slots:
        if slot < 0 or merits[slot] >= best_score:
            count, gain, score = attempt(slot)
            if score > best_score:
                best, best_score, best_gain = Patch(slot, guard + literals[:count].tolist(), []), score, gain
    if may_be_parity and best_gain < _POOR_SHARE * 64 * FAILING_WORDS:
        for slot in (slots[0], -1):
            attempt(slot)
            wanted, never = room[2:4]
            if parity := _parity(values, allowed, wanted, wanted | never):
                return Patch(slot, guard, parity)
    return best


def patched(netlist: Netlist, patch: Patch, output: int) -> Netlist:
    """The netlist with the patch made. Its new gates go before all those that the patched signal feeds."""
    gates, outputs, first = netlist
    old, slots, added = (
        int(outputs[output]) if patch.slot < 0 else 2 * patch.slot,
        first + len(gates),
        list[list[int]](),
    )

    def gate(a: int, b: int, is_xor: int = 0) -> int:
        added.append([a, b, is_xor, slots + len(added)])
        return 2 * added[-1][3]

    factors = [literal for literal in patch.literals if literal >> 1 != old >> 1]
    factors += [reduce(partial(gate, is_xor=1), patch.parity)] if patch.parity else []
    condition = reduce(gate, factors) if factors else TRUE
    if old in patch.literals or old ^ 1 in patch.literals:
        is_or = old not in patch.literals
        new = gate(old ^ is_or, condition ^ 1) ^ is_or
    else:
        new = gate(old, condition, 1)
    fed, gates, outputs = np.zeros(slots, np.bool_), gates.copy(), outputs.copy()
    if patch.slot < 0:
        outputs[output] = new
    else:
        nothing = np.empty((slots, 0), np.int64)
        flip(gates, nothing, patch.slot, 0, fed, nothing)
        fed[patch.slot] = False
        for references in (gates[:, :2], outputs):
            references[references >> 1 == patch.slot] ^= old ^ new
    gates = np.vstack([gates[~fed[first:]], added, gates[fed[first:]]])
    return Netlist.renumbered(gates, outputs, first)


def _parity(values: _Integers, allowed: _Flags, wanted: _Integers, care: _Integers) -> list[int]:
    """A few signals whose XOR is `wanted` on the care set, by elimination. Later ones, being sums, go first."""

    def number(words: _Integers) -> int:
        return int.from_bytes((words & care).tobytes(), "little")

    basis: dict[int, tuple[int, int]] = {}

    def reduced(vector: int, members: int) -> tuple[int, int]:
        while (row := basis.get(vector.bit_length())) is not None:
            vector, members = vector ^ row[0], members ^ row[1]
        return vector, members

    for slot in [0, *np.flatnonzero(allowed)[::-1].tolist()]:
        vector, members = reduced(number(values[slot] if slot else ~values[0]), 1 << slot)
        if vector:
            basis[vector.bit_length()] = vector, members
    vector, members = reduced(number(wanted), 0)
    slots = [slot for slot in range(members.bit_length()) if members >> slot & 1]
    return [] if vector or len(slots) > _LONGEST_PARITY else [2 * slot or 1 for slot in slots]


@kernel
def _merits(
    gates: _Integers,
    outputs: _Integers,
    values: _Integers,
    errors: _Integers,
    protected: _Flags,
    output: int,
    fed: _Flags,
    flipped: _Integers,
    merits: NDArray[np.float64],
) -> None:
    """For each slot that feeds the output, the failing points that its negation corrects. Other outputs break ties."""
    merits[outputs[output] >> 1], first = 1, len(fed) - len(gates)
    for slot in range(len(fed) - 1, 0, -1):
        if merits[slot]:
            if slot >= first:
                merits[gates[slot - first, 0] >> 1] = merits[gates[slot - first, 1] >> 1] = 1
            flip(gates, values, slot, FAILING_WORDS, fed, flipped)
            merits[slot] = 0
            for word in range(FAILING_WORDS):
                good = flipped[outputs[output] >> 1, word] ^ values[outputs[output] >> 1, word]
                for other in range(len(outputs)):
                    own = outputs[other] >> 1
                    if fed[own] and protected[other]:
                        good &= ~(flipped[own, word] ^ values[own, word]) | errors[other, word]
                merits[slot] += popcount(good)
                for other in range(len(outputs)):
                    own = outputs[other] >> 1
                    if fed[own]:
                        merits[slot] += (
                            popcount(good & (flipped[own, word] ^ values[own, word]) & errors[other, word]) / 1024
                        )
    merits[0] = 0


@kernel
def _attempt(
    gates: _Integers,
    outputs: _Integers,
    values: _Integers,
    errors: _Integers,
    protected: _Flags,
    output: int,
    slot: int,
    divisors: _Flags,
    fed: _Flags,
    flipped: _Integers,
    allowed: _Flags,
    literals: _Integers,
    room: _Integers,
) -> tuple[int, int, float]:
    """Write the literals of a patch at `slot`. Returns their number, the failing points corrected, and its score."""
    words, wanted, never, holds = values.shape[1], room[2], room[3], room[4]
    own = outputs[output] >> 1 if slot < 0 else slot
    flip(gates, values, own, words * (slot >= 0), fed, flipped)
    for other in range(len(fed)):
        allowed[other] = divisors[other] and (slot < 0 or other == slot or not fed[other])
    for word in range(words):
        wanted[word], never[word] = errors[output, word], ~errors[output, word] if slot < 0 else 0
    for other in range(len(outputs) * (slot >= 0)):
        node = outputs[other] >> 1
        if fed[node] and protected[other]:
            for word in range(words):
                change = flipped[node, word] ^ values[node, word]
                never[word] |= change & ~errors[other, word]
                wanted[word] &= change | -np.int64(other != output)
    for word in range(words):
        wanted[word] &= ~never[word]
    count, gain, net, xor_cost = _separate(values, allowed, wanted, never, literals, room), 0, 0, _XOR_COST
    for word in range(FAILING_WORDS * (count >= 0)):
        holds[word] = -1
        for index in range(count):
            holds[word] &= values[literals[index] >> 1, word] ^ -(literals[index] & 1)
            xor_cost *= literals[index] >> 1 != own
        gain += popcount(holds[word] & wanted[word])
        # Outputs that are wrong anyway may gain or lose by it too.
        for other in range(len(outputs) * (slot >= 0)):
            node = outputs[other] >> 1
            if fed[node] and other != output:
                moved = holds[word] & (flipped[node, word] ^ values[node, word])
                net += popcount(moved & errors[other, word]) - popcount(moved & ~errors[other, word])
    return count, gain, (gain + 0.9 * max(min(net, gain), -0.8 * gain)) / (1 + max(count, 0) + xor_cost)


@kernel
def _separate(
    values: _Integers, allowed: _Flags, wanted: _Integers, never: _Integers, literals: _Integers, room: _Integers
) -> int:
    """Write an AND that is false on `never` and true on much of `wanted`, and return its length, or -1.

    Each literal has the greatest information gain. `room` holds the points that are left, and the words that have any.
    """
    words, count, left = values.shape[1], 0, room[0]
    for word in range(words):
        left[word] = wanted[word] if word < FAILING_WORDS else never[word]
    while True:
        inside = outside = active = 0
        for word in range(FAILING_WORDS):
            inside += popcount(left[word])
        for word in range(words - 1, FAILING_WORDS - 1, -1):
            if left[word] and active < _SAMPLE_WORDS:
                room[1, active], active, outside = word, active + 1, outside + popcount(left[word])
        if not inside or (outside and count == len(literals)):
            return -1
        if not outside:
            break
        purity = math.log(inside / (inside + outside))
        best_gain = -1e18
        best = -1
        for slot in range(len(allowed)):
            if allowed[slot]:
                kept = strays = 0
                row = values[slot]
                for word in range(FAILING_WORDS):
                    kept += popcount(row[word] & left[word])
                for index in range(active):
                    strays += popcount(row[room[1, index]] & left[room[1, index]])
                for negated in range(2):
                    if kept and strays < outside and -kept * purity > best_gain:
                        # Inputs come first, and so win a tie.
                        gain = kept * (math.log(kept / (kept + strays)) - purity)
                        if gain > best_gain:
                            best_gain, best = gain, 2 * slot + negated
                    kept, strays = inside - kept, outside - strays
        if best < 0:
            return -1
        literals[count], count = best, count + 1
        for word in range(words):
            left[word] &= values[best >> 1, word] ^ -(best & 1)
    index = 0
    while index < count:
        strays = 0
        for word in range(words):
            points = never[word]
            for other in range(count):
                points &= values[literals[other] >> 1, word] ^ -(literals[other] & 1) | -np.int64(other == index)
            strays |= points
        if strays:
            index += 1
        else:
            literals[index], count = literals[count - 1], count - 1
    return count
