"""Kushilevitz and Mansour (1993): the sign of the heavy coefficients, found with membership queries.

A decision tree's coefficients sum in magnitude to at most its number of leaves, s. So those under ε/2s carry at most
ε/2 of the weight, and the rest give error ε under the uniform distribution.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from nporacle.errors import UsageError
from nporacle.learners.base import Context, Learned
from nporacle.learners.fourier.certify import Accuracy, Candidate, FourierLearner, Positive, certify
from nporacle.learners.fourier.sparse import Sparse

__all__ = ["LEARNER", "Parameters"]


@dataclass(frozen=True)
class Parameters(Accuracy):
    """What the user may set."""

    size: Positive | None = None
    """The tree's leaves, for the theorem's threshold; by default the number of inputs."""
    threshold: Annotated[float, Field(gt=0, le=1)] | None = None
    """Search once, for every coefficient of this magnitude."""


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    """Search at the threshold given, or else at ever lower ones."""
    search = Sparse(context, parameters.epsilon, parameters.delta)
    needed = parameters.epsilon / (2 * (parameters.size or max(context.teacher.inputs, 1)))
    theorem = search.theorem(math.log2(needed))
    if parameters.theorem:
        if parameters.threshold is not None:
            raise UsageError("the theorem sets the threshold; give one or the other")
        search.require(theorem)
    threshold = needed if parameters.theorem else parameters.threshold

    def offers(output: int) -> Iterator[Candidate]:
        return search.growing(output, lambda _: math.inf) if threshold is None else search.once(output, threshold)

    return certify(context, parameters.epsilon, parameters.delta, theorem, offers)


LEARNER = FourierLearner(learn, Parameters, needs={"membership"})
