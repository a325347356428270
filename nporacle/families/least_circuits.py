"""Random circuits that no smaller circuit equals.

Putting a gate with a new input on any wire adds exactly one to the least size: fixing that input gives the old
function back, and removes a gate. So a circuit is grown from a core on at most four inputs, whose least size is known
by exhaustion.
"""

from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Circuit
from nporacle.errors import UsageError
from nporacle.runtime.kernels import allocating_kernel

__all__ = ["computable", "least_circuit"]

# Functions of five inputs are too many to tabulate.
_CORE_INPUTS = 4
# For a core of so many inputs, the most gates that any function needs (Knuth, TAOCP 7.1.2).
_MOST_GATES = {2: 1, 3: 4, 4: 7}
_VARIABLES = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)
# The five gates that give 0 on (0, 0), up to which all others are negations: AND, two inhibitions, OR and XOR.
_KINDS = 5
# Those that pass their first fan-in unchanged for one value of the second: AND, OR and XOR.
_JOINING = (0, 3, 4)


def least_circuit(rng: np.random.Generator, inputs: int, gates: int) -> Circuit:
    """A function that needs exactly `gates` two-input gates, and reads as many of the inputs as that allows."""
    if inputs < 2:
        raise UsageError("a random circuit needs at least 2 inputs")
    read = min(inputs, gates + 1)
    core = min(read, _CORE_INPUTS)
    if (size := gates - (read - core)) > _MOST_GATES[core]:
        raise UsageError(
            f"with {inputs} inputs, at most {gates - size + _MOST_GATES[core]} gates can be shown to be needed; "
            "`exact_size = false` allows more"
        )
    steps = _draw_core(rng, core, size, computable(size - 1)).tolist()
    target = Circuit(inputs)
    order = (rng.permutation(target.inputs) ^ rng.integers(2, size=inputs)).tolist()
    # Each further input joins a wire of the core, or the wire of an input that joined before it.
    hosts = [int(rng.integers(core + size + index)) for index in range(read - core)]
    signals, guests = order[:core] + [0] * size + order[core:read], [list[int]() for _ in range(gates + core)]
    for guest, host in enumerate(hosts, core + size):
        guests[host].append(guest)
    for wire in [*range(len(signals) - 1, core + size - 1, -1), *range(core + size)]:
        if core <= wire < core + size:
            left, right, kind = steps[wire - core]
            signals[wire] = _gate(target, kind, signals[left], signals[right])
        for guest in guests[wire]:
            signals[wire] = _gate(target, int(rng.choice(_JOINING)), signals[wire], signals[guest])
    target.add_output(signals[core + size - 1] ^ int(rng.integers(2)))
    return target


@cache
def computable(gates: int) -> Bits:
    """For each truth table of four inputs, whether so many gates suffice.

    >>> [int(computable(gates).sum()) for gates in range(4)]
    [10, 70, 526, 3000]
    """
    found = np.zeros(1 << 16, np.bool_)
    found[[0, _VARIABLES[0]]] = True
    # Up to renaming and negating inputs, the first gate is one of these two.
    for first in (_VARIABLES[0] & _VARIABLES[1], _VARIABLES[0] ^ _VARIABLES[1]) if gates else ():
        found[first] = True
        _exhaust(np.array([*_VARIABLES, first, *[0] * (gates - 1)]), found)
    rows, tables = np.arange(16), np.flatnonzero(found)[:, None]
    values = tables >> rows & 1
    for order in permutations(range(_CORE_INPUTS)):
        renamed = sum((rows >> source & 1) << place for place, source in enumerate(order))
        for negated in rows:
            found[values @ (1 << (renamed ^ negated))] = True
    return found | found[::-1]


def _gate(circuit: Circuit, kind: int, a: int, b: int) -> int:
    if kind < 3:
        return circuit.and_(a ^ kind >> 1, b ^ kind & 1)
    return circuit.or_(a, b) if kind == 3 else circuit.xor(a, b)


@allocating_kernel
def _apply(kind: int, a: int, b: int) -> int:
    return a ^ b if kind == 4 else a | b if kind == 3 else (~a if kind == 2 else a) & (~b if kind == 1 else b)


@allocating_kernel
def _exhaust(tables: NDArray[np.int64], found: Bits) -> None:
    """Fill the places after the fifth with gates in every way, in rising order of their fan-ins, and mark each."""
    choices = np.array([(a, b, kind) for b in range(len(tables)) for a in range(b) for kind in range(_KINDS)])
    chosen, place = np.full(len(tables) + 1, -1), _CORE_INPUTS + 1
    while _CORE_INPUTS < place < len(tables):
        chosen[place] += 1
        a, b, kind = choices[chosen[place]]
        if b >= place:
            place -= 1
            continue
        tables[place] = table = _apply(kind, tables[a], tables[b])
        found[table] = True
        if place + 1 < len(tables) and table and table not in tables[:place]:
            place += 1
            chosen[place] = chosen[place - 1]


@allocating_kernel
def _draw_core(rng: np.random.Generator, inputs: int, gates: int, is_smaller: Bits) -> NDArray[np.int64]:
    """Rows of two fan-ins and a kind, drawn until their function reads every input and needs every gate."""
    tables, steps = np.empty(inputs + gates, np.int64), np.empty((gates, 3), np.int64)
    for index in range(inputs):
        tables[index] = _VARIABLES[index]
    while True:
        for index in range(gates):
            # A gate is likelier to read the one before it, since all must feed the output.
            a = inputs + index - 1 if index and rng.random() < 0.6 else int(rng.random() * (inputs + index))
            b, kind = int(rng.random() * (inputs + index)), int(rng.random() * _KINDS)
            steps[index, 0], steps[index, 1], steps[index, 2] = a, b, kind
            tables[inputs + index] = _apply(kind, tables[a], tables[b])
        is_wanted = not is_smaller[tables[-1]]
        for index in range(inputs):
            is_wanted &= (tables[-1] ^ tables[-1] << (1 << index)) & _VARIABLES[index] != 0
        if is_wanted:
            return steps
