"""Growing one small circuit for many outputs, by letting in one input at a time.

The inputs not yet let in are held fixed. When a new one makes the circuit wrong, a signal inside it is patched, so a
carry or an operand is corrected once for every output that reads it. The tests are points that make the circuit's own
rare cases visible, found by simulation.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nporacle.circuits import TRUE, Bits, Circuit
from nporacle.circuits.answers import AnswerTable
from nporacle.circuits.simulation import unpack
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.sifting import sift
from nporacle.diagrams.store import Full
from nporacle.engine.sensitivity import Scan
from nporacle.learners.base import Context, Progress
from nporacle.synthesis.patching import FAILING_WORDS, best_patch, patched
from nporacle.synthesis.resubstitution import Resubstitution, SampledResubstitution
from nporacle.synthesis.tracing import Netlist, novelty, signed_words

__all__ = ["Budget", "CircuitGrowth", "OutOfBudget", "Stuck"]

# The pool of tests grows with the circuit.
_TESTS_PER_GATE, _FEWEST_TESTS, _MOST_TESTS = 4, 256, 2048
# Failing points that later patches must keep right: from each round, and in all.
_WITNESSES, _MOST_WITNESSES = 8, 1024
# The patches for a new input are made afresh from more answers this often. Later rounds build on the last.
_FRESH_ROUNDS = 4
# An input that takes more patches than this acts in many places, and should have come earlier.
_MOST_PATCHES = 500
# A circuit past this size has no structure that patches find, as with two-level logic.
_GATES_PER_INPUT, _FIRST_GATES = 12, 80
_TIDYING_WORK, _TIDYING_WORK_PER_GATE, _LAST_TIDYING_WORK = 4_000_000, 20_000, 100_000_000
# Past this many nodes, tidying takes longer than all the rest.
_MOST_NODES = 1 << 17


class Stuck(Exception):
    """One input took too many patches."""


class OutOfBudget(Exception):
    """The work or the circuit has outgrown its limit."""


@dataclass
class Budget:
    """Work, counted in labelled points and, for each patch, in the gates of the circuit."""

    left: int

    def spend(self, amount: int) -> None:
        """Raises `OutOfBudget` once nothing is left."""
        self.left -= amount
        if self.left < 0:
            raise OutOfBudget


class CircuitGrowth:
    """Invariant: `circuit` passes all tests in which the inputs that are not `free` have their background values."""

    def __init__(
        self, context: Context, labels: Callable[[Bits], Bits], outputs: list[int], flips: Scan, budget: Budget
    ) -> None:
        self._labels, self.is_tidy = labels, True
        self._context, self._rng, self._budget, self.outputs = context, context.rng, budget, outputs
        inputs = context.teacher.inputs
        self._widths, self._background = flips.changes.any(axis=0).sum(axis=0), flips.most_sensitive_base()
        self.free, self._guard, self._patches = np.zeros(inputs, np.bool_), TRUE, 0
        self._witnesses = self._pool = self._background[None]
        self.circuit, self._tidy_gates, self._diagram_order = Circuit(inputs), 0, list[int]()
        self.circuit.add_outputs(self._labels(self._pool)[0].astype(int).tolist())

    def let_all_in(self, order: list[int], leaders: int) -> int | None:
        """Returns the input that was too hard, if one was. One with no effect yet waits, unless it is a leader."""
        pending, has_waited = deque(order), set(order[:leaders])
        while pending:
            variable = pending.popleft()
            self._context.report(Progress(tuple(self.outputs), int(self.free.sum()) + 1, f"{self.circuit.gates} gates"))
            self.free[variable], self._guard = True, 2 * variable + 2 + int(self._background[variable])
            self._evolve(self.circuit, 1)
            self._pool[:, variable] = self._rng.random(len(self._pool)) < 0.5
            try:
                matters = self.correct(self._pool)
            except Stuck:
                return variable
            if not matters and variable not in has_waited:
                self.free[variable], self._pool[:, variable] = False, self._background[variable]
                has_waited.add(variable)
                pending.append(variable)
        self._guard = TRUE
        return None

    def settle(self) -> None:
        """Try fresh points until none needs a patch, and then tidy at length."""
        self._evolve(self.circuit, 8)
        while self.correct(self._pool):
            self._evolve(self.circuit, 8)
        self._tidy(_LAST_TIDYING_WORK, patience=2)

    def correct(self, points: Bits) -> bool:
        """Patch until the circuit is right on these points, and on new ones aimed at the patches."""
        known, trial, rounds, self._patches = AnswerTable(len(self.free), len(self.outputs)), self.circuit, 0, 0
        while len(failing := points[(trial.simulate(points) != known.look_up(points, self._charged)).any(axis=1)]):
            rounds += 1
            self._witnesses = np.vstack([self._witnesses, self._rng.permutation(failing)[:_WITNESSES]])[
                -_MOST_WITNESSES:
            ]
            near = self._mutated(failing[self._rng.integers(len(failing), size=len(self._pool) // 4)], (1.5, 3), 0.15)
            # The same points without the new input's change show what that change did.
            twins = failing[:64] ^ (np.arange(len(self.free)) == (self._guard >> 1) - 1)
            known.look_up(self._witnesses, self._labels)
            known.look_up(np.vstack([near, twins]), self._charged)
            is_fresh = rounds <= _FRESH_ROUNDS or rounds % (_FRESH_ROUNDS + 1) == 0
            trial = self._rectified(self.circuit if is_fresh else trial, known.points(), known.answers())
            self._pool = np.vstack([near[:32], self._pool])
            self._evolve(trial, 4)
            points = self._pool[::2]
        self.circuit = trial.cone()
        if self.circuit.gates > 5 + 1.02 * self._tidy_gates:
            self._tidy(_TIDYING_WORK + _TIDYING_WORK_PER_GATE * self.circuit.gates, patience=1)
        if self.circuit.gates > _FIRST_GATES + _GATES_PER_INPUT * self.free.sum():
            raise OutOfBudget
        return rounds > 0

    def _tidy(self, work: int, patience: int) -> None:
        """Resubstitution, which keeps the function. It needs an order in which the circuit's diagrams are small."""
        if not self.is_tidy:
            return
        ledger, known = self._context.ledger, set(self._diagram_order)
        new = [variable for variable in depth_first_order(self.circuit) if variable not in known]
        try:
            store, roots = collapse(self.circuit, new + self._diagram_order, _MOST_NODES, ledger, reorder=True)
            self._diagram_order = sift(store.diagram(roots), ledger).order
            run = Resubstitution(self.circuit, self._diagram_order, ledger, self._rng)
            run.improve(work, patience)
            self.circuit = run.circuit.cone()
        except Full:
            self.is_tidy = False
        self._tidy_gates = self.circuit.gates

    def _charged(self, points: Bits) -> Bits:
        self._budget.spend(len(points))
        return self._labels(points)

    def _rectified(self, circuit: Circuit, points: Bits, labels: Bits) -> Circuit:
        """Patch the narrowest wrong output until none is wrong. Its first patch may be a parity."""
        inputs, truths, netlist, patched_outputs = (
            signed_words(points),
            signed_words(labels),
            Netlist.of(circuit),
            list[int](),
        )
        while (errors := netlist.read(netlist.values(inputs)) ^ truths).any():
            self._context.ledger.check_deadline()
            self._budget.spend(len(netlist.gates))
            output = min(np.flatnonzero(errors.any(axis=1)).tolist(), key=self._widths.__getitem__)
            rows = np.flatnonzero(unpack(errors[[output]].view(np.uint64), len(points)))
            rows = np.resize(self._rng.permutation(rows), 64 * FAILING_WORDS)
            values = netlist.values(np.hstack([signed_words(points[rows]), inputs]))
            errors = netlist.read(values) ^ np.hstack([signed_words(labels[rows]), truths])
            patch = best_patch(
                netlist, values, errors, output, self.free, None if output in patched_outputs else self._guard
            )
            self._patches += 1
            if patch is None or self._patches > _MOST_PATCHES:
                raise Stuck
            netlist = patched(netlist, patch, output)
            patched_outputs.append(output)
        if len(patched_outputs) <= 2:
            return netlist.circuit()
        usable = np.flatnonzero(self.free).tolist()
        run = SampledResubstitution(
            netlist.circuit(), usable, inputs, self._guard >> 1, self._context.ledger, self._rng
        )
        run.improve(_LAST_TIDYING_WORK, patience=0)
        return run.circuit

    def _evolve(self, circuit: Circuit, generations: int) -> None:
        """Mutate the pool, and keep the points that show the rarest cases."""
        netlist, rng = Netlist.of(circuit), self._rng
        size = int(np.clip(_TESTS_PER_GATE * len(netlist.gates), _FEWEST_TESTS, _MOST_TESTS))
        for _ in range(generations):
            children = self._mutated(np.resize(self._pool, (size, len(self.free))), (1, 2, 4), 0.15, 0.5)
            values = netlist.values(signed_words(points := np.vstack([self._pool, children])))
            observed, scores = np.zeros_like(values), np.full(64 * values.shape[1], 0.002)
            observed[netlist.outputs >> 1] = -1
            novelty(netlist.gates, values, observed, scores)
            self._pool = points[np.argsort(rng.exponential(size=len(points)) / scores[: len(points)])[:size]]

    def _mutated(self, points: Bits, flips: Sequence[float], *rates: float) -> Bits:
        """Each point has about so many of its free inputs flipped, or each of them at one of these rates."""
        chances = self._rng.choice([*(count / self.free.sum() for count in flips), *rates], (len(points), 1))
        return points ^ (self._rng.random(points.shape, np.float32) < chances.astype(np.float32)) & self.free
