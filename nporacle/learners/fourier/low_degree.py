"""Estimating all the coefficients up to a degree (Figure 4.1), for `lmn` and `weak-monotone`."""

import math
from collections.abc import Iterator
from itertools import count

from nporacle.circuits import Bits
from nporacle.learners.base import Context
from nporacle.learners.fourier.certify import Theorem
from nporacle.learners.fourier.sample import Sample
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Product
from nporacle.spectra.sampled import estimate_coefficients, light_sets

__all__ = ["LowDegree"]

_MOST_SETS = 1 << 18
_MOST_SET_BITS = 1 << 27
# Sets times examples. Parities are summed 64 points at a time; other bases are not.
_MOST_UNIFORM_WORK = 1 << 37
_MOST_BIASED_WORK = 1 << 33
_FEWEST_EXAMPLES = 1 << 10
_MEANS_EXAMPLES = 1 << 14
_MOST_TERMS = 1 << 14
_DEVIATIONS = 3


class LowDegree:
    """A degree bounds the weight ‖a‖, which is a set's size under the uniform distribution (Theorem 4.4)."""

    def __init__(self, context: Context, known: bool) -> None:
        """Unless the distribution is `known`, the basis is that of the sample's means (Theorem 4.5)."""
        self._context, self._known, self._sample = context, known, Sample(context)
        self._teacher = context.teacher
        self._most_sets = min(_MOST_SETS, _MOST_SET_BITS // (self._teacher.inputs + 1))
        self._families: dict[float, Bits | None] = {}
        self._basis = self._teacher.distribution if known else None

    def growing(self, output: int, accuracy: float, most: float) -> Iterator[tuple[float, int, Polynomial]]:
        """Degrees up to `most`, then ever more examples at the last. Gives each fit's degree and examples too.

        The estimates' errors sum to a mean square of `accuracy` / 4. Those that chance could explain are dropped.
        """
        signal, size = 1 - 2 * self._teacher.noise, 0
        degree, sets = 0.0, None
        for step in count():
            self._context.ledger.check_deadline()
            # Half a step more, where weights are estimates, keeps a set of weight 1.001 at degree 1.
            wider = min(step, most) + (0 if self._known else 0.5)
            more = self._sets(wider)
            if more is not None and (sets is None or len(more) > len(sets)):
                degree, sets = min(step, most), more
                wanted = max(math.ceil(4 * len(sets) / (accuracy * signal**2)), _FEWEST_EXAMPLES, size)
            elif more is not None and step < most and len(more) < 1 << self._teacher.inputs:
                continue
            elif sets is not None and size < self._most_examples(sets):
                wanted = 4 * size
            else:
                return
            size = min(wanted, self._most_examples(sets))
            fit = self._fit(sets, size, output).above(_DEVIATIONS / (signal * math.sqrt(size)))
            if len(fit.sets) > _MOST_TERMS:
                fit = fit.above(sorted(abs(fit.coefficients))[-_MOST_TERMS])
            yield degree, size, fit

    def once(self, output: int, degree: float, theorem: Theorem) -> Iterator[tuple[float, int, Polynomial]]:
        """The one fit that the theorem prescribes."""
        if theorem.log2_queries > math.log2(self._sample.most):
            raise theorem.refusal()
        sets, size = self._sets(degree), math.ceil(2**theorem.log2_queries)
        if sets is None or size > self._most_examples(sets):
            raise theorem.refusal()
        yield degree, size, self._fit(sets, size, output)

    def _distribution(self) -> Product:
        if self._basis is None:
            self._basis = Product.estimate(self._sample.first(min(_MEANS_EXAMPLES, self._sample.most), 0)[0])
        return self._basis

    def _sets(self, degree: float) -> Bits | None:
        if degree not in self._families:
            self._families[degree] = light_sets(self._distribution(), degree, self._most_sets)
        return self._families[degree]

    def _most_examples(self, sets: Bits) -> int:
        work = _MOST_UNIFORM_WORK if self._distribution().is_uniform else _MOST_BIASED_WORK
        return min(work // len(sets), self._sample.most)

    def _fit(self, sets: Bits, size: int, output: int) -> Polynomial:
        points, labels = self._sample.first(size, output)
        basis = self._distribution() if self._known else Product.estimate(points)
        return estimate_coefficients(sets, points, labels, basis, self._teacher.noise, self._context.ledger)
