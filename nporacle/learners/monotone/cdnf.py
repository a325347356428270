"""CDNF (Bshouty 1993): Λ with a basis that starts empty and gains each false counterexample.

Such a point falsifies a clause that no earlier one does, so the basis never outgrows the smallest CNF. Any function is
learned from at most (DNF size + 1) × CNF size counterexamples.
"""

from collections.abc import Iterator

from nporacle.learners.base import Context, Learned, Learner, NoParameters, Progress
from nporacle.learners.monotone.shrinking import shrink
from nporacle.learners.monotone.side import Side
from nporacle.learners.monotone.transcript import Transcript
from nporacle.teachers.interface import Accepted

__all__ = ["LEARNER", "bounds"]


def bounds(inputs: int, terms: int, clauses: int) -> dict[str, int]:
    """For a target whose smallest DNF and CNF have these sizes."""
    return {"equivalence": (terms + 1) * clauses + 1, "membership": terms * clauses * inputs**2}


def learn(context: Context, parameters: NoParameters) -> Iterator[Learned]:
    """A true counterexample adds terms, and a false one a point of the basis."""
    transcript = Transcript(context)
    for output in context.outputs:
        examine, side, rounds = transcript.examiner(output), Side(transcript, output, True), 0
        while not isinstance(answer := examine(side.hypothesis()), Accepted):
            (side.include if answer.labels[0] else side.exclude)(answer.point)
            rounds += 1
            context.report(Progress((output,), rounds, f"basis of {len(side.extensions)}, {side.terms} terms"))
        yield Learned.accepted(
            (output,),
            shrink(side.circuit()),
            answer,
            bounds=bounds(transcript.inputs, side.size, len(side.extensions)),
            details={"terms": side.terms, "dimension": len(side.extensions)},
        )


LEARNER = Learner(learn)
