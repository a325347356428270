"""The Λ algorithm (Fact 6.13): learn M_a of the target for each point a of a basis, and offer their AND.

Every hypothesis lies below the target, so a false counterexample shows that the basis is too small. It takes at most
DNF size × basis size counterexamples, and n² membership queries for each.
"""

from collections.abc import Iterator

from nporacle.learners.base import Context, Learned, Learner
from nporacle.learners.monotone.bases import BasisParameters
from nporacle.learners.monotone.one_sided import learn_one_sided

__all__ = ["LEARNER"]


def learn(context: Context, parameters: BasisParameters) -> Iterator[Learned]:
    """Raises `TargetError`, with a witness, if the target lacks the basis."""
    return learn_one_sided(context, parameters.basis, True)


LEARNER = Learner(learn, BasisParameters, takes_partial=False)
