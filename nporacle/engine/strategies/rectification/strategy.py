"""Rectification as a strategy: groups of outputs are grown, polished and put to the teacher."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nporacle.circuits import Bits
from nporacle.engine.sensitivity import Scan, scan, scan_at
from nporacle.engine.strategies.decomposition import Decomposition
from nporacle.engine.strategies.rectification.budget import Budget, OutOfBudget
from nporacle.engine.strategies.rectification.draft import Draft
from nporacle.engine.strategies.rectification.growth import Growth, Stuck
from nporacle.engine.strategies.rectification.ordering import controls, input_order
from nporacle.engine.strategies.rectification.reuse import Reuse
from nporacle.engine.strategy import Solved, Stage, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Learned, Progress
from nporacle.synthesis.polishing import polished_netlist
from nporacle.teachers.interface import Accepted

__all__ = ["Rectification"]

# With fewer inputs a diagram is quick, however wide.
_FEWEST_INPUTS = 17
# Points of the scan: for the first growth, and for those of the outputs that it gave up.
_FIRST_BASES, _BASES = 64, 256
# Growths that an output may be part of.
_ATTEMPTS = 7
# What is tried on each of a few outputs that were given up, before they are grown again.
_SHORTCUTS, _FEW_OUTPUTS = (Stage(Reuse(), 1 << 16), Stage(Decomposition(), 1 << 18)), 4
# A growth that is heading for more groups than this waits until diagrams have taken the easy outputs.
_MOST_GROUPS = 10
# The background is all zeros, where circuits tend to be simplest, unless so many times more inputs matter elsewhere.
_MASKING, _BACKGROUNDS = 2, 4
# A group that is polished again with the others gets this share of the effort.
_ROUGH_EFFORT = 0.2
DEBUG = 0


class _Group(NamedTuple):
    outputs: list[int]
    failing: Bits
    leaders: tuple[int, ...] = ()
    attempts: int = 1


@dataclass(frozen=True)
class Rectification(Strategy):
    """Its budget is a `Budget`'s. Outputs that one growth gives up get another, with the hard inputs first."""

    name = "rectification"

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context, work = workspace.context, Budget(budget, workspace.context.ledger)
        if workspace.state.get(self.name):
            return
        workspace.state[self.name], groups = True, deque([_Group(list(outputs), workspace.table.points(slice(0)))])
        bases = _BASES // (1 if context.teacher.inputs <= 64 else 2)
        with suppress(OutOfBudget):
            while groups and context.teacher.inputs >= _FEWEST_INPUTS:
                group, start = groups.popleft(), work.spent
                if group.attempts > 1:
                    workspace.keep(group.failing[:_BACKGROUNDS])
                    for output in group.outputs if len(group.outputs) <= _FEW_OUTPUTS else ():
                        for strategy, allowance in _SHORTCUTS:
                            yield from strategy.run(workspace, [output] * (output not in workspace.signals), allowance)
                    group = group._replace(outputs=[one for one in group.outputs if one not in workspace.signals])
                if not group.outputs:
                    continue
                if (flips := scan(workspace, _FIRST_BASES if group.attempts == 1 else bases)) is None:
                    return
                if DEBUG:
                    print("GROUP", group.outputs, group.leaders)
                background, reads = _background(workspace, group, flips), flips.changes.any(axis=0)
                draft = Draft(context.teacher.membership, group.outputs, reads, background, work, context.rng)
                growth = Growth(draft, may_restart=group.attempts < _ATTEMPTS - 1)
                with suppress(Stuck):
                    yield from _grown(workspace, growth, group, flips)
                    work.credit(work.spent - start)
                for left, variable, failing in growth.given_up if group.attempts < _ATTEMPTS else ():
                    leaders = group.leaders if variable is None else (variable, *group.leaders)
                    groups.append(_Group(left, failing, leaders, group.attempts + 1))
                # An output that is nearly constant is likely an AND of others, so it waits for them.
                groups = deque(sorted(groups, key=lambda one: not flips.changes[:, :, one.outputs].any()))


def _background(workspace: Workspace, group: _Group, flips: Scan) -> Bits:
    zeros = np.zeros((1, workspace.table.inputs), np.bool_)
    best = flips._replace(changes=flips.changes[:, :, group.outputs]).most_sensitive_base()
    if group.attempts == 1:
        return zeros[0]
    points = np.vstack([zeros, best, group.failing[:_BACKGROUNDS]])
    counts = scan_at(points, workspace.context.teacher.membership).changes[:, :, group.outputs].sum(axis=(1, 2))
    if DEBUG:
        print("background", counts)
    return points[counts.argmax() if counts.max() > _MASKING * counts[0] else 0]


def _grown(workspace: Workspace, growth: Growth, group: _Group, flips: Scan) -> Iterator[Solved]:
    context, draft = workspace.context, growth.draft
    order = input_order(flips._replace(changes=flips.changes[:, :, group.outputs]), context.rng)
    # Outputs that the scan never saw change may share their controls with the others.
    order = list(dict.fromkeys([*group.leaders, *(order or controls(flips))]))
    for done, variable in enumerate(order):
        if len(growth.given_up) > 1 and len(growth.given_up) * len(order) > _MOST_GROUPS * done:
            del workspace.state[Rectification.name]
            raise OutOfBudget
        context.report(Progress(tuple(draft.outputs), len(draft.region.free) + 1, f"{len(draft.netlist.gates)} gates"))
        growth.let_in(variable)
    growth.finish(samples := np.vstack([flips.bases, group.failing]))
    is_alone = len(draft.outputs) == len(context.outputs)
    draft.netlist = polished_netlist(draft.netlist, context.ledger, context.rng, 1 if is_alone else _ROUGH_EFFORT)
    while not isinstance(answer := workspace.challenge(circuit := draft.netlist.circuit(), draft.outputs), Accepted):
        growth.refute(answer[None])
        growth.finish(samples)
    # Where a proof is to be had, a diagram's order may yet give the teacher one.
    if answer.approximation is None or not context.teacher.is_exact:
        yield Solved(
            Learned.accepted(tuple(draft.outputs), circuit, answer), is_rough=len(draft.outputs) < len(context.outputs)
        )
