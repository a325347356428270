"""The decision diagrams of a circuit's outputs."""

from collections.abc import Sequence

import numpy as np

from nporacle.circuits import Circuit, Node
from nporacle.diagrams.diagram import Edges
from nporacle.diagrams.sifting import sift
from nporacle.diagrams.store import Full, Store
from nporacle.ledger import Ledger

__all__ = ["collapse", "depth_first_order"]

_FIRST_CAPACITY = 1 << 13


def depth_first_order(circuit: Circuit) -> list[int]:
    """The inputs that the outputs read, with those of one subcircuit together."""
    positions = {signal >> 1: position for position, signal in enumerate(circuit.inputs)}
    order, seen, pending = [], {0}, [signal >> 1 for signal in reversed(circuit.outputs)]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if circuit.kinds[node] is Node.INPUT:
                order.append(positions[node])
            else:
                pending += (circuit.left[node] >> 1, circuit.right[node] >> 1)
    return order


def collapse(
    circuit: Circuit, order: Sequence[int], capacity: int, ledger: Ledger, reorder: bool = False
) -> tuple[Store, Edges]:
    """A store and the edges of the outputs, in which inputs outside `order` are false. Raises `Full` at `capacity`.

    With `reorder`, the store starts small, and what is still needed is sifted each time that it fills.
    """
    program = circuit.compile(circuit.outputs)
    first = 1 + len(circuit.inputs)
    gates = np.column_stack([program.gates, first + np.arange(len(program.gates))])
    edges = np.zeros(first + len(gates), np.int64)
    room = min(_FIRST_CAPACITY, capacity) if reorder else capacity
    store = Store(order, room, ledger)
    edges[[1 + variable for variable in order]] = [store.variable(variable) for variable in order]
    done = 0
    while (reached := store.run(gates, edges, done)) < len(gates):
        if not reorder:
            raise Full
        needed = np.union1d(gates[reached:, :2] >> 1, program.outputs >> 1)
        needed = needed[needed < first + reached]
        live = store.diagram(edges[needed])
        if live.nodes > capacity:
            raise Full
        live = sift(live, ledger)
        room = max(room + room // 4 if reached > done else 2 * room, 8 * live.decisions)
        if room > capacity:
            raise Full
        store, done = Store(live.order, room, ledger), reached
        edges[needed] = store.add(live)
    return store, edges[program.outputs >> 1] ^ (program.outputs & 1)
