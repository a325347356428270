"""Mansour's learner for DNF (1995): the search of Kushilevitz and Mansour, among the sets of low degree.

A DNF of width w has little weight above degree d = 20wΔ, and its coefficients up to there sum in magnitude to at most
2 (20w)^d. So those of low degree and magnitude ε / (4 (20w)^d) or more give error ε under the uniform distribution.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from nporacle.learners.base import Context, Learned
from nporacle.learners.fourier.certify import Accuracy, Candidate, FourierLearner, Positive, certify
from nporacle.learners.fourier.degrees import dnf_degree, dnf_width
from nporacle.learners.fourier.sparse import Sparse

__all__ = ["LEARNER", "Parameters"]


@dataclass(frozen=True)
class Parameters(Accuracy):
    """What the user may set."""

    size: Positive | None = None
    """The terms, for the theorem's sizes; by default the number of inputs."""


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    """Search at ever lower thresholds, with a degree that rises to match."""
    epsilon, inputs = parameters.epsilon, max(context.teacher.inputs, 1)
    search, terms = Sparse(context, epsilon, parameters.delta), parameters.size or inputs
    degree = min(dnf_degree(terms, epsilon), inputs)
    log2_threshold = math.log2(epsilon / 4) - degree * math.log2(20 * dnf_width(terms, epsilon))
    theorem = search.theorem(log2_threshold, degree=degree)
    if parameters.theorem:
        search.require(theorem)

    def offers(output: int) -> Iterator[Candidate]:
        if parameters.theorem:
            return search.once(output, 2**log2_threshold, degree)
        # A term of width w has coefficients of 2^(1 - w). This degree admits two terms that the threshold can see.
        return search.growing(output, lambda threshold: 2 * (1 - math.log2(threshold)) + 0.5)

    return certify(context, epsilon, parameters.delta, theorem, offers)


LEARNER = FourierLearner(learn, Parameters, needs={"membership"})
