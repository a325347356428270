"""The default learner: it needs no hint, and picks its methods by what the answers show.

With a concept class it hands over to an NP-oracle learner. Without one, it tries the learners that need no class on
each output under growing budgets, and then makes one small circuit of what they found.
"""

from collections.abc import Iterator

from nporacle.errors import UsageError
from nporacle.learners.auto.classes import Parameters, learn_in_class
from nporacle.learners.auto.portfolio import learn_freely
from nporacle.learners.base import Context, Learned, Learner

__all__ = ["LEARNER", "Parameters"]


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    if context.concept_class is not None:
        return learn_in_class(context, context.concept_class, parameters)
    if parameters.sampler is not None:
        raise UsageError("a sampler draws concepts from a class; give a class or a sketch with it")
    return learn_freely(context)


LEARNER = Learner(learn, Parameters, takes_class=True)
