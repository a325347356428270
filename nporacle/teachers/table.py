"""Exact equivalence for a target with few inputs, by trying them all."""

from collections.abc import Sequence

import numpy as np

from nporacle.circuits import Bits, Circuit, all_points
from nporacle.circuits.simulation import pack, unpack
from nporacle.ledger import Ledger
from nporacle.targets.target import Target
from nporacle.teachers.counted import Examiner
from nporacle.teachers.interface import Accepted, Example

__all__ = ["TableExaminer"]

_FIRST_BATCH = 64
_LARGEST_BATCH = 1 << 16


class TableExaminer(Examiner):
    """Gives a random counterexample or, with no `rng`, the least.

    A black box is tabulated only as far as it takes to find one. With a `ledger`, those inputs count as checks.
    """

    def __init__(self, target: Target, ledger: Ledger | None, rng: np.random.Generator | None) -> None:
        self._target, self._ledger, self._rng = target, ledger, rng
        self._points = np.zeros((0, 0), np.bool_)
        self._words = pack(self._points)
        self._labels = np.zeros((len(target.output_names), 0), np.uint64)
        self._known = 0

    def examine(self, hypothesis: Circuit, outputs: Sequence[int]) -> Example | Accepted:
        while not len(wrong := self._wrong(hypothesis, outputs)):
            if not self._extend():
                return Accepted()
        points, labels = self._examples(wrong[:1] if self._rng is None else self._rng.choice(wrong, 1), outputs)
        return Example(points[0], labels[0])

    def mistakes(self, hypothesis: Circuit, outputs: Sequence[int]) -> tuple[Bits, Bits]:
        """Every counterexample, with its labels."""
        while self._extend():
            pass
        return self._examples(self._wrong(hypothesis, outputs), outputs)

    def _wrong(self, hypothesis: Circuit, outputs: Sequence[int]) -> np.ndarray:
        if not self._known:
            return np.zeros(0, np.intp)
        values = hypothesis.simulate_words(self._words[:, : self._labels.shape[1]])
        differences = np.bitwise_or.reduce(values ^ self._labels[list(outputs)], keepdims=True)
        return np.flatnonzero(unpack(differences, self._known))

    def _examples(self, rows: np.ndarray, outputs: Sequence[int]) -> tuple[Bits, Bits]:
        words = self._labels[np.ix_(list(outputs), rows >> 6)]
        return self._points[rows], (words >> (rows & 63).astype(np.uint64) & np.uint64(1)).T.astype(np.bool_)

    def _extend(self) -> bool:
        """Tabulate some more; False if the table is already whole."""
        if not self._known:
            points = all_points(len(self._target.input_names))
            self._points = points if self._rng is None else points[self._rng.permutation(len(points))]
            self._words = pack(self._points)
        size = _LARGEST_BATCH if self._ledger is None else min(max(self._known, _FIRST_BATCH), _LARGEST_BATCH)
        batch = self._points[self._known : self._known + size]
        if not len(batch):
            return False
        if self._ledger is not None:
            self._ledger.charge("check", len(batch))
        self._labels = np.hstack([self._labels, pack(self._target.evaluate(batch))])
        self._known += len(batch)
        return True
