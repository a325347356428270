"""δ-Halving (Figure 6.2, Lemma 6.7 and Theorem 6.8 of Tamon 1996).

Sample consistent concepts with the NP oracle, and offer their amplified vote. With the chosen confidence, every
counterexample then rules out at least δ / (1 + ε) of the version space, whatever the teacher does.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from nporacle.amplifiers import Amplifier, AndOfOrs, Majority
from nporacle.amplifiers.amplifier import MAX_VOTES
from nporacle.circuits import Circuit
from nporacle.encodings import Universal
from nporacle.errors import UsageError
from nporacle.learners.base import Context, Learned, Learner, Outputs, Progress, Status, by_group
from nporacle.learners.proper import with_single_concept
from nporacle.sampling.samplers import SamplerName, open_sampler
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
    inputs = context.teacher.inputs
    delta = parameters.delta or (0.25 if parameters.amplifier == "majority" else 1 / max(inputs, 4) ** 2)
    bound, guaranteed, drawn = 0, parameters.sampler != "walk", Counter[str]()
    with context.growing_space() as growing:
        while True:
            space = growing.space
            rounds = equivalence_bound(space.universal.count, delta, parameters.epsilon)
            bound += rounds
            # The run's risk is shared among outputs, sizes and rounds, then halved between sampler and vote.
            risk = (1 - parameters.confidence) * growing.risk_share / (len(context.groups()) * rounds * 2)
            amplifier, suffices = _amplifier(space.universal, parameters, delta, risk)
            guaranteed &= suffices
            sampler = open_sampler(parameters.sampler, space, context.rng, parameters.epsilon)

            while len(samples := sampler.draw(amplifier.votes, risk)):
                drawn[sampler.method] += len(samples)
                bits_left = sampler.log2_count if sampler.log2_count < math.inf else None
                context.report(Progress(outputs, len(space.examples) + 1, str(growing.concept_class), bits_left))
                hypothesis = Circuit(inputs)
                votes = space.universal.votes(hypothesis, samples)
                hypothesis.add_outputs(amplifier.build(hypothesis, column) for column in votes)
                answer = context.teacher.equivalence(hypothesis, outputs)
                if isinstance(answer, Accepted):
                    details = growing.details() | {
                        "halving": {"delta": delta, "epsilon": parameters.epsilon, "votes": amplifier.votes},
                        "confidence": parameters.confidence if guaranteed else None,
                        "samples": dict(drawn),
                    }
                    notes = [] if guaranteed else [_unguaranteed(parameters)]
                    learned = Learned.accepted(
                        outputs, hypothesis, answer, bounds={"equivalence": bound}, details=details, notes=notes
                    )
                    yield from with_single_concept(context, growing, learned, hypothesis)
                    return
                growing.add(answer)

            if not growing.grow():
                yield Learned(outputs, Status.NO_CONCEPT, bounds={"equivalence": bound}, details=growing.details())
                return


def _amplifier(universal: Universal, parameters: Parameters, delta: float, risk: float) -> tuple[Amplifier, bool]:
    """The amplifier, and whether it errs on no input and no output except with probability `risk`."""
    log_error = math.log(risk / universal.outputs) - universal.inputs * math.log(2)
    if parameters.votes is None:
        return (Majority if parameters.amplifier == "majority" else AndOfOrs).least(delta, log_error), True
    return Majority(parameters.votes), Majority(parameters.votes).log_error(delta) <= log_error


def _unguaranteed(parameters: Parameters) -> str:
    cause = "the walk sampler promises no tolerance" if parameters.sampler == "walk" else "there were too few votes"
    return f"The query bound was not guaranteed: {cause}."


LEARNER = Learner(by_group(learn), Parameters, takes_class=True, default_class="dnf")
