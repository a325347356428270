"""The samplers that learners use on a version space, and the switches between methods."""

import math
from abc import ABC, abstractmethod

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.bits import pack_rows
from nporacle.encodings import VersionSpace
from nporacle.runtime.loader import Parts
from nporacle.sampling.annealing import TermWalk
from nporacle.sampling.boxes import BoxSampler
from nporacle.sampling.cells import list_models
from nporacle.sampling.hashing import HashSampler
from nporacle.sampling.rejection import RejectionSampler
from nporacle.sampling.screening import Screen
from nporacle.sampling.terms import has_terms
from nporacle.sampling.textbook import COUNT_FAILS, TextbookSampler
from nporacle.sampling.walk import WalkSampler

__all__ = ["SAMPLERS", "Cheapest", "Sampler"]

# A listing is one easy NP query a description, and ends the need for hashing, whose queries are hard.
_FIRST_LISTING = 128
_LISTING = 4096


class Sampler(ABC):
    """Follows one version space as it gains examples."""

    method = "own"
    """What made the last draw."""
    log2_count = math.inf
    """The size of the space at the last draw, estimated; infinite if unknown."""
    keeps_tolerance = True
    """If not, no theorem's bound is guaranteed, and its samples need not even be in the space."""
    failure = 0.0
    """The chance that a single sample misses the tolerance. With one, amplifiers take the sizes of Lemma 6.3."""
    adapts = False
    """Whether a learner may use a cheaper method in its place, where this one would stall."""
    is_cramped = False
    """Whether it has long been far from fitting the examples, so that the class is probably too small."""

    def __init__(self, space: VersionSpace, rng: np.random.Generator, tolerance: float) -> None:
        self.space, self.rng, self.tolerance = space, rng, tolerance

    @abstractmethod
    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        """`count` independent descriptions, or no rows if the space is empty.

        Except with probability `risk`, none is over 1 + `tolerance` times likelier than uniform. A method that is
        exactly uniform gives `if_uniform` of them instead.
        """


class _Textbook(TextbookSampler, Sampler):
    failure = COUNT_FAILS


class _Walk(Sampler):
    method, keeps_tolerance = "walk", False

    def __init__(self, space: VersionSpace, rng: np.random.Generator, tolerance: float) -> None:
        self._walk = TermWalk(space, rng) if has_terms(space) else WalkSampler(space, rng)

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        samples = self._walk.draw(count, risk, if_uniform)
        self.is_cramped = getattr(self._walk, "is_cramped", False)
        return samples


class _Hashing(Sampler):
    """The NP oracle alone: XOR cells while the space is large, then one listing, filtered from there on."""

    method = "hashing"

    def __init__(
        self, space: VersionSpace, rng: np.random.Generator, tolerance: float, conflicts: int | None = None
    ) -> None:
        super().__init__(space, rng, tolerance)
        self._cells = HashSampler(space.oracles, rng, tolerance, two_sided=False, conflicts=conflicts)
        self._screen = Screen(space)
        self.members: Bits | None = None

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        if self.members is None:
            self.members = self._listing()
        if self.members is None:
            samples = self._cells.draw(self.space.formula(), count, risk)
            self.log2_count = self._cells.log2_count
            return samples
        self.members = members = self.members[self._screen.passing(pack_rows(self.members))]
        self.log2_count, self.method = math.log2(max(len(members), 1)), "listing"
        return self.rng.choice(members, if_uniform or count) if len(members) else members

    def _listing(self) -> Bits | None:
        if self.space.find() is None:
            return self.space.no_descriptions()
        if self.log2_count == math.inf:
            return list_models(self.space.formula(), self.space.oracles, _FIRST_LISTING)
        if self.log2_count < math.log2(_LISTING):
            return list_models(self.space.formula(), self.space.oracles, _LISTING)
        return None


class Cheapest(Sampler):
    """Simulation while that succeeds, which is exactly uniform and asks nothing; otherwise hashing.

    With `conflicts`, a draw raises `OutOfReach` when hashing meets a cell that takes more.
    """

    method, adapts = "rejection", True

    def __init__(
        self, space: VersionSpace, rng: np.random.Generator, tolerance: float, conflicts: int | None = None
    ) -> None:
        self._exact = BoxSampler(space, rng) if has_terms(space) else RejectionSampler(space, rng)
        self._hashing = _Hashing(space, rng, tolerance, conflicts)

    def draw(self, count: int, risk: float, if_uniform: int | None = None) -> Bits:
        if self._hashing.members is None and (samples := self._exact.draw(if_uniform or count)) is not None:
            self.log2_count, self.method = self._exact.log2_count, self._exact.method
            return samples
        samples = self._hashing.draw(count, risk, if_uniform)
        self.log2_count, self.method = self._hashing.log2_count, self._hashing.method
        return samples


_BUILT_IN = {"auto": Cheapest, "hashing": _Hashing, "textbook": _Textbook, "walk": _Walk}
SAMPLERS = Parts("sampler", "samplers", Sampler, _BUILT_IN, are_classes=True)
