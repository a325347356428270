"""The monotone extension M_a (Definitions 6.8 and 6.9), as a DNF that grows a term at a time."""

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Circuit, Signal
from nporacle.circuits.bits import Rows, pack_rows
from nporacle.runtime.kernels import allocating_kernel

__all__ = ["Extension"]


class Extension:
    """M_a of some points: true at x if one of them lies between the origin a and x.

    A term is the set of inputs in which its point differs from the origin.

    >>> from nporacle.circuits import all_points
    >>> extension = Extension(np.array([False, False, True]))
    >>> extension.add(np.array([True, False, False]))
    >>> all_points(3)[extension.covers(pack_rows(all_points(3)))].astype(int).tolist()
    [[1, 0, 0], [1, 1, 0]]
    """

    def __init__(self, origin: Bits) -> None:
        self.origin = origin
        self.terms: list[list[int]] = []
        self._packed_origin = pack_rows(origin[None])[0]
        self._masks = np.zeros((4, len(self._packed_origin)), np.uint64)

    def add(self, point: Bits) -> None:
        if len(self.terms) == len(self._masks):
            self._masks = np.concatenate([self._masks, self._masks])
        away = point != self.origin
        self._masks[len(self.terms)] = pack_rows(away[None])[0]
        self.terms.append(np.flatnonzero(away).tolist())

    def covers(self, rows: Rows) -> Bits:
        """Its value at each point, given as `pack_rows` packs it."""
        return self._covering_terms(rows) >= 0

    def point_under(self, point: Bits) -> Bits:
        """One of its points between the origin and a point that it covers."""
        under = self.origin.copy()
        under[self.terms[self._covering_terms(pack_rows(point[None]))[0]]] ^= True
        return under

    def frontier(self, rng: np.random.Generator, count: int) -> Bits:
        """Random points that it does not cover, each as far from the origin as that allows."""
        inputs = len(self.origin)
        members = np.unpackbits(self._masks[: len(self.terms)].view(np.uint8), axis=1, count=inputs, bitorder="little")
        positions, terms = np.nonzero(members.T)
        starts = np.searchsorted(positions, np.arange(inputs + 1))
        orders = rng.permuted(np.tile(np.arange(inputs), (count, 1)), axis=1)
        return _climb(orders, starts, terms.copy(), members.sum(axis=1, dtype=np.int32)) ^ self.origin

    def term_signal(self, circuit: Circuit, term: list[int]) -> Signal:
        return circuit.all_(circuit.inputs[position] ^ int(self.origin[position]) for position in term)

    def _covering_terms(self, rows: Rows) -> NDArray[np.int64]:
        return _covering_terms(self._masks[: len(self.terms)], self._packed_origin, rows)


@allocating_kernel
def _covering_terms(masks: Rows, origin: Rows, rows: Rows) -> NDArray[np.int64]:
    found = np.full(len(rows), -1, np.int64)
    for row in range(len(rows)):
        for term in range(len(masks) - 1, -1, -1):
            missing = np.uint64(0)
            for word in range(len(origin)):
                missing |= masks[term, word] & ~(rows[row, word] ^ origin[word])
            if not missing:
                found[row] = term
                break
    return found


@allocating_kernel
def _climb(
    orders: NDArray[np.int64], starts: NDArray[np.int64], terms: NDArray[np.int64], widths: NDArray[np.int32]
) -> Bits:
    """Take each input, in order, that completes no term. Input i is in `terms[starts[i] : starts[i + 1]]`."""
    taken = np.zeros(orders.shape, np.bool_)
    for row in range(len(orders)):
        lacking = widths.copy()
        for position in orders[row]:
            own = terms[starts[position] : starts[position + 1]]
            for term in own:
                if lacking[term] == 1:
                    break
            else:
                taken[row, position] = True
                for term in own:
                    lacking[term] -= 1
    return taken
