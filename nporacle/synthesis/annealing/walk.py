"""The annealer's inner loop: pick a gate, propose a replacement, weigh it, prove it, and make it."""

import math

import numpy as np

from nporacle.runtime.kernels import kernel
from nporacle.synthesis.annealing.justification import IMPOSSIBLE, POSSIBLE, VALUE, justify
from nporacle.synthesis.annealing.network import (
    AND_COST,
    BANNED,
    CONE,
    CONES,
    COST,
    FED,
    FIRST,
    FLAGS,
    FOCUS,
    FREE,
    INPUTS,
    LIVE,
    ORDER,
    PINS,
    RANDOM,
    REFUTED,
    SPARE,
    SPREAD,
    STACK,
    USES,
    WORK,
    XOR_COST,
    Integers,
    evaluate,
    find_cares,
    random_bits,
    recount,
    substitute,
    survey,
)
from nporacle.synthesis.annealing.proposals import MOST_GATES, propose

MITER_GATES = 8
"""For each slot, the most that a proof adds."""
# Steps charged for a visit, beside those that grow with the circuit.
_VISIT = 150


@kernel
def walk(
    gates: Integers,
    table: Integers,
    counts: Integers,
    outputs: Integers,
    values: Integers,
    sets: Integers,
    room: Integers,
    solver: Integers,
    clauses: Integers,
    work: int,
    temperature: float,
    unproved: Integers,
    kept_words: int,
    P: Integers,
) -> None:
    """Move until `counts[WORK]` is `work`. The outputs keep their values on the batch, and wherever `where` is true.

    Inputs that refute a move take turns in the words after `kept_words`.
    """
    while counts[WORK] < work and counts[LIVE] > counts[INPUTS]:
        slot = table[ORDER, counts[INPUTS] + random_bits(counts) % (counts[LIVE] - counts[INPUTS])]
        counts[WORK] += 2
        if random_bits(counts) % 64 >= table[FOCUS, slot]:
            continue
        survey(gates, table, counts, slot, np.int64(random_bits(counts) % 100 < P[0]))
        find_cares(gates, table, counts, values, sets[4:])
        P[10] += 1
        for _ in range(P[1]):
            counts[WORK] += _VISIT
            slack = int(-temperature * math.log((random_bits(counts) + 1) / (1 << 31))) * (counts[SPARE] > 4 * MOST_GATES)
            uses, cost, choice = table[USES, slot], counts[COST], random_bits(counts) % 100
            spread, is_whole = counts[SPREAD], random_bits(counts) % 100 < P[6]
            freed = recount(gates, table, counts, slot, -uses)
            budget, detours = cost - counts[COST] + slack + P[8], np.int64(slack >= AND_COST and choice < P[2])
            # Something that the gate now reads is banned, or it would be found again.
            for index in range(freed * is_whole):
                table[BANNED, table[STACK, index]] = counts[WORK]
            if not detours and (freed == 1 or not is_whole):
                table[BANNED, gates[slot, random_bits(counts) & 1] >> 1] = counts[WORK]
            recount(gates, table, counts, slot, uses)
            for word in range(values.shape[1]):
                sets[0, word], sets[1, word] = sets[4, word], sets[5, word]
            new, added = propose(gates, table, counts, values, sets, room, budget, detours, P)
            if new < 0:
                continue
            recount(gates, table, counts, new >> 1, uses)
            recount(gates, table, counts, slot, -uses)
            verdict, differs = -1, 0
            if counts[COST] + (counts[SPREAD] - spread) * P[5] // 100 <= cost + slack:
                for index in range(counts[SPARE] - added, counts[SPARE]):
                    own = table[FREE, index]
                    evaluate(gates, values, own, gates[own, 0] >> 1, gates[own, 1] >> 1, own)
                for word in range(values.shape[1]):
                    differs |= values[slot, word] ^ values[new >> 1, word] ^ -(new & 1)
                verdict = IMPOSSIBLE
            if verdict == IMPOSSIBLE and kept_words >= 0:
                goal, exempt = _miter(gates, table, counts, room, new, differs != 0), np.int64(counts[COST] < cost)
                for literal in unproved:
                    exempt = _gate(gates, room[2], exempt, literal, 0)
                goal = _gate(gates, room[2], goal, exempt ^ 1, 0)
                before = counts[WORK]
                verdict = justify(gates, counts, solver, clauses, goal, P[3] if counts[COST] < cost else P[4])
                P[11 + verdict] += 1
                P[14 + verdict] += counts[WORK] - before
            if verdict == IMPOSSIBLE:
                substitute(gates, table, counts, outputs, new, added)
                for index in range(1, counts[CONES] * (differs != 0)):
                    own = table[CONE, index]
                    evaluate(gates, values, own, gates[own, 0] >> 1, gates[own, 1] >> 1, own)
                    counts[WORK] += 2 + values.shape[1] // 16
                break
            recount(gates, table, counts, slot, uses)
            recount(gates, table, counts, new >> 1, -uses)
            if verdict == POSSIBLE:
                _remember(gates, table, counts, values, solver[VALUE], kept_words)
                find_cares(gates, table, counts, values, sets[4:])


@kernel
def _miter(
    gates: Integers, table: Integers, counts: Integers, room: Integers, new: int, is_masked: bool
) -> int:
    """A signal that is true where `new` differs from the surveyed slot and, if `is_masked`, an output shows it."""
    slot, changes, shown, top = table[CONE, 0], room[0], room[1], room[2]
    top[0], changes[slot], shown[slot] = table.shape[1], 1, not is_masked
    for index in range(1, counts[CONES] * is_masked):
        own = table[CONE, index]
        a, b = gates[own, 0], gates[own, 1]
        change_a, change_b = changes[a >> 1] * (table[FLAGS, a >> 1] & FED), changes[b >> 1] * (table[FLAGS, b >> 1] & FED)
        if gates[own, 2]:
            changes[own] = _gate(gates, top, change_a, change_b, 1)
        elif change_a and change_b:
            changed = _gate(gates, top, _gate(gates, top, a, change_a, 1), _gate(gates, top, b, change_b, 1), 0)
            changes[own] = _gate(gates, top, 2 * own, changed, 1)
        else:
            changes[own] = _gate(gates, top, change_a + change_b, b if change_a else a, 0)
        shown[own] = table[PINS, own] > 0
    # A change is shown only along a path of changed gates. Saying so lets the solver give up a blocked path at once.
    for index in range((counts[CONES] - 1) * is_masked, 0, -1):
        own = table[CONE, index]
        path = _gate(gates, top, changes[own], shown[own], 0)
        for side in range(2):
            fanin = gates[own, side] >> 1
            if table[FLAGS, fanin] & FED:
                shown[fanin] = _gate(gates, top, shown[fanin] ^ 1, path ^ 1, 0) ^ 1
        counts[WORK] += 6
    return _gate(gates, top, _gate(gates, top, 2 * slot, new, 1), shown[slot], 0)


@kernel
def _gate(gates: Integers, top: Integers, a: int, b: int, is_xor: int) -> int:
    """A scratch gate, unless a fan-in is constant."""
    if min(a, b) < 2:
        return a ^ b if is_xor else min(a, b) * max(a, b)
    gates[top[0], 0], gates[top[0], 1], gates[top[0], 2] = a, b, is_xor
    top[0] += 1
    return 2 * top[0] - 2


@kernel
def _remember(
    gates: Integers, table: Integers, counts: Integers, values: Integers, model: Integers, kept_words: int
) -> None:
    """Write the model over an old point. The inputs that it leaves open stay, so that point may still serve too."""
    place = 64 * kept_words + counts[REFUTED] % (64 * (values.shape[1] - kept_words))
    word, bit = place >> 6, 1 << (place & 63)
    for index in range(counts[INPUTS]):
        own = table[ORDER, index]
        if model[own]:
            values[own, word] = values[own, word] & ~bit | bit * (model[own] - 1)
    for index in range(counts[INPUTS], counts[LIVE]):
        own = table[ORDER, index]
        x, y = values[gates[own, 0] >> 1, word] ^ -(gates[own, 0] & 1), values[gates[own, 1] >> 1, word] ^ -(gates[own, 1] & 1)
        values[own, word] = x ^ y if gates[own, 2] else x & y
    counts[REFUTED] += 1
    counts[WORK] += 3 * counts[LIVE]
