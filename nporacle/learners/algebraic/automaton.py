"""Multiplicity automata over GF(p) (Theorem 5.10 of Tamon 1996; the method of Beimel et al. 2000).

Every counterexample adds a state that the least automaton also needs. That learns MOD_p of MOD_q gates or of
thresholds, branching programs over S3 (p = 3) and A4 (p = 2), and Boolean combinations of a few (Theorems 5.11-5.17).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nporacle.circuits import Bits, bit_string, random_points
from nporacle.diagrams.automaton import Automaton
from nporacle.diagrams.field import Field
from nporacle.errors import TargetError
from nporacle.learners.algebraic.evidence import Evidence
from nporacle.learners.algebraic.growth import grow
from nporacle.learners.algebraic.hankel import Hankel
from nporacle.learners.base import Context, Learned, Learner, Progress
from nporacle.teachers.interface import Accepted

__all__ = ["LEARNER", "Parameters", "equivalence_bound", "learn_output"]

# Random points tried for each state of the widest layer, before the costlier equivalence query.
_TESTS_PER_RANK = 16
# Past this rank the given order is dropped for one found with this many queries.
_GIVEN_RANK, _ORDERING_WORK = 96, 1 << 23


@dataclass(frozen=True)
class Parameters:
    prime: int = 2
    order: Literal["learned", "given"] = "learned"
    """Whether to look for another order of the inputs if the ranks grow large in the target's own."""

    def __post_init__(self) -> None:
        Field(self.prime)


def equivalence_bound(ranks: Sequence[int]) -> int:
    """One query finds a state for every layer, each later one adds a state, and the last is accepted."""
    return 2 + sum(max(rank - 1, 0) for rank in ranks)


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    evidence, field, given = Evidence(context), Field(parameters.prime), range(context.teacher.inputs)
    for output in context.outputs:
        most_rank = math.inf if parameters.order == "given" else _GIVEN_RANK
        if (learned := learn_output(context, evidence, output, field, given, most_rank)) is None:
            order = []
            if (diagram := grow(context, evidence, output, _ORDERING_WORK).diagram) is not None:
                evidence.diagrams.append(diagram)
                order = diagram.order
            learned = learn_output(context, evidence, output, field, list(dict.fromkeys([*order, *given])))
            # The theorem does not bound the queries that found the order.
            learned = learned and replace(learned, bounds={})
        if learned is not None:
            yield learned


def learn_output(
    context: Context, evidence: Evidence, output: int, field: Field, order: Sequence[int], most_rank: float = math.inf
) -> Learned | None:
    """None if a layer needs more than `most_rank` states. `order` has every input."""
    inputs, hankel, rounds = context.teacher.inputs, None, 0
    automaton = Automaton.constant(field, order, 0)

    def ask(points: Bits) -> Bits:
        return context.teacher.membership(points)[:, output]

    while max(automaton.ranks) <= most_rank:
        rounds += 1
        context.report(Progress((output,), rounds, f"{automaton.states} states"))
        points, labels = evidence.points, evidence.table.column(output)
        if not len(wrong := np.flatnonzero(automaton.evaluate(points) != labels)):
            points = random_points(context.rng, _TESTS_PER_RANK * max(automaton.ranks), inputs)
            wrong = np.flatnonzero(automaton.evaluate(points) != (labels := ask(points)))
        if len(wrong):
            point, value = points[wrong[0]], bool(labels[wrong[0]])
        else:
            hypothesis = automaton.circuit(inputs)
            answer = evidence.challenge(hypothesis, (output,))
            if isinstance(answer, Accepted):
                details = {"prime": field.prime, "states": automaton.states, "rank": max(automaton.ranks)}
                bounds = {"equivalence": equivalence_bound(automaton.ranks)}
                return Learned.accepted((output,), hypothesis, answer, bounds=bounds, details=details)
            point, value = answer, not hypothesis.simulate(answer[None])[0, 0]
        if hankel is None:
            hankel = Hankel(ask, field, order, point)
        else:
            hankel.add(point, value)
            if hankel.automaton.states == automaton.states:
                raise TargetError(f"the target's answers on and around input {bit_string(point)} contradict each other")
        automaton = hankel.automaton
    return None


LEARNER = Learner(learn, Parameters)
