"""Copying one circuit many times with most of its inputs constant, as each example of a version space does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Circuit, Signal
from nporacle.runtime.kernels import kernel

__all__ = ["Folding"]

_Integers = NDArray[np.int32]


class Folding:
    """As `Circuit.include` on a circuit that no longer changes. Compiled code finds the gates that survive."""

    def __init__(self, circuit: Circuit) -> None:
        self._program, self._first_gate = circuit.compile(circuit.outputs), 1 + len(circuit.inputs)

    def include(self, circuit: Circuit, inputs: Sequence[Signal], outputs: Sequence[int]) -> list[Signal]:
        """Build these outputs inside `circuit`, on its signals `inputs`."""
        first, gates, copies = self._first_gate, self._program.gates.copy(), [0, *inputs]
        roots, aliases = self._program.outputs[list(outputs)], np.arange(0, 2 * (first + len(gates)), 2, dtype=np.int32)
        drivers, is_used = np.array(copies, np.int32), np.zeros(len(aliases), np.bool_)
        aliases[:first] = np.where(drivers < 2, drivers, aliases[:first])
        _fold(gates, roots, aliases, is_used)
        copies += [0] * len(gates)
        used, and_, xor = np.flatnonzero(is_used[first:]), circuit.and_, circuit.xor
        for slot, (a, b, is_xor) in zip((used + first).tolist(), gates[used].tolist(), strict=True):
            copies[slot] = (xor if is_xor else and_)(copies[a >> 1] ^ a & 1, copies[b >> 1] ^ b & 1)
        return [copies[root >> 1] ^ root & 1 for root in roots.tolist()]


@kernel
def _fold(gates: _Integers, roots: _Integers, aliases: _Integers, is_used: NDArray[np.bool_]) -> None:
    """Redirect fan-ins and roots past every gate with a constant fan-in, and mark the slots that are still read."""
    first = len(aliases) - len(gates)
    for index in range(len(gates)):
        a = aliases[gates[index, 0] >> 1] ^ gates[index, 0] & 1
        b = aliases[gates[index, 1] >> 1] ^ gates[index, 1] & 1
        gates[index, 0], gates[index, 1] = a, b
        low, high = min(a, b), max(a, b)
        if low < 2:
            aliases[first + index] = high ^ low if gates[index, 2] else high * low
    for index in range(len(roots)):
        roots[index] = aliases[roots[index] >> 1] ^ roots[index] & 1
        is_used[roots[index] >> 1] = True
    for index in range(len(gates) - 1, -1, -1):
        if is_used[first + index]:
            is_used[gates[index, 0] >> 1] = is_used[gates[index, 1] >> 1] = True
