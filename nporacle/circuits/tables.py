"""A circuit from a truth table."""

from collections.abc import Sequence

import numpy as np

from nporacle.circuits.bits import Bits
from nporacle.circuits.circuit import Circuit, Signal

__all__ = ["from_table"]


def from_table(circuit: Circuit, inputs: Sequence[Signal], table: Bits) -> Signal:
    """The function whose values, in the order of `all_points`, are `table`: a decision diagram of multiplexers."""
    layer = table.astype(np.int64)
    for select in reversed(inputs):
        pairs, where = np.unique(layer[1::2] << 32 | layer[::2], return_inverse=True)
        layer = np.array([circuit.mux(select, pair >> 32, pair & 0xFFFFFFFF) for pair in pairs.tolist()])[where]
    return int(layer[0])
