"""Finding words and their formulas, as a strategy of the engine. docs/words.md says how."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from nporacle.engine.strategies.words.bits import comparisons, flags, leftovers, parities
from nporacle.engine.strategies.words.findings import Findings
from nporacle.engine.strategies.words.numbers import named_words, other_words, polynomial_words
from nporacle.engine.strategies.words.probe import Spent
from nporacle.engine.strategy import Solved, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Progress

__all__ = ["Words"]

_SEARCHES = (named_words, polynomial_words, other_words, parities, flags, comparisons, leftovers)
# Some searches compare every pair of ports.
_MOST_PORTS = 2048


@dataclass(frozen=True)
class Words(Strategy):
    """Outputs that are formulas over words. A search that finds no sign of one asks far less than its budget."""

    name = "words"
    is_patient: bool = False
    """Whether to go on where the first answers show no sign of arithmetic, and to accept a long formula."""

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context = workspace.context
        if not 0 < context.teacher.inputs <= _MOST_PORTS or context.teacher.outputs > _MOST_PORTS:
            return
        if self.name not in workspace.state:
            workspace.state[self.name] = Findings(workspace)
        found: Findings = workspace.state[self.name]
        found.is_patient = self.is_patient
        # Under a limit on queries, the other strategies keep half.
        found.source.allowance = int(min(budget, context.ledger.remaining("membership") / 2))
        with suppress(Spent):
            for search in _SEARCHES:
                if wanted := found.wanted():
                    context.report(Progress(tuple(wanted), 1, "words"))
                    yield from search(found)
