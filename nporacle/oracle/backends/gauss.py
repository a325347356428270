"""The back end of the package's own solver for hash cells."""

from itertools import chain

import numpy as np

from nporacle.circuits.bits import pack_rows
from nporacle.oracle.answers import Model, Verdict
from nporacle.oracle.gauss.search import FULL, SATISFIABLE, UNKNOWN, enter, load, search
from nporacle.oracle.gauss.state import HEAP, LITERALS, State
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.xor import Cell, Xor

__all__ = ["Gauss"]

# Room for learned clauses at first. It doubles when it is full.
_SPARE_WORDS = 1 << 16


class Gauss(Backend):
    """A plain call is one cell, over the variables that the XOR constraints mention."""

    abilities = Abilities(xor=True, conflict_budget=True)

    def __init__(self) -> None:
        self._clauses: list[list[int]] = []
        self._xors: list[Xor] = []
        self._state: State | None = None
        self._number = -1
        self._excluded, self._known = np.zeros((0, 0), np.uint64), 0

    @classmethod
    def warm_up(cls) -> None:
        """Compile the kernels, or load them."""
        solver = cls()
        solver.add_clause([1])
        solver.solve([], None)

    def add_clause(self, literals: list[int]) -> None:
        self._clauses.append(literals)

    def add_xor(self, variables: list[int], parity: bool) -> None:
        self._xors.append((variables, parity))

    def solve(self, assumptions: list[int], conflicts: int | None) -> Model | Verdict:
        variables = np.array(sorted({variable for xor, _ in self._xors for variable in xor}), np.int64)
        rows = np.zeros((len(self._xors), len(variables) + 1), np.bool_)
        for row, (xor, parity) in zip(rows, self._xors, strict=True):
            row[np.searchsorted(variables, xor)], row[-1] = True, parity
        return self.solve_in(Cell(0, variables, rows, []), conflicts)

    def solve_in(self, cell: Cell, conflicts: int | None) -> Model | Verdict:
        """The search goes on from where it was, if the cell is that of the last call."""
        state = self._state or _load(self._clauses, cell.variables)
        if cell.number != self._number:
            if len(cell.rows) > len(state.basics):
                size = 2 * len(cell.rows)
                matrix, basics = np.zeros((len(state.truths), size), np.uint64), np.zeros(size, np.int32)
                state = state._replace(matrix=matrix, basics=basics, per_row=np.zeros(size, np.uint64))
            enter(state, cell.rows)
            self._known = 0
        if len(cell.excluded) > len(self._excluded) or not len(self._excluded):
            self._excluded, self._known = np.zeros((2 * len(cell.excluded) + 8, len(state.truths)), np.uint64), 0
        for index in range(self._known, len(cell.excluded)):
            packed = np.packbits(np.append(cell.excluded[index], True), bitorder="little")
            self._excluded.view(np.uint8)[index, : len(packed)] = packed
        self._known = len(cell.excluded)
        excluded = self._excluded[: self._known]
        while (outcome := search(state, excluded, 1 << 62 if conflicts is None else conflicts)) == FULL:
            state = state._replace(arena=np.concatenate([state.arena, np.zeros_like(state.arena)]))
        self._state, self._number = state, cell.number
        if outcome == SATISFIABLE:
            return Model((state.values[::2] > 0).tobytes())
        return Verdict.UNKNOWN if outcome == UNKNOWN else Verdict.UNSATISFIABLE


def _load(clauses: list[list[int]], hashed: np.ndarray) -> State:
    sizes = np.fromiter(map(len, clauses), np.int32, len(clauses))
    signed = np.fromiter(chain.from_iterable(clauses), np.int32, sizes.sum())
    literals = 2 * (np.abs(signed) - 1) + (signed < 0)
    count = int(max(np.abs(signed).max(initial=0), hashed.max(initial=0)))
    pairs = literals[np.repeat(sizes == 2, sizes)].reshape(-1, 2)
    order = np.argsort(pairs.ravel(), kind="stable")
    columns, words = np.full(count, -1, np.int32), len(hashed) // 64 + 1
    columns[hashed - 1] = np.arange(len(hashed))
    is_parity = np.arange(len(hashed) + 1)[None] == len(hashed)

    def integers(size: int, value: int = 0) -> np.ndarray:
        return np.full(size, value, np.int32)

    state = State(
        counts=integers(16),
        values=np.zeros(2 * count, np.int8),
        levels=integers(count),
        reasons=integers(count),
        phases=np.arange(1, 2 * count, 2, dtype=np.int32),
        trail=integers(count),
        starts=integers(count + 2),
        implied=pairs[:, ::-1].ravel()[order],
        implied_starts=np.searchsorted(pairs.ravel()[order], np.arange(2 * count + 1)).astype(np.int32),
        arena=integers(len(literals) + LITERALS * len(sizes) + _SPARE_WORDS),
        watches=integers(2 * count, -1),
        units=integers(count + 1),
        activity=np.append(np.zeros(count), 1),
        heap=np.arange(count, dtype=np.int32),
        places=np.arange(count, dtype=np.int32),
        variables=(hashed - 1).astype(np.int32),
        columns=columns,
        matrix=np.zeros((words, 0), np.uint64),
        basics=integers(0),
        unassigned=pack_rows(~is_parity)[0, :words].copy(),
        truths=pack_rows(is_parity)[0, :words].copy(),
        row_reasons=np.zeros((len(hashed) + 1, words), np.uint64),
        per_row=np.zeros(0, np.uint64),
        seen=np.zeros(count, np.int8),
        stamps=integers(count + 3),
        learned=integers(count + 2),
        reason=integers(2 * count + 2),
    )
    state.counts[HEAP] = count
    load(state, literals.astype(np.int32), sizes)
    return state
