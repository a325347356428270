"""Making a circuit right in one region, by rounds of patching, annealing and testing."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import FALSE, Bits, Signal
from nporacle.circuits.answers import AnswerTable
from nporacle.engine.strategies.rectification.budget import STEPS_PER_QUERY, Budget
from nporacle.engine.strategies.rectification.pool import evolved, mutated
from nporacle.engine.strategies.rectification.region import Region
from nporacle.synthesis.annealing.annealer import Annealer
from nporacle.synthesis.rectifying import Rectifier
from nporacle.synthesis.tracing import Netlist, signed_words

__all__ = ["Corrector", "Hard"]

# A region is hard past these: patches beyond one for each output, gates added, and rounds. A tiny one never is.
_MOST_PATCHES, _MOST_GATES, _MOST_ROUNDS, _TINY = 60, 100, 10, 4
# Visits of the annealer for each gate added: in a round, and at the end.
_ROUND_VISITS, _LAST_VISITS, _TEMPERATURE = 60, 200, 0.4
# Of 64 turns, how many go to a gate that the patches have not changed.
_COLD = 3
# Tests of a round: at least so many, and more for each gate added.
_FEWEST_TESTS, _TESTS_PER_GATE, _MOST_TESTS = 32, 8, 384
_CANDIDATES, _COMPARED, _DOUBTS, _TWINS = 384, 2048, 24, 8
# Patches are also made afresh, from all the answers so far, once they have added more gates than this.
_SMALL_CHANGE = 4
_WIDTH = 1024
_SHARE = 0.3
_BATCH_WORDS, _WITNESSES, _MOST_WITNESSES = 16, 4, 1024


class Hard(Exception):
    """The region needs too large a change. The argument says, for each output, how much of that is its own."""


class Corrector:
    """Holds the circuit. `labels` answers for its outputs, which are corrected in the order of their `ranks`."""

    def __init__(
        self,
        netlist: Netlist,
        background: Bits,
        labels: Callable[[Bits], Bits],
        ranks: NDArray[np.int64],
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        self.netlist, self.labels, self.ranks, self._budget, self._rng = netlist, labels, ranks, budget, rng
        self.pool = self.witnesses = background[None]
        """Points that show the circuit's rare cases, and points that have refuted earlier circuits."""
        self.batch = signed_words(np.tile(background, (64 * _BATCH_WORDS, 1)))
        """The annealer's, which gathers points that tell the circuit from its near neighbours."""

    def ask(self, points: Bits) -> Bits:
        """The labels, charged to the budget."""
        self._budget.spend(STEPS_PER_QUERY * len(points))
        return self.labels(points)

    def is_wrong(self, points: Bits) -> Bits:
        """At each point."""
        return (self.netlist.simulate(points) != self.ask(points)).any(axis=1)

    def correct(self, region: Region, points: Bits) -> Bits | None:
        """Change the circuit where the region's guard holds, until it is right at these points and at new tests.

        If it meets errors on the other side of the last flipped input, it changes nothing and returns those.
        """
        known, trial = AnswerTable(points.shape[1], len(self.netlist.outputs)), self.netlist
        rounds, is_limited = 0, len(region.free) > _TINY
        while (errors := trial.simulate(points) != known.look_up(points, self.ask)).any():
            failing, rounds = self._rng.permutation(points[errors.any(axis=1)]), rounds + 1
            if is_limited and (rounds > _MOST_ROUNDS or (rounds > 2 and (self._added(trial) > _MOST_GATES or (self._added(trial) > _MOST_GATES // 3 and len(failing) > _SHARE * len(points))))):
                raise Hard(errors.sum(axis=0))
            if region.flipped and region.free:
                twins = failing[:_TWINS] ^ (np.arange(points.shape[1]) == region.flipped[-1])
                if (is_wrong := self.is_wrong(twins)).any():
                    return twins[is_wrong]
            self.witnesses = np.vstack([self.witnesses, failing[:_WITNESSES]])[-_MOST_WITNESSES:]
            if not region.flipped:
                # With no guard, only these keep a patch from undoing what was learned before.
                known.look_up(self.witnesses[(region.project(self.witnesses) == self.witnesses).all(axis=1)], self.labels)
            if rounds > 1 or len(failing) < _FEWEST_TESTS:
                near = np.resize(failing, (min(_FEWEST_TESTS * rounds, _MOST_TESTS), points.shape[1]))
                known.look_up(mutated(near, region.is_free, self._rng), self.ask)
            trial, points = self._round(region, known, trial, failing)
        if rounds:
            self.netlist = self._annealed(trial, known.points()[-256:], region, [FALSE], _LAST_VISITS).netlist()
        return None

    def _round(self, region: Region, known: AnswerTable, last: Netlist, failing: Bits) -> tuple[Netlist, Bits]:
        """A small circuit that is right on all that is known, and tests for it."""
        points, tries = known.points(), list[tuple[Netlist, Netlist, Bits]]()
        rectifier = Rectifier(points, known.answers(), region.guard, region.is_free, self._budget.spend, self._rng)
        limit = _MOST_PATCHES if len(region.free) > _TINY else len(points) * len(self.ranks)
        for start in (last, self.netlist) if last is not self.netlist else (last,):
            if tries and self._added(tries[0][0]) <= _SMALL_CHANGE:
                break
            if (patched := rectifier.rectified(start, self.netlist.widths() * _WIDTH + self.ranks, limit)) is not None:
                # Inside the region a smaller circuit need only fit the answers, so a chance fit gives way to it.
                annealer = self._annealed(patched, points, region, region.guard or [FALSE], _ROUND_VISITS)
                tries.append((annealer.netlist(), patched, annealer.refutations()))
            elif not tries:
                raise Hard(rectifier.patches)
        trial, _, refutations = min(tries, key=lambda found: len(found[0].gates))
        rivals = [last, *(netlist for found in tries for netlist in found[:2])]
        return trial, self._tests(region, trial, [one for one in rivals if one is not trial], failing, refutations)

    def _tests(self, region: Region, trial: Netlist, rivals: list[Netlist], failing: Bits, refutations: Bits) -> Bits:
        """Points that show the rare cases of what has changed, or on which a rival or a near neighbour disagrees."""
        rng, count = self._rng, min(_FEWEST_TESTS + _TESTS_PER_GATE * max(self._added(trial), 0), _MOST_TESTS)
        seeds = region.project(np.vstack([failing[:64], self.pool[rng.integers(len(self.pool), size=_CANDIDATES)]]))
        is_changed = (trial.simulate(seeds) != self.netlist.simulate(seeds)).any(axis=0)
        aimed = evolved(trial._replace(outputs=trial.outputs[is_changed]), seeds, region.is_free, _CANDIDATES, 3, rng)
        compared = mutated(np.resize(aimed, (_COMPARED, aimed.shape[1])), region.is_free, rng)
        values = trial.simulate(compared)
        doubts = [compared[(rival.simulate(compared) != values).any(axis=1)][: min(_DOUBTS, count // 4)] for rival in rivals[1:]]
        is_inside = (refutations[:, region.flipped] == region.corner[list(region.flipped)]).all(axis=1)
        self.pool = np.vstack([self.pool, aimed[:_FEWEST_TESTS]])
        return np.vstack([aimed[:count], *doubts, region.project(refutations[is_inside][-count:])])

    def _added(self, netlist: Netlist) -> int:
        return len(netlist.gates) - len(self.netlist.gates)

    def _annealed(self, netlist: Netlist, kept: Bits, region: Region, unproved: list[Signal], visits: int) -> Annealer:
        """Mostly around the gates whose function is new, and for a time that suits their number."""
        batch, usable = np.hstack([signed_words(kept), self.batch]), region.is_free | (region.corner != region.background)
        kept_words, netlist = batch.shape[1] - _BATCH_WORDS, netlist.trimmed()
        is_hot = ~np.isin(netlist.signatures(batch), self.netlist.signatures(batch))
        is_hot[netlist.gates[is_hot[netlist.first :], :2] >> 1] = True
        annealer = Annealer(netlist, batch, self._budget.ledger, self._rng, kept_words, usable)
        annealer.focus(np.where(is_hot, 64, _COLD))
        self._budget.spend(work := annealer.work(visits * (1 + max(self._added(netlist), 0))))
        annealer.cool(work, _TEMPERATURE, unproved)
        # The next annealer writes over the oldest points first.
        self.batch = np.roll(annealer.batch()[:, kept_words:], -len(annealer.refutations()) // 64, axis=1)
        return annealer
