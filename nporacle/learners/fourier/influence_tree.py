"""A decision tree on the most influential inputs, from examples (Theorem 4.16 of Tamon 1996).

Let the target be a monotone function of k monotone terms or clauses, and every input's mean lie in [c, 1 - c]. Each
influential input that is tested settles a term or clause with probability c or more, so depth (8/c) ln(2^k / ε) leaves
error ε. A monotone function's influences show in examples alone: I_i = (E[F | x_i = 1] - E[F | x_i = 0]) / 2.
Inputs are ranked by that figure's magnitude, so one that appears only negated does no harm.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nporacle.circuits import FALSE, TRUE, Bits, Circuit, Signal
from nporacle.learners.base import Context, Learned
from nporacle.learners.fourier.certify import Accuracy, Candidate, FourierLearner, Positive, Theorem, certify
from nporacle.learners.fourier.sample import Sample

__all__ = ["LEARNER", "Parameters", "depth_bound"]

_FIRST_EXAMPLES = 1 << 10
_SMALLEST_SPLIT = 16
_DEEPEST = 200


@dataclass(frozen=True)
class Parameters(Accuracy):
    """What the user may set."""

    size: Positive | None = None
    """The terms and clauses, k; by default log2 of the number of inputs."""


def depth_bound(terms: int, least_mean: float, epsilon: float) -> int:
    """The theorem's depth, for k terms and the least mean c."""
    return math.ceil(8 / least_mean * (terms * math.log(2) - math.log(epsilon)))


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    """Offer a tree for each of ever larger samples."""
    teacher, sample, epsilon = context.teacher, Sample(context), parameters.epsilon
    means, signal = teacher.distribution.means, 1 - 2 * teacher.noise
    terms = parameters.size or teacher.inputs.bit_length()
    depth = min(depth_bound(terms, np.minimum(means, 1 - means).min(initial=0.5), epsilon), teacher.inputs)
    # The theorem names no sample size. This is Occam's, for the at most (n + 2)^(2^(depth + 1)) trees so deep.
    per_leaf = (2 * math.log(teacher.inputs + 2) - math.log(parameters.delta) * 0.5**depth) / (epsilon * signal**2)
    theorem = Theorem("example", depth + math.log2(per_leaf), {"depth": depth})
    if parameters.theorem and theorem.log2_queries > math.log2(sample.most):
        raise theorem.refusal()

    def grow(circuit: Circuit, points: Bits, labels: Bits, room: int) -> Signal:
        context.ledger.check_deadline()
        size, true = len(labels), int(np.count_nonzero(labels))
        leaf = TRUE if 2 * true > size else FALSE
        flips = size * teacher.noise + math.sqrt(size * teacher.noise)
        if not room or size < _SMALLEST_SPLIT or min(true, size - true) <= flips + size * signal * epsilon / 4:
            return leaf
        ones, true_ones = np.count_nonzero(points, axis=0), np.count_nonzero(points[labels], axis=0)
        # The influence times σ_i, which keeps a rare input's noisy estimate from winning. Tested inputs score 0.
        scores = np.abs(true_ones * size - true * ones) / np.sqrt(np.maximum(ones * (size - ones), 1))
        if scores[best := int(scores.argmax())] == 0:
            return leaf
        high, low = (
            grow(circuit, points[rows], labels[rows], room - 1) for rows in (points[:, best], ~points[:, best])
        )
        return circuit.mux(circuit.inputs[best], high, low)

    def offers(output: int) -> Iterator[Candidate]:
        size = math.ceil(2**theorem.log2_queries) if parameters.theorem else min(_FIRST_EXAMPLES, sample.most)
        while size <= sample.most:
            circuit = Circuit(teacher.inputs)
            circuit.add_output(grow(circuit, *sample.first(size, output), min(depth, _DEEPEST)))
            yield Candidate(circuit, {"examples": size})
            if parameters.theorem:
                return
            size *= 4

    return certify(context, epsilon, parameters.delta, theorem, offers)


LEARNER = FourierLearner(learn, Parameters)
