"""Outputs that are small functions of signals already learned, such as the flags of a result or of its carries."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from nporacle.circuits import Bits, Circuit, random_points
from nporacle.circuits.simulation import unpack
from nporacle.diagrams import Diagram
from nporacle.engine.strategies.rectification.budget import Budget, OutOfBudget
from nporacle.engine.strategies.rectification.correction import Hard, correct
from nporacle.engine.strategies.rectification.draft import Draft
from nporacle.engine.strategies.rectification.region import Region
from nporacle.engine.strategy import Solved, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Context, Learned
from nporacle.synthesis.exact import fewest_gates
from nporacle.synthesis.netlist import Netlist, signed_words
from nporacle.teachers.interface import Accepted

__all__ = ["Reuse"]

# Past these there is too much to search, or too much to find for it to matter.
_MOST_GATES, _MOST_OUTPUTS = 4000, 16
_SAMPLES = 1024
# A table over so many signals is tried if each value of the output has this many samples.
_MOST_SIGNALS, _FEWEST_RARE = 4, 32
_MOST_PATCHES, _CHALLENGES = 8, 8


class Reuse(Strategy):
    """Simulation picks the signals, among all the gates of the solved outputs. Each output has the whole budget."""

    name = "reuse"

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context = workspace.context
        for output in outputs if len(outputs) <= _MOST_OUTPUTS else ():
            known = Circuit(context.teacher.inputs)
            known.add_outputs(known.include(workspace.circuit, known.inputs, list(workspace.signals.values())))
            if 0 < known.gates <= _MOST_GATES and workspace.state.get((self.name, output)) != len(known.outputs):
                workspace.state[self.name, output] = len(known.outputs)
                with suppress(Hard, OutOfBudget):
                    yield from _reused(workspace, Netlist.of(known), output, Budget(budget, context.ledger))


def _reused(workspace: Workspace, library: Netlist, output: int, budget: Budget) -> Iterator[Solved]:
    context, inputs = workspace.context, workspace.table.inputs
    if Reuse not in workspace.state:
        workspace.state[Reuse] = random_points(context.rng, _SAMPLES, inputs)
    points = np.vstack([workspace.state[Reuse], workspace.points[-_SAMPLES:]])
    labels, outputs = context.teacher.membership(points)[:, output], [*workspace.signals, output]
    reads = np.zeros((inputs, context.teacher.outputs), np.bool_)
    draft = Draft(context.teacher.membership, outputs, reads, points[0], budget, context.rng)
    draft.region, draft.pool, draft.most_patches = Region(points[0], tuple(range(inputs))), points, _MOST_PATCHES
    guess = _tabulated(context, library, points, labels)
    draft.netlist = guess or library._replace(outputs=np.append(library.outputs, labels.mean() > 0.5))
    for _ in range(_CHALLENGES):
        correct(draft, draft.region, points)
        circuit = draft.netlist.circuit().cone([len(library.outputs)])
        if isinstance(answer := workspace.challenge(circuit, [output]), Accepted):
            # Where a proof is to be had, a diagram's order may yet give the teacher one.
            if answer.approximation is None or not context.teacher.is_exact:
                yield Solved(
                    Learned.accepted((output,), circuit, answer, details={"learner": Reuse.name}), is_rough=True
                )
            return
        points = np.vstack([answer, points])


def _tabulated(context: Context, library: Netlist, points: Bits, labels: Bits) -> Netlist | None:
    """The library with one more output: the NP oracle's least circuit over a few signals that fix the label."""
    values = unpack(library.values(signed_words(points)).view(np.uint64), len(points)).astype(np.float32)
    slots, rows = list[int](), np.zeros(len(points), np.int64)
    while np.intersect1d(rows[labels], rows[~labels]).size or not slots:
        if len(slots) == _MOST_SIGNALS or min(labels.sum(), (~labels).sum()) < _FEWEST_RARE:
            return None
        # The next signal is the one that leaves the least Gini impurity.
        cells = np.eye(2 << len(slots), dtype=np.float32)[2 * rows + labels]
        ones = (cells.T @ values).astype(np.int64)
        counts = np.stack([ones, cells.sum(axis=0).astype(np.int64)[:, None] - ones]).reshape(-1, 2, values.shape[1])
        slots.append(int((counts.prod(axis=1) / np.maximum(counts.sum(axis=1), 1)).sum(axis=0).argmin()))
        rows = 2 * rows + values[:, slots[-1]].astype(np.int64)
    table = np.isin(np.arange(1 << len(slots)), rows[labels])
    top = fewest_gates(Diagram.of_table(table[:, None]).trimmed().circuit(len(slots)), context.oracles)
    parts = library._replace(outputs=np.append(library.outputs, 2 * np.array(slots))).circuit()
    circuit = Circuit(len(parts.inputs))
    signals = circuit.include(parts, circuit.inputs)
    circuit.add_outputs([*signals[: -len(slots)], *circuit.include(top, signals[-len(slots) :])])
    return Netlist.of(circuit)
