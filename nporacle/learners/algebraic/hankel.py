"""A full-rank part of the Hankel matrix for each level, and the automaton that those parts define."""

from collections.abc import Callable, Sequence

import numpy as np

from nporacle.circuits import Bits
from nporacle.diagrams.automaton import Automaton
from nporacle.diagrams.field import Field, Matrix

__all__ = ["Hankel"]


class Hankel:
    """Each level has as many prefixes as suffixes, and the target's values on their ORs form an invertible matrix.

    So no level ever has more states than the least automaton of the target. It starts from a `positive` point.
    """

    def __init__(self, ask: Callable[[Bits], Bits], field: Field, order: Sequence[int], positive: Bits) -> None:
        self._ask, self._field, self._order = ask, field, list(order)
        self._above = np.zeros((len(order) + 1, len(positive)), np.bool_)
        self._above[1:, self._order] = np.tri(len(order), dtype=np.bool_)
        self._prefixes = list((positive & self._above)[:, None])
        self._suffixes = list((positive & ~self._above)[:, None])
        self._inverses = [np.ones((1, 1), np.int64) for _ in self._above]
        # The values of each level's prefixes, extended by 0 and by 1, on the next level's suffixes.
        self._extensions = [np.zeros((0, 0), np.int64) for _ in order]
        self.automaton = self._completed()

    def add(self, point: Bits, value: bool) -> None:
        """Add a state at every level where this point shows one. If the automaton is wrong on it, there is one."""
        field, prefixes, suffixes = self._field, point & self._above, point & ~self._above
        columns = self._values(list(zip(self._prefixes, suffixes[:, None], strict=True)))
        rows = self._values(list(zip(prefixes[:, None], self._suffixes, strict=True)))
        for level in range(len(self._order) - 1, 0, -1):
            branch, solved = int(point[self._order[level - 1]]), field.product(self._inverses[level], columns[level])
            # The candidates are the point's own prefix, and those one level up extended as the point is.
            known = np.vstack([rows[level], self._extensions[level - 1][branch::2]])
            gaps = (np.append(int(value), columns[level - 1]) - field.product(known, solved)[:, 0]) % field.prime
            for chosen in np.flatnonzero(gaps)[:1]:
                prefix = self._extended(level - 1)[2 * chosen - 2 + branch] if chosen else prefixes[level]
                self._prefixes[level] = np.vstack([self._prefixes[level], prefix])
                self._suffixes[level] = np.vstack([self._suffixes[level], suffixes[level]])
                # The inverse of a bordered matrix, whose Schur complement is the gap.
                row = np.append(field.product(known[chosen, None], self._inverses[level]), -1)
                update = np.outer(np.append(solved, -1), row) * field.reciprocal(gaps[chosen])
                self._inverses[level] = (np.pad(self._inverses[level], (0, 1)) + update) % field.prime
        self.automaton = self._completed()

    def _completed(self) -> Automaton:
        """Ask for the rows and columns that the extensions lack."""
        blocks = []
        for level, known in enumerate(self._extensions):
            prefixes, suffixes = self._extended(level), self._suffixes[level + 1]
            blocks += [(prefixes[: len(known)], suffixes[known.shape[1] :]), (prefixes[len(known) :], suffixes)]
        values, layers = self._values(blocks), []
        for level, known in enumerate(self._extensions):
            self._extensions[level] = np.vstack([np.hstack([known, values[2 * level]]), values[2 * level + 1]])
            both = self._field.product(self._extensions[level], self._inverses[level + 1])
            layers.append(np.stack([both[::2], both[1::2]]))
        return Automaton(self._field, self._order, np.ones((1, 1), np.int64), layers, np.ones((1, 1), np.int64))

    def _extended(self, level: int) -> Bits:
        prefixes = self._prefixes[level].repeat(2, axis=0)
        prefixes[1::2, self._order[level]] = True
        return prefixes

    def _values(self, blocks: list[tuple[Bits, Bits]]) -> list[Matrix]:
        """A matrix for each pair of prefixes and suffixes, all from one batch of queries."""
        inputs = self._above.shape[1]
        points = [(prefixes[:, None] | suffixes).reshape(-1, inputs) for prefixes, suffixes in blocks]
        parts = np.split(
            self._ask(np.vstack([self._above[:0], *points])).astype(np.int64),
            np.cumsum([len(part) for part in points], dtype=int),
        )
        return [part.reshape(len(a), len(b)) for part, (a, b) in zip(parts, blocks, strict=False)]
