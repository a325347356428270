"""Learning a clause from a conflict, and forgetting clauses."""

from functools import partial

import numpy as np

from nporacle.oracle.gauss.propagation import watch
from nporacle.oracle.gauss.state import (
    ARENA,
    BINARY,
    CULPRIT,
    GLUE,
    IS_LOCAL,
    LEARNED,
    LEVEL,
    LITERALS,
    NONE,
    ORIGINAL,
    ROW,
    SHARED,
    SIZE,
    TRAIL,
    UNITS,
    State,
    assign,
    backtrack,
    inner,
    sift_up,
    trailing_zeros,
)
from nporacle.runtime.kernels import kernel

# The factor by which older conflicts count less towards a variable's activity.
_DECAY = 0.997
# Dense XORs put most of their variables in every conflict, which says little of them, so it counts for less.
_HASHED_WEIGHT = 0.4
# Activities are scaled down when one passes this, long before a float would overflow.
_RESCALE = 1e100


@inner
def _explain(s: State, reason: int, variable: int) -> int:
    """Write the false literals of a variable's reason, or of the conflict for -1, in `s.reason`. Returns how many."""
    count = 0
    if reason >= 0:
        for index in range(reason + LITERALS, reason + LITERALS + s.arena[reason + SIZE]):
            s.reason[count] = s.arena[index]
            count += s.arena[index] >> 1 != variable
    elif reason == ROW:
        for word in range(len(s.truths)):
            bits = s.row_reasons[-1 if variable < 0 else s.columns[variable], word]
            while bits:
                column = 64 * word + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                if column < len(s.variables) and s.variables[column] != variable:
                    s.reason[count] = 2 * s.variables[column] + (s.values[2 * s.variables[column]] > 0)
                    count += 1
    else:
        s.reason[0], s.reason[1], count = BINARY - reason, s.counts[CULPRIT], 1 + (variable < 0)
    return count


@inner
def learn(s: State, reason: int) -> bool:
    """Learn the clause of the first unique implication point, jump back and assert it. False if the cell is empty."""
    count, level = _explain(s, reason, np.int64(-1)), 0
    for index in range(count):
        level = max(level, s.levels[s.reason[index] >> 1])
    if level <= 1:
        return False
    backtrack(s, np.int32(level))
    size, pending, place, is_local = 1, 0, s.counts[TRAIL], False
    while True:
        is_local |= reason == ROW or (reason >= 0 and s.arena[reason + IS_LOCAL] != 0)
        for index in range(count):
            variable = s.reason[index] >> 1
            if not s.seen[variable] and s.levels[variable]:
                s.seen[variable] = 1
                _bump(s, variable)
                s.learned[size] = s.reason[index]
                size += s.levels[variable] < level
                pending += s.levels[variable] == level
        place -= 1
        while not s.seen[s.trail[place] >> 1]:
            place -= 1
        variable = s.trail[place] >> 1
        s.seen[variable], pending, reason = 0, pending - 1, s.reasons[variable]
        if not pending:
            break
        count = _explain(s, reason, variable)
    s.learned[0] = s.trail[place] ^ 1
    s.activity[-1] /= _DECAY
    _assert(s, _shorten(s, size, is_local), is_local)
    return True


@inner
def _bump(s: State, variable: int) -> None:
    s.activity[variable] += s.activity[-1] * (_HASHED_WEIGHT if s.columns[variable] >= 0 else 1.0)
    if s.activity[variable] > _RESCALE:
        for other in range(len(s.activity)):
            s.activity[other] /= _RESCALE
    if s.places[variable] >= 0:
        sift_up(s, variable, s.places[variable])


@inner
def _shorten(s: State, size: int, is_local: bool) -> int:
    """Drop each literal that the others imply in one step, and clear the marks. Returns the new size."""
    kept = 1
    for index in range(1, size):
        literal = s.learned[index]
        reason = s.reasons[literal >> 1]
        is_needed = reason in (NONE, ROW) or (reason >= 0 and s.arena[reason + IS_LOCAL] != 0 and not is_local)
        for other in range(0 if is_needed else _explain(s, np.int64(reason), literal >> 1)):
            is_needed |= not s.seen[s.reason[other] >> 1] and s.levels[s.reason[other] >> 1] != 0
        if is_needed:
            s.learned[index], s.learned[kept] = s.learned[kept], literal
            kept += 1
    for index in range(1, size):
        s.seen[s.learned[index] >> 1] = 0
    return kept


@inner
def _assert(s: State, size: int, is_local: bool) -> None:
    if size == 1:
        backtrack(s, np.int32(1))
        s.units[s.counts[UNITS]] = s.learned[0]
        s.counts[UNITS] += not is_local
        assign(s, s.learned[0], NONE)
        return
    glue, clause = 0, s.counts[ARENA]
    for index in range(1, size):
        if s.levels[s.learned[index] >> 1] > s.levels[s.learned[1] >> 1]:
            s.learned[1], s.learned[index] = s.learned[index], s.learned[1]
    for index in range(size):
        s.arena[clause + LITERALS + index] = s.learned[index]
        glue += not s.stamps[s.levels[s.learned[index] >> 1]]
        s.stamps[s.levels[s.learned[index] >> 1]] = 1
    for level in range(s.counts[LEVEL] + 1):
        s.stamps[level] = 0
    s.arena[clause + SIZE], s.arena[clause + GLUE], s.arena[clause + IS_LOCAL] = size, glue, is_local
    s.counts[ARENA] += LITERALS + size
    s.counts[LEARNED] += 1
    s.counts[SHARED] += not is_local
    backtrack(s, s.levels[s.learned[1] >> 1])
    watch(s, clause)
    assign(s, s.learned[0], clause)


@partial(kernel, no_cpython_wrapper=True)
def forget(s: State, most: int, keeps_local: bool) -> None:
    """Keep the clauses that are reasons, and the `most` others with the fewest levels; of equals, the latest."""
    arena, limit, spare = s.arena, 0, most
    clause = s.counts[ORIGINAL]
    while clause < s.counts[ARENA]:
        s.stamps[arena[clause + GLUE]] += keeps_local or not arena[clause + IS_LOCAL]
        clause += LITERALS + arena[clause + SIZE]
    while limit < len(s.stamps) - 1 and s.stamps[limit] <= spare:
        spare, limit = spare - s.stamps[limit], limit + 1
    surplus = s.stamps[limit] - spare
    for index in range(len(s.stamps)):
        s.stamps[index] = 0
    for literal in range(len(s.watches)):
        s.watches[literal] = -1
    clause = end = s.counts[LEARNED] = 0
    while clause < s.counts[ARENA]:
        length, is_kept = LITERALS + arena[clause + SIZE], clause < s.counts[ORIGINAL]
        if not is_kept:
            if keeps_local or not arena[clause + IS_LOCAL]:
                surplus -= arena[clause + GLUE] == limit
                is_kept = arena[clause + GLUE] < limit or (arena[clause + GLUE] == limit and surplus < 0)
            for side in range(2):
                variable = arena[clause + LITERALS + side] >> 1
                if s.values[2 * variable] and s.levels[variable] and s.reasons[variable] == clause:
                    s.reasons[variable], is_kept = end, True
            s.counts[LEARNED] += is_kept
            for index in range(length * is_kept):
                arena[end + index] = arena[clause + index]
        if is_kept:
            watch(s, end)
            end += length
        clause += length
    s.counts[ARENA] = end
