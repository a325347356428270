"""Trading an accepted vote of many concepts for one concept that equals it, without asking the teacher."""

from collections.abc import Iterator
from dataclasses import replace

from nporacle.circuits import Circuit
from nporacle.encodings import Example, GrowingSpace
from nporacle.learners.base import Context, Learned
from nporacle.oracle.miter import find_difference

__all__ = ["with_single_concept"]

_ROUNDS = 64
_CONFLICTS = 20_000


def with_single_concept(context: Context, growing: GrowingSpace, learned: Learned, vote: Circuit) -> Iterator[Learned]:
    """Yield `learned`, and then the same with a concept of the class in place of `vote`, if one is soon found."""
    yield learned
    space = growing.space
    for _ in range(_ROUNDS):
        model = space.solver().solve(purpose="simplify", conflicts=_CONFLICTS).model
        if model is None:
            return
        description = model.values(space.variables)
        concept = space.universal.concept(description)
        point = find_difference(concept, vote, context.oracles, context.rng)
        if point is None:
            yield replace(learned, circuit=concept, details={**growing.details(description), **learned.details})
            return
        space.add(Example(point, vote.simulate(point[None])[0]))
