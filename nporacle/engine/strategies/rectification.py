"""Learning a circuit's structure: all outputs in one circuit, which is rectified as each input is let in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nporacle.circuits import Bits, Circuit, random_points
from nporacle.engine.sensitivity import Scan, scan, scan_at
from nporacle.engine.strategies.circuit_growth import Budget, CircuitGrowth, OutOfBudget, Stuck
from nporacle.engine.strategy import Solved, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Context, Learned
from nporacle.proving.miter import find_difference
from nporacle.teachers.interface import Accepted

__all__ = ["Rectification"]

# With fewer inputs a diagram is quick, however wide.
_FEWEST_INPUTS = 20
# A target with more outputs is too large to grow as one circuit.
_MOST_OUTPUTS = 64
# An input is a control if it sways this many others' effects, each by this many standard deviations.
_SWAYED_INPUTS, _DEVIATIONS, _FEWEST_CHANGES = 7, 4, 8
# An input that is too hard goes first, and the growth starts again.
_ATTEMPTS = 4
# Sizes vary by half from one growth to the next. Growing again from the accepted circuit asks the target nothing.
_REGROWTHS, _REGROWING_WORK, _SIMULATED_BASES = 3, 400_000, 1024


class Rectification(Strategy):
    """Its budget is a `Budget`'s."""

    name = "rectification"

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context, work = workspace.context, Budget(budget)
        is_in_reach = context.teacher.inputs >= _FEWEST_INPUTS and len(context.outputs) <= _MOST_OUTPUTS
        if not is_in_reach or (flips := scan(workspace)) is None:
            return
        # Outputs that have only a diagram are learned again with the rest, to share their logic.
        simple = [output for learned, diagram in workspace.solved if diagram for output in learned.outputs]
        outputs = sorted([*outputs, *simple])
        flips = Scan(flips.bases, flips.changes[:, :, outputs])
        with suppress(OutOfBudget, Stuck):
            growth = _grown(
                context, outputs, flips, lambda points: context.teacher.membership(points)[:, outputs], work
            )
            while not isinstance(answer := workspace.challenge(growth.circuit, outputs), Accepted):
                growth.correct(answer[None])
                growth.settle()
            # Where a proof is to be had, a diagram's order may yet give the teacher one.
            if answer.approximation is not None and context.teacher.is_exact:
                return
            yield Solved(learned := Learned.accepted(tuple(outputs), growth.circuit, answer))
            if growth.is_tidy and budget - work.left < _REGROWING_WORK:
                smallest = _smallest(context, outputs, growth.circuit)
                yield Solved(replace(learned, circuit=smallest, reference=growth.circuit))


def _grown(
    context: Context, outputs: list[int], flips: Scan, labels: Callable[[Bits], Bits], work: Budget
) -> CircuitGrowth:
    """A growth that has let every input in, and passes its own tests."""
    order = _order(flips)
    for attempt in range(_ATTEMPTS):
        growth = CircuitGrowth(context, labels, outputs, flips, work)
        if (hard := growth.let_all_in(order, attempt)) is None:
            growth.settle()
            return growth
        order = [hard, *(variable for variable in order if variable != hard)]
    raise Stuck


def _smallest(context: Context, outputs: list[int], accepted: Circuit) -> Circuit:
    """The best of a few circuits that are grown from this one, and equal to it."""
    best, work = accepted, Budget(_REGROWING_WORK)
    with suppress(OutOfBudget, Stuck):
        for _ in range(_REGROWTHS):
            flips = scan_at(random_points(context.rng, _SIMULATED_BASES, len(accepted.inputs)), accepted.simulate)
            growth = _grown(context, outputs, flips, accepted.simulate, work)
            while growth.circuit.gates < best.gates:
                if (point := find_difference(accepted, growth.circuit, context.oracles, context.rng)) is None:
                    best = growth.circuit
                else:
                    growth.correct(point[None])
                    growth.settle()
    return best


def _order(flips: Scan) -> list[int]:
    """Control inputs first. Then those of the narrowest outputs, and among them those that most sway the others."""
    changes = flips.changes
    reads, effects = changes.any(axis=0), changes.reshape(len(changes), -1)
    pairs = np.flatnonzero(effects.sum(axis=0) >= _FEWEST_CHANGES)
    a, b = (columns - columns.mean(axis=0) for columns in (flips.bases, effects[:, pairs]))
    covariances = a.T @ b
    is_swayed = covariances**2 * len(a) > _DEVIATIONS**2 * np.outer((a * a).sum(axis=0), (b * b).sum(axis=0)) + 1e-6
    swayed = np.array([len(set(pairs[row] // changes.shape[2])) for row in is_swayed])
    narrowest = np.where(reads, reads.sum(axis=0), changes.shape[1] + 1).min(axis=1)
    return np.lexsort(
        [-(covariances**2).sum(axis=1).round(3), narrowest, -swayed * (swayed >= _SWAYED_INPUTS)]
    ).tolist()
