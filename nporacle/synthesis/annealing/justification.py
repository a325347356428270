"""A small clause-learning solver that makes one signal of a circuit true, or shows that no input does.

It takes in a gate's clauses only when the gate gets a value, and decides only to justify values. So a local proof costs
a few microseconds however large the circuit is, which a call to the NP oracle cannot match.
"""

import numpy as np

from nporacle.runtime.kernels import kernel
from nporacle.synthesis.annealing.network import FIRST, WORK, Integers, random_bits

# Rows of `solver`. A slot's VALUE is 0 while it is open, and otherwise 1 plus its value. WATCHES is a pair.
VALUE, _LEVEL, _REASON, _LOADED, _ACTIVITY, _SEEN, _TRAIL, _FRONTIER, _TRAIL_MARK, _FRONTIER_MARK = range(10)
_WATCHES, _COUNTS = 10, 12
SOLVER_ROWS = 13
_TRAILS, _TOP = range(2)
# A clause is its length, the next clause on the watch list of each of its first two literals, and its literals.
_HEAD = 3
IMPOSSIBLE, POSSIBLE, UNKNOWN = range(3)


@kernel
def justify(gates: Integers, counts: Integers, solver: Integers, clauses: Integers, goal: int, conflicts: int) -> int:
    """If it is POSSIBLE, the inputs with a VALUE make `goal` true whatever the others are."""
    value, trail, own = solver[VALUE], solver[_TRAIL], solver[_COUNTS]
    for index in range(own[_TRAILS]):
        value[trail[index] >> 1] = 0
    clause = 1
    while clause < own[_TOP]:
        for place in range(clause + _HEAD, clause + _HEAD + clauses[clause]):
            slot = clauses[place] >> 1
            solver[_LOADED, slot] = solver[_ACTIVITY, slot] = solver[_WATCHES, slot] = solver[_WATCHES + 1, slot] = 0
        clause += _HEAD + clauses[clause]
    own[_TRAILS], own[_TOP], value[0] = 0, 1, 1
    if goal < 2:
        return goal
    level = head = frontier = 0
    bump, literal, reason = 256, goal, 0
    while True:
        value[literal >> 1], solver[_LEVEL, literal >> 1], solver[_REASON, literal >> 1] = (
            2 - (literal & 1),
            level,
            reason,
        )
        trail[own[_TRAILS]], conflict = literal, 0
        own[_TRAILS] += 1
        while head < own[_TRAILS] and not conflict:
            slot = trail[head] >> 1
            if len(clauses) - own[_TOP] < 2 * len(value):
                return UNKNOWN
            if slot >= counts[FIRST] and not solver[_LOADED, slot]:
                _load(gates, solver, clauses, slot)
            conflict = _propagate(solver, clauses, trail[head] ^ 1, level)
            solver[_FRONTIER, frontier], head = slot, head + 1
            frontier += slot >= counts[FIRST] and _justifying(gates, solver, slot) >= 0
            counts[WORK] += 12
        if conflict:
            if not level or not conflicts:
                return UNKNOWN if level else IMPOSSIBLE
            conflicts, bump, reason = conflicts - 1, min(bump + (bump >> 4), 1 << 50), own[_TOP]
            level = _learn(solver, clauses, conflict, level, bump)
            for index in range(solver[_TRAIL_MARK, level], own[_TRAILS]):
                value[trail[index] >> 1] = 0
            own[_TRAILS] = head = solver[_TRAIL_MARK, level]
            literal, frontier = clauses[reason + _HEAD], solver[_FRONTIER_MARK, level]
            counts[WORK] += 100
            continue
        literal, most, reason = -1, -1, 0
        for index in range(frontier):
            choice = _justifying(gates, solver, solver[_FRONTIER, index])
            if choice >= 0 and solver[_ACTIVITY, choice >> 1] > most:
                literal, most, slot = choice, solver[_ACTIVITY, choice >> 1], solver[_FRONTIER, index]
        if literal < 0:
            return POSSIBLE
        counts[WORK] += 2 * frontier
        literal ^= random_bits(counts) & gates[slot, 2]
        solver[_TRAIL_MARK, level], solver[_FRONTIER_MARK, level], level = own[_TRAILS], frontier, level + 1


@kernel
def _justifying(gates: Integers, solver: Integers, slot: int) -> int:
    """A literal that helps to give the gate its value, or -1 if its fan-ins already do."""
    a, b = gates[slot, 0], gates[slot, 1]
    value_a, value_b = solver[VALUE, a >> 1], solver[VALUE, b >> 1]
    if (value_a and value_b) or (not gates[slot, 2] and (value_a == 1 + (a & 1) or value_b == 1 + (b & 1))):
        return -1
    prefers_b = value_a or (not value_b and solver[_ACTIVITY, b >> 1] > solver[_ACTIVITY, a >> 1])
    return (b if prefers_b else a) ^ 1


@kernel
def _watch(solver: Integers, clauses: Integers, length: int) -> None:
    """Keep the clause that has been written at the top."""
    clause = solver[_COUNTS, _TOP]
    clauses[clause], solver[_COUNTS, _TOP] = length, clause + _HEAD + length
    for side in range(2 * (length > 1)):
        literal = clauses[clause + _HEAD + side]
        clauses[clause + 1 + side] = solver[_WATCHES + (literal & 1), literal >> 1]
        solver[_WATCHES + (literal & 1), literal >> 1] = clause


@kernel
def _load(gates: Integers, solver: Integers, clauses: Integers, slot: int) -> None:
    """Each clause watches the gate, whose value is about to be propagated, and an open fan-in if there is one."""
    solver[_LOADED, slot], a, b, is_xor = 1, gates[slot, 0], gates[slot, 1], gates[slot, 2]
    if a >> 1 == b >> 1:  # a clause must not hold a literal twice
        a, b = (a ^ b, 0) if is_xor else (a * (a == b), 1)
    if solver[VALUE, a >> 1]:
        a, b = b, a
    for index in range(3 + is_xor):
        start = solver[_COUNTS, _TOP] + _HEAD
        if is_xor:
            clauses[start] = 2 * slot + (index in (0, 3))
            clauses[start + 1], clauses[start + 2] = a ^ index & 1, b ^ index >> 1
        elif index:
            clauses[start], clauses[start + 1] = 2 * slot + 1, a if index == 1 else b
        else:
            clauses[start], clauses[start + 1], clauses[start + 2] = 2 * slot, a ^ 1, b ^ 1
        _watch(solver, clauses, 3 if is_xor or not index else 2)


@kernel
def _propagate(solver: Integers, clauses: Integers, false: int, level: int) -> int:
    """Visit the clauses that watch a literal which has become false. Returns one that is false, or 0."""
    value, row = solver[VALUE], solver[_WATCHES + (false & 1)]
    clause, row[false >> 1], conflict = row[false >> 1], 0, 0
    while clause:
        side = np.int64(clauses[clause + _HEAD] != false)
        following, other, watched = clauses[clause + 1 + side], clauses[clause + _HEAD + 1 - side], false
        if not conflict and value[other >> 1] != 2 - (other & 1):
            for place in range(clause + _HEAD + 2, clause + _HEAD + clauses[clause]):
                if value[clauses[place] >> 1] != 1 + (clauses[place] & 1):
                    watched = clauses[clause + _HEAD + side] = clauses[place]
                    clauses[place] = false
                    break
            if watched == false and value[other >> 1]:
                conflict = clause
            elif watched == false:
                value[other >> 1], solver[_LEVEL, other >> 1] = 2 - (other & 1), level
                solver[_REASON, other >> 1], solver[_TRAIL, solver[_COUNTS, _TRAILS]] = clause, other
                solver[_COUNTS, _TRAILS] += 1
        clauses[clause + 1 + side] = solver[_WATCHES + (watched & 1), watched >> 1]
        solver[_WATCHES + (watched & 1), watched >> 1], clause = clause, following
    return conflict


@kernel
def _learn(solver: Integers, clauses: Integers, conflict: int, level: int, bump: int) -> int:
    """Keep the clause of the first unique implication point, and return the level at which it implies that literal."""
    seen, start, index = solver[_SEEN], solver[_COUNTS, _TOP] + _HEAD, solver[_COUNTS, _TRAILS]
    length, pending, pivot, back = 1, 0, 0, 0
    while True:
        for place in range(conflict + _HEAD, conflict + _HEAD + clauses[conflict]):
            slot = clauses[place] >> 1
            if not seen[slot] and slot != pivot >> 1 and solver[_LEVEL, slot]:
                seen[slot] = 1
                solver[_ACTIVITY, slot] += bump
                if solver[_LEVEL, slot] == level:
                    pending += 1
                else:
                    clauses[start + length] = clauses[place]
                    if solver[_LEVEL, slot] > back:
                        back, clauses[start + length] = solver[_LEVEL, slot], clauses[start + 1]
                        clauses[start + 1] = clauses[place]
                    length += 1
        index -= 1
        while not seen[solver[_TRAIL, index] >> 1]:
            index -= 1
        pivot, pending = solver[_TRAIL, index], pending - 1
        seen[pivot >> 1], conflict = 0, solver[_REASON, pivot >> 1]
        if not pending:
            break
    clauses[start] = pivot ^ 1
    for place in range(start, start + length):
        seen[clauses[place] >> 1] = 0
    _watch(solver, clauses, length)
    return back
