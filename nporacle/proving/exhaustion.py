"""Trying every input of a circuit, which proves a multiplier where SAT and diagrams cannot.

Each signal holds 2,048 inputs at once. The remaining variables follow a Gray code, so a step changes one of them, and
only the gates that it feeds are simulated again. The variables that feed the fewest change most often.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Circuit, all_points
from nporacle.circuits.simulation import pack
from nporacle.diagrams.collapse import depth_first_order
from nporacle.ledger import Ledger
from nporacle.oracle import Verdict
from nporacle.runtime.kernels import kernel

__all__ = ["exhaust"]

_Integers = NDArray[np.int64]
_MOST_INPUTS = 40
_PACKED_INPUTS = 11
_WORDS = 1 << _PACKED_INPUTS - 6
# The inputs are split into this many parts whatever the number of cores, so that the same one is always found.
_PARTS = 4
# Gate evaluations between two looks at the deadline.
_SLICE = 1 << 23


def exhaust(circuit: Circuit, most_work: float, ledger: Ledger) -> Bits | Verdict:
    """An input that makes an output true, or UNSATISFIABLE. UNKNOWN if that takes over `most_work` gate evaluations."""
    if len(support := depth_first_order(circuit)) > _MOST_INPUTS:
        return Verdict.UNKNOWN
    program, first = circuit.compile([circuit.any_(circuit.outputs)]), 1 + len(circuit.inputs)
    gates = np.column_stack([program.gates, first + np.arange(len(program.gates))])
    reads = [0] * first
    for place, variable in enumerate(support):
        reads[1 + variable] = 1 << place
    for left, right in (program.gates[:, :2] >> 1).tolist():
        reads.append(reads[left] | reads[right])
    fed = {v: gates[np.array(reads[first:], np.int64) >> place & 1 == 1] for place, v in enumerate(support)}
    order = sorted(support, key=lambda variable: -len(fed[variable]))
    packed, stepped = order[:_PACKED_INPUTS], order[_PACKED_INPUTS:][::-1]
    work_per_step = 1 + sum(len(fed[variable]) / (2 << rank) for rank, variable in enumerate(stepped))
    if work_per_step * (steps := 1 << len(stepped)) > most_work:
        return Verdict.UNKNOWN

    lists = np.concatenate([*(fed[variable] for variable in stepped), gates])
    starts = np.cumsum([0, *(len(fed[variable]) for variable in stepped), len(gates)])
    slots, output = 1 + np.array(stepped, np.int64), int(program.outputs[0])
    columns = pack(all_points(_PACKED_INPUTS))[: len(packed)].view(np.int64)
    values = np.zeros((_PARTS, len(reads), _WORDS), np.int64)
    values[:, 1 + np.array(packed, np.int64)] = columns
    stride = int(_SLICE / work_per_step) + 1

    def part(index: int, start: int) -> bool:
        return _search(lists, starts, slots, output, values[index], start, min(start + stride, steps))

    part(0, steps)  # compiles here, where Ctrl-C is safe
    with ThreadPoolExecutor(_PARTS) as pool:
        for start in range(0, steps, _PARTS * stride):
            ledger.check_deadline()
            for index in np.flatnonzero(list(pool.map(part, range(_PARTS), range(start, steps, stride)))):
                hits = values[index, output >> 1] ^ -(output & 1)
                word = int(np.flatnonzero(hits)[0])
                return values[index, 1:first, word] & (hits[word : word + 1] & -hits[word : word + 1]) != 0
    return Verdict.UNSATISFIABLE


@kernel
def _search(
    gates: _Integers, starts: _Integers, slots: _Integers, output: int, values: _Integers, start: int, stop: int
) -> bool:
    """Run these steps of the Gray code, and stop at one where the output is true. The last list has every gate."""
    for step in range(start, stop):
        changed = len(slots) if step == start else 0
        while changed < len(slots) and not step >> changed & 1:
            changed += 1
        for rank in range(0 if step == start else changed, len(slots) if step == start else changed + 1):
            for word in range(_WORDS):
                values[slots[rank], word] = -((step ^ step >> 1) >> rank & 1)
        for index in range(starts[changed], starts[changed + 1]):
            left, right, own = gates[index, 0], gates[index, 1], np.uint64(gates[index, 3])
            a, b, flip_a, flip_b = (
                values[np.uint64(left >> 1)],
                values[np.uint64(right >> 1)],
                -(left & 1),
                -(right & 1),
            )
            _gate(a, b, flip_a, flip_b, gates[index, 2], values[own])
        hits = 0
        for word in range(_WORDS):
            hits |= values[output >> 1, word] ^ -(output & 1)
        if hits:
            return True
    return False


@kernel
def _gate(a: _Integers, b: _Integers, flip_a: int, flip_b: int, is_xor: int, result: _Integers) -> None:
    if is_xor:
        for word in range(len(result)):
            result[word] = a[word] ^ b[word] ^ flip_a ^ flip_b
    else:
        for word in range(len(result)):
            result[word] = (a[word] ^ flip_a) & (b[word] ^ flip_b)
