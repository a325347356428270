"""Points at which a circuit is sensitive to each of its inputs, found by simulation alone."""

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.simulation import pack, unpack
from nporacle.diagrams.collapse import depth_first_order
from nporacle.ledger import Ledger

__all__ = ["BoundaryWalk"]

_WALKERS = 256
# Steps before the first test. Each tends to lengthen the longest sensitive path by a bit or two.
_FIRST_STEPS = 48
# Gates times walkers times inputs, and walkers times inputs times outputs, for one step.
_MOST_WORK, _MOST_PAIRS = 1 << 29, 1 << 21


class BoundaryWalk:
    """A walker survives as far as it shows an output depending on an input where few others do."""

    def __init__(self, circuit: Circuit, seeds: Bits, rng: np.random.Generator, ledger: Ledger) -> None:
        self._rng, self._ledger, self._support = rng, ledger, np.array(depth_first_order(circuit), np.int64)
        self._circuit, wires = Circuit(len(self._support)), np.zeros(len(circuit.inputs), np.int64)
        wires[self._support] = self._circuit.inputs
        self._circuit.add_outputs(self._circuit.include(circuit, wires.tolist()))
        self.size = len(self._support) * len(circuit.outputs)
        most = min(_MOST_WORK // len(self._circuit.kinds), _MOST_PAIRS // len(circuit.outputs)) // (2 * _WALKERS)
        self._flipped = min(max(most, 16), len(self._support))
        fresh = rng.random((_WALKERS, len(self._support))) < rng.choice([1 / 16, 0.5, 0.5, 15 / 16], (_WALKERS, 1))
        self._points = np.vstack([seeds[:, self._support], fresh])[:_WALKERS]
        for _ in range(_FIRST_STEPS):
            self._step()

    def steer(self, points: Bits) -> None:
        """Turn each point into a walker, or its neighbour across the boundary."""
        for part in np.array_split(points, len(points) // _WALKERS + 1):
            self._step()
            walkers = self._rng.integers(_WALKERS, size=len(part))
            part[:, self._support] = self._points[walkers]
            part[np.arange(len(part)), self._support[self._rarest[walkers]]] ^= self._rng.random(len(part)) < 0.5

    def _step(self) -> None:
        self._ledger.check_deadline()
        rng, inputs = self._rng, len(self._support)
        moved = self._points ^ (rng.random(self._points.shape) * inputs < rng.choice([1, 2, 3], (_WALKERS, 1)))
        words, flipped = pack(points := np.vstack([self._points, moved])), rng.permutation(inputs)[: self._flipped]
        trials = np.repeat(words[:, None], len(flipped), axis=1)
        trials[flipped, np.arange(len(flipped))] ^= ~np.uint64(0)
        values = self._circuit.simulate_words(trials.reshape(inputs, -1)).reshape(-1, len(flipped), words.shape[1])
        changes = (values ^ self._circuit.simulate_words(words)[:, None]).reshape(-1, words.shape[1])
        rarity = (1 / np.maximum(np.bitwise_count(changes).sum(axis=1), 1)).astype(np.float32)
        novelty = (unpack(changes, len(points)) * rarity).reshape(len(points), -1, len(flipped)).sum(axis=1)
        fitness = novelty.sum(axis=1, dtype=np.float64) + 1e-9
        kept = rng.choice(len(points), _WALKERS, p=fitness / fitness.sum())
        self._points, self._rarest = (
            points[kept],
            flipped[(novelty[kept] * rng.random((_WALKERS, len(flipped)))).argmax(axis=1)],
        )
