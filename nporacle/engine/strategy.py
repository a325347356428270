"""What a strategy is. docs/extending.md has an example."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nporacle.circuits import Bits
from nporacle.engine.workers import run_jobs
from nporacle.engine.workspace import Solved, Workspace
from nporacle.learners.base import Context

__all__ = ["OutputStrategy", "Solved", "Stage", "Strategy"]


class Strategy(ABC):
    """One way to learn outputs. It keeps nothing between calls but in `workspace.state`."""

    name = ""
    """The `learner` of its outputs in the run record, unless they name one."""
    revisits = False
    """Whether it runs even when every output is solved."""

    @abstractmethod
    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        """Yield those of the outputs that it can solve with about `budget` membership queries."""


class Stage(NamedTuple):
    """A line of the schedule."""

    strategy: Strategy
    budget: int


class _Outcome(NamedTuple):
    output: int
    result: Any
    points: Bits
    labels: Bits


class OutputStrategy(Strategy):
    """A strategy that takes one output at a time, each with the whole budget, and so can use every core."""

    forks = True

    @abstractmethod
    def attempt(self, workspace: Workspace, output: int, budget: int) -> Any:
        """A `Solved`, or None, or else what to keep as `workspace.state[self.name, output]`."""

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        def work(own: Context, output: int) -> _Outcome:
            known, workspace.context = workspace.table.size, own
            try:
                result, new = self.attempt(workspace, output, budget), slice(known, None)
            finally:
                workspace.context = context
            return _Outcome(output, result, workspace.table.points(new), workspace.table.answers(new))

        def absorb(outcome: _Outcome) -> None:
            workspace.table.add(outcome.points, outcome.labels)
            if isinstance(outcome.result, Solved):
                workspace.add(outcome.result)
            elif outcome.result is not None:
                workspace.state[self.name, outcome.output] = outcome.result

        context = workspace.context
        workspace.start()
        for outcome in run_jobs(context if self.forks else replace(context, may_fork=False), outputs, work, absorb):
            if isinstance(outcome.result, Solved):
                yield outcome.result
