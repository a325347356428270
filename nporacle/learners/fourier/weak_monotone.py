"""Weak learning of any monotone function from examples (Theorems 4.14 and 4.15 of Tamon 1996).

Under any product distribution, either half of the Fourier weight lies on sets with ‖a‖ ≤ 2.124 √k, or the single
inputs carry k/n of it. Under the uniform distribution, either the function is nearly constant or they carry
log²n / 80n. A randomised hypothesis (Fact 4.2) turns weight w into error (1 - w)/2.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from nporacle.learners.base import Context, Learned
from nporacle.learners.fourier.certify import Candidate, FourierLearner, Positive, Theorem, certify
from nporacle.learners.fourier.degrees import MONOTONE_CONSTANT, log2_examples
from nporacle.learners.fourier.low_degree import LowDegree
from nporacle.spectra.product import Product

__all__ = ["LEARNER", "Parameters", "advantage"]


@dataclass(frozen=True)
class Parameters:
    """What the user may set. `k` is the constant of Theorem 4.15."""

    epsilon: Annotated[float, Field(ge=1e-9, lt=0.5)] | None = None
    """By default 1/2 less half of the theorems' advantage; the other half pays for sampling."""
    delta: Annotated[float, Field(ge=1e-100, lt=1)] = 0.05
    theorem: bool = False
    k: Positive = 1
    distribution: Literal["known", "unknown"] = "known"


def advantage(distribution: Product, k: int) -> float:
    """How far below 1/2 the error is, with exact coefficients."""
    inputs = max(distribution.inputs, 1)
    weight = max(k / inputs, math.log2(inputs) ** 2 / (80 * inputs) if distribution.is_uniform else 0)
    return min(weight / 2, 1 / 4)


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    """Offer each low-degree fit twice: as its sign, and randomised."""
    teacher = context.teacher
    epsilon = parameters.epsilon or 0.5 - advantage(teacher.distribution, parameters.k) / 2
    accuracy = min(epsilon, 0.5 - epsilon)
    # Every single input must count, however biased it is.
    most = math.ceil(max(MONOTONE_CONSTANT * math.sqrt(parameters.k), teacher.distribution.weights.max(initial=1)))
    examples = log2_examples(teacher.distribution, most, accuracy, parameters.delta, teacher.noise)
    theorem = Theorem("example", examples, {"degree": most})
    fitter = LowDegree(context, parameters.distribution == "known")

    def offers(output: int) -> Iterator[Candidate]:
        fits = fitter.once(output, most, theorem) if parameters.theorem else fitter.growing(output, accuracy, most)
        for degree, size, fit in fits:
            # The sign has no such guarantee, but is smaller and nearly always better.
            yield Candidate(fit.sign(), {"degree": degree, "examples": size, "hypothesis": "sign"})
            yield Candidate(
                fit.randomised(context.rng), {"degree": degree, "examples": size, "hypothesis": "randomised"}
            )

    return certify(context, epsilon, parameters.delta, theorem, offers)


LEARNER = FourierLearner(learn, Parameters)
