"""Exactly uniform sampling by simulation alone, with no NP query.

A list of prefixes covers the version space: every description in it starts with exactly one of them. A uniform
prefix with a uniform suffix is then uniform on a superset of the space, and so uniform on the space if it is kept
only when it fits. As examples kill prefixes the survivors are lengthened, until they are the space itself.
"""

import math

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.bits import Rows, pack_rows, unpack_rows
from nporacle.encodings import VersionSpace
from nporacle.sampling.screening import Screen

__all__ = ["RejectionSampler"]

# Words: 16 MB, and as much again while they are doubled.
_MOST_PREFIXES = 1 << 21
# Prefixes times gates. It keeps a draw that fails to a fraction of a second.
_MOST_WORK = 1 << 32
# Past this many trials, longer prefixes cost less than more trials.
_TRIALS_PER_PREFIX = 16
# Trials made at once: a megabyte for each word of a description.
_BATCH = 1 << 17


class RejectionSampler:
    """Follows a version space, and keeps its prefixes from draw to draw."""

    def __init__(self, space: VersionSpace, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        self._screen = Screen(space)
        self._bits = space.universal.bits
        self._prefixes = pack_rows(np.zeros((1, self._bits), np.bool_))
        self._known = 0
        self._conditions_seen = 0
        self._capacity = 1 << 10
        self.log2_count = math.inf
        """Exact once `is_listed`, else estimated by the last draw."""

    @property
    def is_listed(self) -> bool:
        return self._known == self._bits or not len(self._prefixes)

    @property
    def method(self) -> str:
        return "listing" if self.is_listed else "rejection"

    def members(self) -> Bits | None:
        """The whole space, if simulation can list it."""
        self._lengthen(self._most_prefixes())
        return unpack_rows(self._prefixes, self._bits) if self.is_listed else None

    def draw(self, count: int) -> Bits | None:
        """Independent uniform descriptions; no rows if the space is empty; None if too few trials succeed."""
        found: list[Rows] = []
        while True:
            self._lengthen(self._capacity)
            if self.is_listed:
                members = self._prefixes
                return unpack_rows(self._rng.choice(members, count) if len(members) else members, self._bits)
            found += self._trials(count - sum(map(len, found)), _TRIALS_PER_PREFIX * self._capacity)
            if sum(map(len, found)) >= count:
                return unpack_rows(np.vstack(found)[:count], self._bits)
            if self._capacity >= self._most_prefixes():
                return None
            self._capacity = min(8 * self._capacity, self._most_prefixes())

    def _most_prefixes(self) -> int:
        return min(_MOST_PREFIXES // self._prefixes.shape[1], _MOST_WORK // (self._screen.gates + 1))

    def _lengthen(self, capacity: int) -> None:
        prefixes = self._prefixes
        if self._conditions_seen < len(self._space.conditions):
            prefixes = prefixes[self._screen.passing(prefixes, self._known, self._conditions_seen)]
            self._prefixes, self._conditions_seen = prefixes, len(self._space.conditions)
        while not self.is_listed and 2 * len(prefixes) <= capacity:
            prefixes = np.repeat(prefixes, 2, axis=0)
            prefixes[1::2, self._known // 64] |= np.uint64(1 << self._known % 64)
            prefixes = prefixes.take(self._screen.passing(prefixes, self._known + 1), axis=0)
            self._prefixes, self._known = prefixes, self._known + 1
        if self.is_listed:
            self.log2_count = math.log2(max(len(prefixes), 1))

    def _trials(self, wanted: int, allowed: int) -> list[Rows]:
        suffix = pack_rows(np.arange(self._bits)[None] >= self._known)
        found, hits, tried = [], 0, 0
        # Stop as soon as the pace shows that the trials allowed will not be enough.
        while hits < wanted and tried < allowed and (hits + 3) * allowed >= wanted * tried:
            batch = min(max(tried, 4 * wanted, 1 << 10), _BATCH)
            rows = self._rng.integers(1 << 64, size=(batch, suffix.shape[1]), dtype=np.uint64) & suffix
            rows |= self._prefixes.take(self._rng.integers(len(self._prefixes), size=batch), axis=0)
            found.append(rows[self._screen.passing(rows)])
            hits, tried = hits + len(found[-1]), tried + batch
        self.log2_count = math.log2(len(self._prefixes) * max(hits, 1) / tried) + self._bits - self._known
        return found
