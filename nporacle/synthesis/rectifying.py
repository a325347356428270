"""Patching a circuit until it is right on some labelled points."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Signal
from nporacle.circuits.simulation import unpack
from nporacle.synthesis.conditions import FAILING_WORDS
from nporacle.synthesis.folding import folding_patch
from nporacle.synthesis.netlist import Netlist, signed_words
from nporacle.synthesis.patching import Patch, best_patch, patched

__all__ = ["Rectifier"]

# Folding is tried once single patches have added this many gates.
_FOLDING_GATES, _MOST_FOLDINGS = 20, 3
# Steps that a search for a patch is charged, and more for each gate.
_SEARCH, _SEARCH_PER_GATE = 200_000, 1200


class Rectifier:
    """Every patch holds only where all of `guard` does, as it must at all the points. `spend` is told of its steps."""

    def __init__(
        self,
        points: Bits,
        labels: Bits,
        guard: list[Signal],
        usable: Bits,
        spend: Callable[[int], None],
        rng: np.random.Generator,
    ) -> None:
        order = rng.permutation(len(points))
        self._points, self._labels = points[order], labels[order]
        self._inputs, self._truths = signed_words(self._points), signed_words(self._labels)
        self._guard, self._usable, self._spend, self._rng = guard, usable, spend, rng
        self.patches = np.zeros(labels.shape[1], np.int64)
        """How many each output took in the last attempt."""

    def rectified(self, netlist: Netlist, ranks: NDArray[np.int64], extra_patches: int) -> Netlist | None:
        """Outputs are corrected by rank. None if that takes more than one patch for each, and so many others."""
        plain = self._corrected(netlist, ranks, extra_patches)
        if plain is not None and len(plain.gates) <= len(netlist.gates) + _FOLDING_GATES:
            return plain
        folded, patches = netlist, self.patches
        for _ in range(_MOST_FOLDINGS):
            self._spend(3 * _SEARCH)
            if (patch := folding_patch(folded, self._points, self._labels, self._usable)) is None:
                break
            folded = self._patched(folded, patch)
        if folded is not netlist:
            other = self._corrected(folded, ranks, min(extra_patches, int(patches.sum())))
            if other is not None and (plain is None or len(other.gates) < len(plain.gates)):
                return other
        self.patches = patches
        return plain

    def _corrected(self, netlist: Netlist, ranks: NDArray[np.int64], extra_patches: int) -> Netlist | None:
        self.patches = np.zeros_like(self.patches)
        while len(wrong := np.flatnonzero((errors := netlist.run(self._inputs) ^ self._truths).any(axis=1))):
            self._spend(_SEARCH + _SEARCH_PER_GATE * len(netlist.gates))
            output = int(wrong[ranks[wrong].argmin()])
            patch = self._best_patch(netlist, output, errors[[output]])
            self.patches[output] += 1
            if patch is None or self.patches.sum() - np.count_nonzero(self.patches) > extra_patches:
                return None
            netlist = self._patched(netlist, patch)
        return netlist

    def _patched(self, netlist: Netlist, patch: Patch) -> Netlist:
        return patched(netlist, patch._replace(literals=self._guard + patch.literals))

    def _best_patch(self, netlist: Netlist, output: int, own_errors: NDArray[np.int64]) -> Patch | None:
        rows = np.flatnonzero(unpack(own_errors.view(np.uint64), len(self._points)))
        rows = np.resize(self._rng.permutation(rows), 64 * FAILING_WORDS)
        values = netlist.values(np.hstack([signed_words(self._points[rows]), self._inputs]))
        errors = netlist.read(values) ^ np.hstack([signed_words(self._labels[rows]), self._truths])
        return best_patch(netlist, values, errors, output, self._usable, may_be_parity=not self.patches[output])
