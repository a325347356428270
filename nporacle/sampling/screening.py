"""Testing many descriptions against a version space at once, by three-valued simulation."""

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits
from nporacle.circuits.bits import Rows
from nporacle.circuits.simulation import Program
from nporacle.encodings import VersionSpace
from nporacle.runtime.kernels import allocating_kernel

__all__ = ["Screen"]

# Conditions simulated together. Most candidates fail the first group, and never meet the rest.
_GROUP = 6
# Words simulated together: one vector register.
_BLOCK = 8
# Gate evaluations, in words, between looks at the clock.
_WORK_PER_CALL = 1 << 26


class Screen:
    """Follows a version space as it gains examples."""

    def __init__(self, space: VersionSpace) -> None:
        self._space = space
        self._groups: list[Program] = []

    @property
    def gates(self) -> int:
        """What a candidate that passes costs."""
        return sum(len(group.gates) for group in self._programs())

    def passing(self, rows: Rows, known: int | None = None, since: int = 0) -> NDArray[np.intp]:
        """The positions of the rows that are in the space.

        With only the first `known` bits set, a row is kept unless those alone rule it out. Conditions before
        `since` may be skipped.
        """
        bits = self._space.universal.bits
        kept = np.arange(len(rows))
        self._space.oracles.ledger.charge("simulated", len(rows))
        for group in self._programs()[since // _GROUP :]:
            passes = np.empty(len(rows), np.bool_)
            chunk = 64 * _BLOCK * max(_WORK_PER_CALL // (_BLOCK * (len(group.gates) + bits + 1)), 1)
            for start in range(0, len(rows), chunk):
                self._space.oracles.ledger.check_deadline()
                part = slice(start, start + chunk)
                _may_hold(group.gates, group.outputs, rows[part], bits, bits if known is None else known, passes[part])
            survivors = np.flatnonzero(passes)
            rows, kept = rows.take(survivors, axis=0), kept[survivors]
        return kept

    def _programs(self) -> list[Program]:
        conditions = self._space.conditions
        if sum(len(group.outputs) for group in self._groups) < len(conditions):
            del self._groups[-1:]
            for start in range(_GROUP * len(self._groups), len(conditions), _GROUP):
                self._groups.append(self._space.circuit.compile(conditions[start : start + _GROUP]))
        return self._groups


@allocating_kernel
def _may_hold(
    gates: NDArray[np.int32], outputs: NDArray[np.int32], rows: Rows, bits: int, known: int, passes: Bits
) -> None:
    # Row `reference` of `possible` says where that reference may be 1, so an unknown bit is set in both of its rows.
    possible = np.full((2 * (1 + bits + len(gates)), _BLOCK), ~np.uint64(0))
    possible[0] = 0
    square = np.empty((64, _BLOCK), np.uint64)
    for start in range(0, len(rows), 64 * _BLOCK):
        count = min(64 * _BLOCK, len(rows) - start)
        for word in range((known + 63) // 64):
            for row in range(count):
                square[row // _BLOCK, row % _BLOCK] = rows[start + row, word]
            _transpose(square)
            for bit in range(64 * word, min(64 * word + 64, known)):
                for k in range(_BLOCK):
                    possible[2 + 2 * bit, k] = square[bit % 64, k]
                    possible[3 + 2 * bit, k] = ~square[bit % 64, k]
        for index in range(len(gates)):
            a, b, out = gates[index, 0], gates[index, 1], 2 * (1 + bits + index)
            if gates[index, 2]:
                for k in range(_BLOCK):
                    a1, a0, b1, b0 = possible[a, k], possible[a ^ 1, k], possible[b, k], possible[b ^ 1, k]
                    possible[out, k], possible[out + 1, k] = a1 & b0 | a0 & b1, a1 & b1 | a0 & b0
            else:
                for k in range(_BLOCK):
                    a1, a0, b1, b0 = possible[a, k], possible[a ^ 1, k], possible[b, k], possible[b ^ 1, k]
                    possible[out, k], possible[out + 1, k] = a1 & b1, a0 | b0
        for k in range(_BLOCK):
            alive = ~np.uint64(0)
            for output in outputs:
                alive &= possible[output, k]
            square[0, k] = alive
        for row in range(count):
            passes[start + row] = square[0, row % _BLOCK] >> np.uint64(row // _BLOCK) & np.uint64(1)


@allocating_kernel
def _transpose(square: Rows) -> None:
    """Transpose, in place, the 64-by-64 bit matrix that each column holds."""
    span, mask = 32, np.uint64(0xFFFFFFFF)
    while span:
        shift = np.uint64(span)
        for row in range(64):
            if not row & span:
                for k in range(_BLOCK):
                    swapped = (square[row, k] >> shift ^ square[row + span, k]) & mask
                    square[row, k] ^= swapped << shift
                    square[row + span, k] ^= swapped
        span >>= 1
        mask ^= mask << np.uint64(span)
