"""The dual of the Λ algorithm (Fact 6.13): Λ on the target's negation.

Every hypothesis lies above the target. It takes at most CNF size × basis size counterexamples, and n² membership
queries for each.
"""

from collections.abc import Iterator

from nporacle.learners.base import Context, Learned, Learner
from nporacle.learners.monotone.bases import BasisParameters
from nporacle.learners.monotone.one_sided import learn_one_sided

__all__ = ["LEARNER"]


def learn(context: Context, parameters: BasisParameters) -> Iterator[Learned]:
    """Raises `TargetError`, with a witness, if the target's negation lacks the basis."""
    return learn_one_sided(context, parameters.basis, False)


LEARNER = Learner(learn, BasisParameters, takes_partial=False)
