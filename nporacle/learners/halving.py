"""δ-Halving (Figure 6.2, Lemma 6.7 and Theorem 6.8 of Tamon 1996).

Sample consistent concepts with the NP oracle, and offer their amplified vote. With the chosen confidence, every
counterexample then rules out at least δ / (1 + ε) of the version space, whatever the teacher does.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from nporacle.amplifiers import Amplifier, AndOfOrs, Majority
from nporacle.amplifiers.amplifier import MAX_VOTES
from nporacle.circuits import FALSE, TRUE, Bits, Circuit
from nporacle.circuits.arithmetic import differ
from nporacle.encodings import Universal, VersionSpace
from nporacle.encodings.universal import constants
from nporacle.errors import UsageError
from nporacle.learners.base import Context, Learned, Learner, Outputs, Progress, Status, by_group
from nporacle.learners.proper import with_single_concept
from nporacle.sampling.annealing import TermWalk
from nporacle.sampling.samplers import SamplerName, open_sampler
from nporacle.sampling.textbook import COUNT_FAILS
from nporacle.teachers.interface import Accepted

__all__ = ["LEARNER", "Parameters", "equivalence_bound"]


@dataclass(frozen=True)
class Parameters:
    delta: Annotated[float, Field(ge=1e-9, lt=0.5)] | None = None
    """The amplifier's δ. By default 1/4 for majority, and 1/n² (at most 1/16) for the AND of ORs."""
    epsilon: Annotated[float, Field(ge=0.01, le=1e6)] = 1.0
    """The sampler's tolerance."""
    confidence: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The probability that the whole run keeps to its bound."""
    amplifier: Literal["majority", "and-of-ors"] = "majority"
    sampler: SamplerName = "auto"
    votes: Annotated[int, Field(ge=1, le=MAX_VOTES)] | None = None
    """A majority of this many, in place of the least that gives the guarantee."""

    def __post_init__(self) -> None:
        if self.votes is not None and self.amplifier != "majority":
            raise UsageError("a number of votes applies to the majority amplifier only")


def equivalence_bound(descriptions: int, delta: float, epsilon: float) -> int:
    """The most equivalence queries on one size of a class: the counterexamples, and one more.

    >>> equivalence_bound(3**10 + 1, delta=0.25, epsilon=1)
    83
    """
    return math.floor(math.log(descriptions) / -math.log1p(-delta / (1 + epsilon))) + 1


def learn(context: Context, outputs: Outputs, parameters: Parameters) -> Iterator[Learned]:
    bound, guaranteed, drawn = 0, parameters.sampler != "walk", Counter[str]()
    with context.growing_space() as growing:
        while True:
            space = growing.space
            plan = _plan(space.universal, parameters, growing.risk_share / len(context.groups()))
            bound, guaranteed = bound + plan.rounds, guaranteed and plan.suffices
            sampler = open_sampler(parameters.sampler, space, context.rng, parameters.epsilon)

            while len(samples := sampler.draw(plan.amplifier.votes, plan.risk, if_uniform=plan.if_uniform.votes)):
                drawn[sampler.method] += len(samples)
                bits_left = sampler.log2_count if sampler.log2_count < math.inf else None
                context.report(Progress(outputs, len(space.examples) + 1, str(growing.concept_class), bits_left))
                hypothesis = _vote(space, samples, plan)
                answer = context.teacher.equivalence(hypothesis, outputs)
                if isinstance(answer, Accepted):
                    details = growing.details() | {
                        "halving": {"delta": plan.delta, "epsilon": parameters.epsilon, "votes": len(samples)},
                        "confidence": parameters.confidence if guaranteed else None,
                        "samples": dict(drawn),
                    }
                    notes = [] if guaranteed else [_unguaranteed(parameters)]
                    learned = Learned.accepted(
                        outputs, hypothesis, answer, bounds={"equivalence": bound}, details=details, notes=notes
                    )
                    yield from with_single_concept(context, growing, learned, hypothesis, samples)
                    return
                growing.add(answer)
                if isinstance(sampler, TermWalk) and sampler.is_cramped and growing.grow():
                    break
            else:
                if not growing.grow():
                    yield Learned(outputs, Status.NO_CONCEPT, bounds={"equivalence": bound}, details=growing.details())
                    return


class _Plan(NamedTuple):
    """For one size of the class."""

    delta: float
    rounds: int
    risk: float
    """What a round's sampler may risk, and its vote as much again."""
    amplifier: Amplifier
    if_uniform: Amplifier
    """Exactly uniform samples side with a small minority 1 + ε times less often, so fewer of them do."""
    suffices: bool


def _plan(universal: Universal, parameters: Parameters, risk_share: float) -> _Plan:
    inputs, is_majority = universal.inputs, parameters.amplifier == "majority"
    delta = parameters.delta or (0.25 if is_majority else 1 / max(inputs, 4) ** 2)
    rounds = equivalence_bound(universal.count, delta, parameters.epsilon)
    risk = (1 - parameters.confidence) * risk_share / (2 * rounds)
    log_error = math.log(risk / universal.outputs) - inputs * math.log(2)  # for one input and one output
    is_textbook = parameters.sampler == "textbook"
    if parameters.votes is None and not is_textbook:
        least = (Majority if is_majority else AndOfOrs).least
        return _Plan(
            delta, rounds, risk, least(delta, log_error), least(delta / (1 + parameters.epsilon), log_error), True
        )
    fan_in = math.ceil(2 * inputs / math.log2(inputs)) if inputs > 1 else 2
    given: Amplifier = Majority(parameters.votes or 48 * max(inputs, 1)) if is_majority else AndOfOrs(fan_in, fan_in)
    return _Plan(delta, rounds, risk, given, given, given.log_error(delta + COUNT_FAILS * is_textbook) <= log_error)


def _vote(space: VersionSpace, samples: Bits, plan: _Plan) -> Circuit:
    """The amplified vote. Should the walk's samples err on a known example, the vote is put right there."""
    circuit = Circuit(space.universal.inputs)
    amplifier = plan.amplifier if len(samples) == plan.amplifier.votes else plan.if_uniform
    circuit.add_outputs(amplifier.build(circuit, column) for column in space.universal.votes(circuit, samples))
    if space.examples:
        points, labels = map(np.array, zip(*space.examples, strict=True))
        for row, output in np.argwhere(circuit.simulate(points) != labels):
            is_here = differ(circuit, circuit.inputs, constants(points[row])) ^ 1
            circuit.outputs[output] = circuit.mux(
                is_here, TRUE if labels[row, output] else FALSE, circuit.outputs[output]
            )
    return circuit


def _unguaranteed(parameters: Parameters) -> str:
    cause = "the walk sampler promises no tolerance" if parameters.sampler == "walk" else "there were too few votes"
    return f"The query bound was not guaranteed: {cause}."


LEARNER = Learner(by_group(learn), Parameters, takes_class=True, default_class="dnf")
