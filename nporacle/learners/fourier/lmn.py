"""The low-degree algorithm (Linial, Mansour and Nisan 1993; Facts 4.1 to 4.3 and Theorems 4.4, 4.5 of Tamon 1996).

If at most ε/2 of the Fourier weight lies above some degree, then estimates of the coefficients up to that degree, from
random examples, give a polynomial whose sign has error ε.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from nporacle.errors import UsageError
from nporacle.learners.base import Context, Learned
from nporacle.learners.fourier import degrees
from nporacle.learners.fourier.certify import Accuracy, Candidate, FourierLearner, Positive, Theorem, certify
from nporacle.learners.fourier.low_degree import LowDegree
from nporacle.spectra.product import Product

__all__ = ["LEARNER", "Parameters"]


@dataclass(frozen=True)
class Parameters(Accuracy):
    """What the user may set."""

    degree: Annotated[int, Field(ge=0, le=10**9)] | None = None
    """The highest degree to use."""
    rule: Literal["tree", "dnf", "circuit", "monotone"] | None = None
    """The class whose theorem gives that degree instead."""
    size: Positive | None = None
    """Its leaves, terms or gates."""
    depth: Annotated[int, Field(ge=1, le=100)] | None = None
    """Of a tree or a circuit."""
    hypothesis: Literal["sign", "randomised"] = "sign"
    distribution: Literal["known", "unknown"] = "known"


def degree_bound(parameters: Parameters, distribution: Product) -> int:
    """No set is heavier than that of all the inputs, so neither is the bound."""
    whole = math.ceil(distribution.weights.sum())
    if parameters.rule not in (None, "monotone") and not distribution.is_uniform:
        raise UsageError(f"the degree rule {parameters.rule!r} holds under the uniform distribution alone")
    match parameters.rule, parameters.size, parameters.depth, parameters.degree:
        case None, None, None, degree:
            return whole if degree is None else min(degree, whole)
        case "monotone", None, None, None:
            return min(degrees.monotone_degree(distribution.inputs, parameters.epsilon), whole)
        case "tree", int(leaves), None, None:
            return min(degrees.tree_degree(leaves, parameters.epsilon), whole)
        case "tree", None, int(depth), None:
            return min(depth, whole)
        case "dnf", int(terms), None, None:
            return min(degrees.dnf_degree(terms, parameters.epsilon), whole)
        case "circuit", int(gates), int(depth), None:
            return min(degrees.circuit_degree(gates, depth, parameters.epsilon), whole)
    raise UsageError(
        "lmn takes a degree or one rule: monotone; tree with a size or a depth; dnf with a size; circuit with both"
    )


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    """Offer a fit for each degree in turn, and then for ever larger samples."""
    teacher, epsilon, delta = context.teacher, parameters.epsilon, parameters.delta
    most = degree_bound(parameters, teacher.distribution)
    examples = degrees.log2_examples(teacher.distribution, most, epsilon, delta, teacher.noise)
    theorem = Theorem("example", examples, {"degree": most})
    fitter = LowDegree(context, parameters.distribution == "known")

    def offers(output: int) -> Iterator[Candidate]:
        fits = fitter.once(output, most, theorem) if parameters.theorem else fitter.growing(output, epsilon, most)
        for degree, size, fit in fits:
            circuit = fit.sign() if parameters.hypothesis == "sign" else fit.randomised(context.rng)
            yield Candidate(circuit, {"degree": degree, "examples": size, "coefficients": len(fit.sets)})

    return certify(context, epsilon, delta, theorem, offers)


LEARNER = FourierLearner(learn, Parameters)
