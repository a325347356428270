"""Finding words and their formulas, as a strategy of the engine. docs/words.md says how."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from nporacle.engine.strategies.words.bits import flags, leftovers, parities
from nporacle.engine.strategies.words.comparing import comparisons
from nporacle.engine.strategies.words.findings import Findings
from nporacle.engine.strategies.words.layout.hints import buses
from nporacle.engine.strategies.words.numbers import named_words, other_words, polynomial_words
from nporacle.engine.strategies.words.probe import Spent
from nporacle.engine.strategy import Solved, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Progress

__all__ = ["Words"]

_SEARCHES = (named_words, polynomial_words, other_words, parities, flags, comparisons, leftovers)
# Some searches compare every pair of ports.
_MOST_PORTS = 2048
# What a search may ask before it meets a sign of words: this many queries, and this many more for each input.
_TRIAL, _TRIAL_PER_INPUT = 5000, 60
# One formula makes more likely.
_DATAPATH_FACTOR = 5
# A datapath's outputs are 1 about half of the time. Such outputs must be this share of all, or this many.
_RAREST, _BALANCED_SHARE, _BALANCED_COUNT = 1 / 8, 0.7, 24
# A comparison has few outputs, and may seldom hold.
_FEW_OUTPUTS, _MANY_INPUTS = 3, 16


@dataclass(frozen=True)
class Words(Strategy):
    """Outputs that are formulas over words.

    Unless it `is_last_chance`, it asks nothing of a target that looks like control logic. At its last chance it
    searches at length for outputs that are still unsolved or, if there are none, asks the learned circuit instead.
    """

    name = "words"
    revisits = True
    is_last_chance: bool = False

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context, is_new = workspace.context, self.name not in workspace.state
        if not 0 < context.teacher.inputs <= _MOST_PORTS or context.teacher.outputs > _MOST_PORTS:
            return
        if not (bool(outputs) or is_new if self.is_last_chance else outputs and _is_promising(workspace, outputs)):
            return
        if is_new:
            workspace.state[self.name] = Findings(workspace)
        found: Findings = workspace.state[self.name]
        found.is_patient, source = self.is_last_chance and bool(outputs), found.source
        # Under a limit on queries, the other strategies keep half.
        source.reserve = int(min(budget, context.ledger.remaining("membership") / 2)) if outputs else budget
        for search in _SEARCHES:
            if found.open:
                context.report(Progress(tuple(found.open), 1, "words"))
                trial = (_TRIAL + _TRIAL_PER_INPUT * source.inputs) * (_DATAPATH_FACTOR if found.known else 1)
                source.allow(budget if found.is_patient else trial)
                with suppress(Spent):
                    yield from search(found)


def _is_promising(workspace: Workspace, outputs: Sequence[int]) -> bool:
    """Judged by the names, and by the few answers that every strategy starts from."""
    context = workspace.context
    if sum(len(bus) for bus in buses(context.input_names) if len(bus) > 3) >= context.teacher.inputs / 2:
        return True
    if len(outputs) <= _FEW_OUTPUTS and context.teacher.inputs >= _MANY_INPUTS:
        return True
    balanced = (abs(workspace.labels[:, list(outputs)].mean(axis=0) - 0.5) <= 0.5 - _RAREST).sum()
    return bool(balanced >= max(min(_BALANCED_SHARE * len(outputs), _BALANCED_COUNT), _FEW_OUTPUTS))
