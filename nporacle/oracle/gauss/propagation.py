"""What the clauses and the XORs imply. Each routine returns `NONE`, or the reason that is in conflict."""

import numpy as np

from nporacle.oracle.gauss.state import (
    BINARY,
    BLOCKER,
    CULPRIT,
    LITERALS,
    NEXT,
    NONE,
    PROPAGATED,
    ROW,
    ROWS,
    SIZE,
    TRAIL,
    State,
    assign,
    inner,
    trailing_zeros,
)


@inner
def watch(s: State, clause: int) -> None:
    """Begin to watch a clause's first two literals."""
    for side in range(2):
        literal = s.arena[clause + LITERALS + side]
        s.arena[clause + NEXT + side], s.watches[literal] = s.watches[literal], 2 * clause + side
        s.arena[clause + BLOCKER + side] = s.arena[clause + LITERALS + 1 - side]


@inner
def propagate_clauses(s: State) -> int:
    """Unit propagation. For a binary clause in conflict, its other literal is left as the `CULPRIT`."""
    arena, values = s.arena, s.values
    while s.counts[PROPAGATED] < s.counts[TRAIL]:
        false = s.trail[s.counts[PROPAGATED]] ^ 1
        s.counts[PROPAGATED] += 1
        for index in range(s.implied_starts[false], s.implied_starts[false + 1]):
            other = s.implied[index]
            if values[other] < 0:
                s.counts[CULPRIT] = other
                return BINARY - false
            if not values[other]:
                assign(s, other, BINARY - false)
        previous, link = -1, s.watches[false]
        while link >= 0:
            clause, side = link >> 1, link & 1
            following, first = arena[clause + NEXT + side], clause + LITERALS
            if values[arena[clause + BLOCKER + side]] <= 0:
                other = arena[clause + BLOCKER + side] = arena[first + 1 - side]
                if values[other] <= 0:
                    index, end = first + 2, first + arena[clause + SIZE]
                    while index < end and values[arena[index]] < 0:
                        index += 1
                    if index < end:
                        literal = arena[index]
                        arena[first + side], arena[index] = literal, false
                        arena[clause + NEXT + side], s.watches[literal] = s.watches[literal], link
                        if previous < 0:
                            s.watches[false] = following
                        else:
                            arena[previous] = following
                        link = following
                        continue
                    if values[other]:
                        return clause
                    assign(s, other, clause)
            previous, link = clause + NEXT + side, following
    return NONE


@inner
def propagate_rows(s: State) -> int:
    """Gauss-Jordan elimination, kept so that each row with an unassigned column has one that no other row has.

    Any combination of rows is as good as the rows, so backtracking undoes nothing here (Han and Jiang 2012).
    """
    rows, words, matrix = s.counts[ROWS], len(s.unassigned), s.matrix
    for row in range(rows):
        basic = s.basics[row]
        if basic >= 0 and s.unassigned[basic >> 6] >> np.uint64(basic & 63) & np.uint64(1):
            continue
        word = 0
        while word < words and not matrix[word, row] & s.unassigned[word]:
            word += 1
        if word < words:
            _pivot(s, row, word, trailing_zeros(matrix[word, row] & s.unassigned[word]))
        elif _parity(s, row):
            for word in range(words):
                s.row_reasons[-1, word] = matrix[word, row]
            return ROW
    for row in range(rows):
        s.per_row[row] = 0
    for word in range(words):
        unassigned = s.unassigned[word]
        for row in range(rows):
            free = matrix[word, row] & unassigned
            s.per_row[row] += np.uint64(free != 0) + np.uint64(free & (free - np.uint64(1)) != 0)
    for row in range(rows):
        if s.per_row[row] == 1:
            for word in range(words):
                s.row_reasons[s.basics[row], word] = matrix[word, row]
            assign(s, 2 * s.variables[s.basics[row]] + 1 - _parity(s, row), ROW)
    return NONE


@inner
def _pivot(s: State, row: int, word: int, bit: np.uint64) -> None:
    rows, matrix, masks = s.counts[ROWS], s.matrix, s.per_row
    s.basics[row] = 64 * word + np.int64(bit)
    for other in range(rows):
        masks[other] = np.uint64(0) - (matrix[word, other] >> bit & np.uint64(1))
    masks[row] = 0
    for part in range(len(s.unassigned)):
        added = matrix[part, row]
        for other in range(rows):
            matrix[part, other] ^= masks[other] & added


@inner
def _parity(s: State, row: int) -> np.int64:
    """Of the row's true columns."""
    total = np.uint64(0)
    for word in range(len(s.truths)):
        total ^= s.matrix[word, row] & s.truths[word]
    for shift in (32, 16, 8, 4, 2, 1):
        total ^= total >> np.uint64(shift)
    return np.int64(total & np.uint64(1))
