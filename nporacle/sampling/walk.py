"""Sampling by a random walk, for classes beyond hashing. It carries no guarantee of uniformity."""

import math

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.bits import Rows, pack_rows, unpack_rows
from nporacle.encodings import VersionSpace
from nporacle.sampling.screening import Screen

__all__ = ["WalkSampler"]

_WALKERS = 512
_STEPS_PER_BIT = 2
_FRESH_STARTS = 4
# A pinned start is a luxury, so a solver that struggles with it is not waited for.
_START_CONFLICTS = 2_000


class WalkSampler:
    """Keeps a population inside the space. Walkers that a new example kills are replaced by copies of the rest.

    A move flips one to three random bits and is kept if it stays inside, so each connected part of the space is
    sampled uniformly in the limit. The solver supplies starts in other parts.
    """

    method = "walk"
    log2_count = math.inf

    def __init__(self, space: VersionSpace, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        self._screen = Screen(space)
        self._walkers = pack_rows(space.no_descriptions())

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        bits = self._space.universal.bits
        survivors = self._walkers[self._screen.passing(self._walkers)]
        if not len(survivors):
            if (first := self._space.find()) is None:
                return self._space.no_descriptions()
            survivors = pack_rows(first[None])
        walkers = survivors[self._rng.integers(len(survivors), size=max(count, _WALKERS))]
        if bits:
            for index, start in enumerate(self._fresh_starts()):
                walkers[index :: 4 * _FRESH_STARTS] = start
            for _ in range(_STEPS_PER_BIT * bits):
                self._step(walkers)
        self._walkers = walkers
        return unpack_rows(walkers[self._rng.choice(len(walkers), count, replace=False)], bits)

    def _fresh_starts(self) -> list[Rows]:
        """Models with a few random bits pinned to random values."""
        variables, starts = np.array(self._space.variables), []
        for _ in range(_FRESH_STARTS):
            pinned = self._rng.choice(variables, min(2, len(variables)), replace=False)
            pinned *= self._rng.choice([-1, 1], len(pinned))
            answer = self._space.solver().solve(pinned.tolist(), purpose="reseed", conflicts=_START_CONFLICTS)
            if answer.model is not None:
                starts.append(pack_rows(answer.model.values(self._space.variables)[None]))
        return starts

    def _step(self, walkers: Rows) -> None:
        moved, everyone = walkers.copy(), np.arange(len(walkers))
        places = self._rng.integers(self._space.universal.bits, size=(3, len(walkers)))
        flips = self._rng.choice([1, 1, 2, 3], len(walkers))
        for index, place in enumerate(places):
            moved[everyone, place >> 6] ^= (flips > index).astype(np.uint64) << (place & 63).astype(np.uint64)
        inside = self._screen.passing(moved)
        walkers[inside] = moved[inside]
