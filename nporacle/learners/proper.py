"""Trading an accepted vote of many concepts for one concept that equals it, without asking the teacher."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.encodings import Example, GrowingSpace, VersionSpace
from nporacle.learners.base import Context, Learned
from nporacle.proving.miter import find_difference

__all__ = ["with_single_concept"]

# The vote is already right, so the search is short: so many voters, then so many answers of the solver, each brief.
_VOTERS = 16
_ROUNDS = 64
_CONFLICTS = 20_000


def with_single_concept(
    context: Context, growing: GrowingSpace, learned: Learned, vote: Circuit, voters: Bits
) -> Iterator[Learned]:
    """Yield `learned`, and then the same with a concept of the class in place of `vote`, if one is soon found."""
    yield learned
    with context.ledger.closing():
        description = _equal_concept(context, growing.space, vote, voters)
    if description is not None:
        concept, details = growing.space.universal.concept(description), growing.details(description)
        yield replace(learned, circuit=concept, reference=concept, details={**details, **learned.details})


def _equal_concept(context: Context, space: VersionSpace, vote: Circuit, voters: Bits) -> Bits | None:
    # A simpler description need not be the same function, so each is compared like any other.
    voted = _likeliest(space, voters) if not space.universal.concept_class.preferences() else []
    for description in chain(voted, map(space.simplest, _consistent(space)), _likeliest(space, voters)[len(voted) :]):
        point = find_difference(space.universal.concept(description), vote, context.oracles, context.rng)
        if point is None:
            return description
        space.add(Example(point, vote.simulate(point[None])[0]))
    return None


def _likeliest(space: VersionSpace, voters: Bits) -> list[Bits]:
    """The commonest voters, smallest first."""
    commonest = Counter(voter.tobytes() for voter in voters).most_common(_VOTERS)
    descriptions = (np.frombuffer(description, np.bool_) for description, _ in commonest)
    return sorted(descriptions, key=lambda description: space.universal.concept(description).gates)


def _consistent(space: VersionSpace) -> Iterator[Bits]:
    for _ in range(_ROUNDS):
        if (model := space.solver().solve(purpose="simplify", conflicts=_CONFLICTS).model) is None:
            return
        yield model.values(space.variables)
