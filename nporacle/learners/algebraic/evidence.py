"""What the outputs of one target share: labelled points, and the diagrams learned so far."""

from collections.abc import Sequence

from nporacle.circuits import Bits, Circuit, random_points
from nporacle.circuits.answers import AnswerTable
from nporacle.diagrams import Diagram
from nporacle.learners.base import Context
from nporacle.teachers.interface import Accepted

__all__ = ["Evidence"]

_FIRST_POINTS = 16


class Evidence:
    """One membership query answers every output, so a counterexample for one is a free test for all."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.table = AnswerTable(context.teacher.inputs, context.teacher.outputs)
        """A few random points, and then every counterexample."""
        self.diagrams: list[Diagram] = []

    @property
    def points(self) -> Bits:
        """The inputs in `table`."""
        self.start()
        return self.table.points()

    @property
    def labels(self) -> Bits:
        """Every output's value at each of `points`."""
        return self.table.answers(slice(len(self.points)))

    def start(self) -> None:
        """Make sure that the table has its first points."""
        if not self.table.size:
            self.keep(random_points(self.context.rng, _FIRST_POINTS, self.table.inputs))

    def keep(self, points: Bits) -> None:
        """Ask about these points, and test later hypotheses on them."""
        self.table.look_up(points, self.context.teacher.membership)

    def challenge(self, hypothesis: Circuit, outputs: Sequence[int]) -> Bits | Accepted:
        """Ask an equivalence query, and keep its counterexample."""
        answer = self.context.teacher.equivalence(hypothesis, outputs)
        if isinstance(answer, Accepted):
            return answer
        self.keep(answer.point[None])
        return answer.point

    def relative(self, variables: list[int]) -> Diagram | None:
        """The learned diagram that reads most of these variables; of several, the latest."""
        wanted = set(variables)
        best = max(reversed(self.diagrams), key=lambda diagram: len(wanted.intersection(diagram.order)), default=None)
        return best if best is not None and 2 * len(wanted.intersection(best.order)) >= len(wanted) else None
