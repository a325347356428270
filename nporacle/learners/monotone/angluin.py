"""Angluin's learner for monotone DNF (1988): Λ with the all-zero point as its basis.

Each counterexample is walked down to a new minimal true point, so the result is the minimal DNF. With m terms it asks
at most m + 1 equivalence and m n² membership queries.
"""

from collections.abc import Iterator

from nporacle.learners.base import Context, Learned, Learner, NoParameters
from nporacle.learners.monotone.one_sided import learn_one_sided

__all__ = ["LEARNER"]


def learn(context: Context, parameters: NoParameters) -> Iterator[Learned]:
    """Raises `TargetError`, with a witness, if the target is not monotone."""
    return learn_one_sided(context, "monotone", True)


LEARNER = Learner(learn, takes_partial=False)
