"""Growing one small circuit for many outputs, by letting in one input at a time.

The inputs not yet let in are held at a background. When a new one makes the circuit wrong, a signal inside it is
patched, so a carry or an operand is corrected once for every output that reads it. A control input may instead open a
whole new case. That case is then grown in the same way, with all the old signals to build on.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.simulation import unpack
from nporacle.engine.sensitivity import Scan
from nporacle.engine.strategies.rectification.budget import Budget
from nporacle.engine.strategies.rectification.correction import Corrector, Hard
from nporacle.engine.strategies.rectification.pool import evolved, mutated
from nporacle.engine.strategies.rectification.region import Region
from nporacle.synthesis.tracing import Netlist

__all__ = ["Growth", "Stuck"]

_POOL_PER_GATE, _SMALLEST_POOL, _LARGEST_POOL = 4, 256, 2048
# Points at which a new input is tried: at least so many, and more for each gate that it may bear on.
_FEWEST_PROBES, _PROBES_PER_GATE, _MOST_PROBES = 48, 1.0, 1024
_BISECTED, _SCANNED = 16, 8
# A new case is given up once it has added this many gates and this share of the circuit, or taken these steps.
_CASE_GATES, _CASE_SHARE, _CASE_STEPS = 120, 0.25, 700_000_000
DEBUG = 0
REORDER = 1


class Stuck(Exception):
    """The input that is its argument is too hard for every output that is left."""


class _Overgrown(Exception):
    """A case has passed its limits."""


class Growth:
    """Invariant: `netlist` has passed its tests in `region`. Its outputs are the target's at `outputs`.

    `flips` is a scan of all the target's outputs, and `membership` answers for them all.
    """

    def __init__(
        self,
        membership: Callable[[Bits], Bits],
        outputs: Sequence[int],
        flips: Scan,
        background: Bits,
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        self.outputs, self.region, self._budget, self._rng = list(outputs), Region(background), budget, rng
        self.hard_inputs: list[int] = []
        """Those over which some outputs were given up."""
        self._reads, self._bases = flips.changes.any(axis=0), flips.bases
        constants = membership(background[None])[0, self.outputs].astype(np.int64)
        self._corrector = Corrector(
            Netlist(np.zeros((0, 4), np.int64), constants, len(background) + 1),
            background,
            lambda points: membership(points)[:, self.outputs],
            self._reads[:, self.outputs].sum(axis=0),
            budget,
            rng,
        )
        self._most_gates = self._most_steps = self._start = budget.spent

    @property
    def netlist(self) -> Netlist:
        """The circuit so far. It may be replaced by an equal one."""
        return self._corrector.netlist

    @netlist.setter
    def netlist(self, netlist: Netlist) -> None:
        self._corrector.netlist = netlist

    def let_in(self, variable: int, seeds: Bits | None = None) -> None:
        """Free one more input. `seeds` are points at which it may matter."""
        own, before, self.region = self._corrector, self.region, self.region.widened(variable)
        half = self.region.slice(len(before.free))
        own.batch[variable] = self._rng.integers(-(1 << 63), 1 << 63, own.batch.shape[1])
        points = self._probes(half) if seeds is None else np.vstack([half.project(seeds), self._probes(half)])
        own.pool[:, variable] = self._rng.random(len(own.pool)) < 0.5
        while (missed := self._settle(half, points, variable)) is not None:
            self._settle(before, np.vstack([missed, self._probes(before)]), variable)
        if DEBUG:
            print(len(self.region.free), "in", variable, len(self.netlist.gates), "outs", len(self.outputs), "mq", self._budget.ledger.queries.membership, "s", round(self._budget.spent * 3e-9, 1), flush=True)

    def finish(self, fixed: Bits) -> None:
        """Find the inputs that matter only rarely, and try fresh points until none is wrong. `fixed` ones stay out."""
        own, rng = self._corrector, self._rng
        while True:
            is_out = ~self.region.is_free & ~fixed
            inside = self._probes(self.region)
            inside = np.resize(inside, (len(inside) + _FEWEST_PROBES, len(fixed)))
            points = np.vstack([np.where(fixed, self.region.background, self._bases), mutated(inside, is_out, rng)])
            if not (is_wrong := own.is_wrong(points)).any():
                return
            self.refute(points[is_wrong])

    def refute(self, failing: Bits) -> None:
        """Learn from points at which the circuit is wrong, inside the region or not."""
        own, region = self._corrector, self.region
        if (is_wrong := own.is_wrong(inside := region.project(failing))).any():
            self._settle(region, np.vstack([inside[is_wrong], self._probes(region)]), None)
            return
        # Where many inputs are out, those that decide at such a point are the next links of a chain.
        failing = failing[np.argsort(-(failing != inside).sum(axis=1), kind="stable")[:_SCANNED]]
        rows, variables = np.nonzero(failing != region.project(failing))
        resets = failing[rows] ^ (np.arange(failing.shape[1]) == variables[:, None])
        votes = np.bincount(variables[~own.is_wrong(resets)], minlength=failing.shape[1])
        chosen = [one for one in np.argsort(-votes, kind="stable").tolist() if 2 * votes[one] > votes.max()]
        for variable in chosen or self._culprits(failing[0]):
            self.let_in(variable, failing)

    def _culprits(self, point: Bits) -> list[int]:
        """Inputs that are out, and whose flips together make the circuit wrong here, as no fewer of them do."""
        for variable in np.flatnonzero(point != self.region.project(point)):
            if self._corrector.is_wrong((reset := point ^ (np.arange(len(point)) == variable))[None])[0]:
                point = reset
        return np.flatnonzero(point != self.region.project(point)).tolist()

    def _settle(self, region: Region, points: Bits, variable: int | None) -> Bits | None:
        """As `_rectify`, but the outputs that make a case too hard are given up."""
        own = self._corrector
        while True:
            netlist, gates = own.netlist, len(own.netlist.gates)
            try:
                return own.correct(region, points)
            except Hard as hard:
                blame = hard.args[0]
            if DEBUG:
                print("  hard", region.flipped, {self.outputs[o]: int(b) for o, b in enumerate(blame) if b > 1})
            self._most_gates = int(gates * (1 + _CASE_SHARE)) + _CASE_GATES
            self._most_steps = self._budget.spent + max(self._budget.spent - self._start, _CASE_STEPS)
            try:
                return self._split(region, points)
            except _Overgrown:
                is_kept = 3 * blame < blame.max()
            self.hard_inputs += [] if variable is None else [variable]
            if DEBUG:
                print("  drop", np.array(self.outputs)[~is_kept].tolist())
            if not is_kept.any():
                raise Stuck
            self.outputs = np.array(self.outputs)[is_kept].tolist()
            own.netlist, own.ranks = netlist._replace(outputs=netlist.outputs[is_kept]).trimmed(), own.ranks[is_kept]

    def _split(self, region: Region, points: Bits) -> None:
        """Make the circuit right in a hard region slice by slice, the earliest wrong one first."""
        own, missed = self._corrector, None
        seeds = points[own.is_wrong(points)][:_BISECTED]
        region = self._reordered(region, np.vstack([seeds, points[:_FEWEST_PROBES]])) if REORDER else region
        while True:
            if len(own.netlist.gates) > self._most_gates or self._budget.spent > self._most_steps:
                raise _Overgrown
            if missed is None:
                points = np.vstack([seeds, self._probes(region)])
                if not len(missed := points[own.is_wrong(points)]):
                    return
            place, found = self._earliest(region, self._rng.permutation(missed)[:_BISECTED])
            part = region.slice(place) if place >= 0 else Region(region.background, (), region.flipped)
            try:
                missed = own.correct(part, points := np.vstack([found, self._probes(part)]))
            except Hard:
                missed = self._split(part, points)
            if DEBUG > 1:
                print("    ", part.flipped, place, len(own.netlist.gates))

    def _reordered(self, region: Region, points: Bits) -> Region:
        """With the inputs that bring errors last. Each slice then has few errors, and many inputs to show their cause."""
        harmless, late = region, list[int]()
        while (is_wrong := self._corrector.is_wrong(points := harmless.project(points))).any():
            if (place := self._earliest(harmless, points[is_wrong][: _BISECTED // 4])[0]) < 0:
                return region
            late.append(harmless.free[place])
            harmless = replace(harmless, free=harmless.free[:place] + harmless.free[place + 1 :])
        return replace(region, free=(*harmless.free, *sorted(late, key=region.free.index)))

    def _earliest(self, region: Region, failing: Bits) -> tuple[int, Bits]:
        """By bisection, the place of a slice in which the circuit is wrong, or -1 for the corner, and points there."""
        places = np.full(len(region.background), len(region.free))
        places[list(region.free)] = np.arange(len(region.free))
        right, wrong = np.full(len(failing), -1), np.full(len(failing), len(region.free))
        while (wrong - right > 1).any():
            middle = np.where(wrong - right > 1, (right + wrong) // 2, wrong)
            is_wrong = self._corrector.is_wrong(np.where(places < middle[:, None], failing, region.corner))
            right, wrong = np.where(is_wrong, right, middle), np.where(is_wrong, middle, wrong)
            is_hopeful = right < wrong.min()
            failing, right, wrong = failing[is_hopeful], right[is_hopeful], wrong[is_hopeful]
        return int(wrong.min()) - 1, np.where(places < wrong[:, None], failing, region.corner)[wrong == wrong.min()]

    def _probes(self, region: Region) -> Bits:
        """Fresh tests, aimed at the outputs that the flipped inputs are known to reach and, less so, at all."""
        own, rng, netlist = self._corrector, self._rng, self.netlist
        size = int(np.clip(_POOL_PER_GATE * len(netlist.gates), _SMALLEST_POOL, _LARGEST_POOL))
        latest = self.region.project(unpack(own.batch[:, -2:].view(np.uint64), 128))
        own.pool = evolved(netlist, np.vstack([own.pool, latest]), self.region.is_free, size, 2, rng)
        is_reached = self._reads[np.ix_(region.flipped, self.outputs)].all(axis=0)
        part = netlist._replace(outputs=netlist.outputs[is_reached]).trimmed() if is_reached.any() else netlist
        count = min(_FEWEST_PROBES + int(_PROBES_PER_GATE * len(part.gates)), _MOST_PROBES)
        aimed = evolved(part, region.project(own.pool), region.is_free, count - count // 4, 1, rng)
        return np.vstack([aimed, region.project(own.pool[: count // 4])])
