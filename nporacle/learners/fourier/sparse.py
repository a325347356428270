"""Fitting the heavy coefficients that membership queries find, for `km`, `mansour` and `sieve`."""

import math
from collections.abc import Callable, Iterator

from nporacle.errors import UsageError
from nporacle.learners.base import Context
from nporacle.learners.fourier.certify import Candidate, Theorem
from nporacle.learners.fourier.sample import Sample
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.sampled import Function, estimate_coefficients
from nporacle.spectra.search import GROUP, MOST_GROUPS, heavy_coefficients, heavy_sets, quick_groups, sure_groups

__all__ = ["Sparse"]

_LEAST_LOG2_THRESHOLD = -60


class Sparse:
    """The searches of one run, which share a sample to estimate coefficients on."""

    def __init__(self, context: Context, epsilon: float, delta: float) -> None:
        self._context, self._epsilon, self._delta = context, epsilon, delta
        self._teacher = context.teacher
        self._signal = 1 - 2 * self._teacher.noise
        if not self._teacher.distribution.is_uniform:
            raise UsageError("km, mansour and sieve learn under the uniform distribution alone, so they take no bias")
        self.sample = Sample(context, by_membership=True)

    def function(self, output: int) -> Function:
        return lambda points: self._teacher.membership(points)[:, output]

    def thresholds(self) -> Iterator[float]:
        """Each admits half the squared weight of the one before, for as long as a search fits."""
        threshold = 0.5
        while quick_groups(threshold * self._signal) <= MOST_GROUPS:
            yield threshold
            threshold /= math.sqrt(2)

    def theorem(self, log2_threshold: float, searches: float = 1, **settings: float) -> Theorem:
        """The queries of so many sure searches, if they split on one input at a time."""
        # Beyond a float's range, the groups grow as the threshold's fourth power.
        held, inputs = max(log2_threshold, _LEAST_LOG2_THRESHOLD), max(self._teacher.inputs, 1)
        groups = sure_groups(inputs, 2**held * self._signal, self._delta / (2 * searches))
        log2_queries = math.log2(searches * inputs * GROUP * groups) + 4 * (held - log2_threshold)
        return Theorem("membership", log2_queries, {"log2_threshold": round(log2_threshold, 2), **settings})

    def require(self, theorem: Theorem, searches: float = 1) -> None:
        """Refuse a theorem whose searches would not fit."""
        if theorem.log2_queries > math.log2(searches * max(self._teacher.inputs, 1) * GROUP * MOST_GROUPS):
            raise theorem.refusal()

    def growing(self, output: int, degree: Callable[[float], float]) -> Iterator[Candidate]:
        """Quick searches, at ever lower thresholds, among the sets of at most `degree(threshold)` inputs."""
        teacher, context = self._teacher, self._context
        for threshold in self.thresholds():
            seen = threshold * self._signal
            sets = heavy_sets(
                self.function(output), teacher.inputs, seen, quick_groups(seen), context.rng, degree(threshold)
            )
            size = min(math.ceil(16 * (len(sets) + 1) / (self._epsilon * self._signal**2)), self.sample.most)
            points, labels = self.sample.first(size, output)
            fit = estimate_coefficients(sets, points, labels, teacher.distribution, teacher.noise, context.ledger)
            yield Candidate(fit.sign(), {"threshold": round(threshold, 6), "coefficients": len(sets)})

    def once(self, output: int, threshold: float, degree: float = math.inf) -> Iterator[Candidate]:
        """One search that misses no coefficient of this magnitude, but with probability δ. The record lists them."""
        seen, rng = threshold * self._signal, self._context.rng
        found = heavy_coefficients(self.function(output), self._teacher.inputs, seen, self._delta, rng, degree)
        fit = Polynomial(found.sets, found.coefficients / self._signal, found.distribution)
        heavy = [{"inputs": list(set_), "value": round(value, 6)} for set_, value in fit.terms().items()]
        yield Candidate(fit.sign(), {"threshold": threshold, "coefficients": len(heavy), "heavy": heavy})
