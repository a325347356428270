"""Rectification as a strategy: groups of outputs are grown, polished and put to the teacher."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nporacle.circuits import Circuit
from nporacle.engine.sensitivity import scan
from nporacle.engine.strategies.rectification.budget import Budget, OutOfBudget
from nporacle.engine.strategies.rectification.growth import Growth, Stuck
from nporacle.engine.strategies.rectification.ordering import input_order
from nporacle.engine.strategy import Solved, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Learned, Progress
from nporacle.synthesis.polishing import polished_netlist
from nporacle.teachers.interface import Accepted

__all__ = ["Rectification"]

# With fewer inputs a diagram is quick, however wide.
_FEWEST_INPUTS = 14
# Points of the scan: for the first growth, and for those of the outputs that it gave up.
_FIRST_BASES, _BASES = 64, 256
# Growths that may end with no output at all.
_FAILURES = 3


@dataclass(frozen=True)
class Rectification(Strategy):
    """Its budget is a `Budget`'s. Outputs that one growth gives up get the next, with the hard inputs first."""

    name = "rectification"

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context, left, leaders = workspace.context, list(outputs), list[int]()
        work, bases, failures = Budget(budget, context.ledger), _FIRST_BASES, 0
        with suppress(OutOfBudget):
            while left and failures < _FAILURES and context.teacher.inputs >= _FEWEST_INPUTS:
                if (flips := scan(workspace, bases)) is None:
                    return
                background = np.zeros(context.teacher.inputs, np.bool_)
                growth = Growth(context.teacher.membership, left, flips, background, work, context.rng)
                order = input_order(flips._replace(changes=flips.changes[:, :, left]), context.rng)
                try:
                    for variable in dict.fromkeys([*leaders, *order]):
                        detail = f"{len(growth.netlist.gates)} gates"
                        context.report(Progress(tuple(growth.outputs), len(growth.region.free) + 1, detail))
                        growth.let_in(variable)
                    if solved := _accepted(workspace, growth):
                        yield solved
                    left = [output for output in left if output not in growth.outputs]
                except Stuck:
                    failures += 1
                leaders, bases = list(dict.fromkeys([*growth.hard_inputs[:1], *leaders])), _BASES


def _accepted(workspace: Workspace, growth: Growth) -> Solved | None:
    context, nothing = workspace.context, np.zeros(workspace.table.inputs, np.bool_)
    growth.finish(nothing)
    growth.netlist = polished_netlist(growth.netlist, context.ledger, context.rng)
    while not isinstance(answer := workspace.challenge(circuit := growth.netlist.circuit(), growth.outputs), Accepted):
        growth.refute(answer[None])
        growth.finish(nothing)
    # Where a proof is to be had, a diagram's order may yet give the teacher one.
    if answer.approximation is not None and context.teacher.is_exact:
        return None
    return Solved(Learned.accepted(tuple(growth.outputs), circuit, answer))
