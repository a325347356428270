"""The samplers that learners use on a version space, and the switches between methods."""

import math
from typing import Literal, Protocol

import numpy as np

from nporacle.circuits import Bits
from nporacle.encodings import VersionSpace
from nporacle.sampling.annealing import TermWalk
from nporacle.sampling.boxes import BoxSampler
from nporacle.sampling.cells import list_models
from nporacle.sampling.hashing import HashSampler
from nporacle.sampling.rejection import RejectionSampler
from nporacle.sampling.screening import Screen, to_rows
from nporacle.sampling.terms import has_terms
from nporacle.sampling.textbook import TextbookSampler
from nporacle.sampling.walk import WalkSampler

__all__ = ["Sampler", "SamplerName", "open_sampler"]

SamplerName = Literal["auto", "hashing", "textbook", "walk"]

# A listing is one easy NP query a description, and ends the need for hashing, whose queries are hard.
_FIRST_LISTING = 128
_LISTING = 4096


class Sampler(Protocol):
    """Follows one version space as it gains examples."""

    log2_count: float
    """The size of the space at the last draw, estimated; infinite if unknown."""

    @property
    def method(self) -> str:
        """What made the last draw."""

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        """`count` independent descriptions, or no rows if the space is empty.

        Except with probability `risk`, none is over 1 + ε times likelier than uniform; `walk` promises nothing,
        not even that they are in the space. A method that is exactly uniform gives `if_uniform` of them instead.
        """


def open_sampler(
    name: SamplerName, space: VersionSpace, rng: np.random.Generator, epsilon: float, conflicts: int | None = None
) -> Sampler:
    """With `conflicts`, a draw raises `OutOfReach` when hashing meets a cell that takes more."""
    if name == "walk":
        return TermWalk(space, rng) if has_terms(space) else WalkSampler(space, rng)
    if name == "textbook":
        return TextbookSampler(space, rng, epsilon)
    hashing = _Hashing(space, rng, HashSampler(space.oracles, rng, epsilon, two_sided=False, conflicts=conflicts))
    return hashing if name == "hashing" else _Cheapest(space, rng, hashing)


class _Hashing:
    """The NP oracle alone: XOR cells while the space is large, then one listing, filtered from there on."""

    def __init__(self, space: VersionSpace, rng: np.random.Generator, cells: HashSampler) -> None:
        self._space, self._rng, self._cells = space, rng, cells
        self._screen = Screen(space)
        self.members: Bits | None = None
        self.log2_count = math.inf
        self.method = "hashing"

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        if self.members is None:
            self.members = self._listing()
        if self.members is None:
            samples = self._cells.draw(self._space.formula(), count, risk)
            self.log2_count = self._cells.log2_count
            return samples
        self.members = members = self.members[self._screen.passing(to_rows(self.members))]
        self.log2_count, self.method = math.log2(max(len(members), 1)), "listing"
        return self._rng.choice(members, if_uniform or count) if len(members) else members

    def _listing(self) -> Bits | None:
        if self._space.find() is None:
            return self._space.no_descriptions()
        if self.log2_count == math.inf:
            return list_models(self._space.formula(), self._space.oracles, _FIRST_LISTING)
        if self.log2_count < math.log2(_LISTING):
            return list_models(self._space.formula(), self._space.oracles, _LISTING)
        return None


class _Cheapest:
    """Simulation while that succeeds, which is exactly uniform and asks nothing; otherwise hashing."""

    def __init__(self, space: VersionSpace, rng: np.random.Generator, hashing: _Hashing) -> None:
        self._exact = BoxSampler(space, rng) if has_terms(space) else RejectionSampler(space, rng)
        self._hashing = hashing
        self.log2_count = math.inf
        self.method = "rejection"

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        if self._hashing.members is None and (samples := self._exact.draw(if_uniform or count)) is not None:
            self.log2_count, self.method = self._exact.log2_count, self._exact.method
            return samples
        samples = self._hashing.draw(count, risk, if_uniform)
        self.log2_count, self.method = self._hashing.log2_count, self._hashing.method
        return samples
