"""Sketches made from a circuit, for benchmarks."""

import numpy as np

from nporacle.circuits import Circuit, Node
from nporacle.errors import UsageError

__all__ = ["insert_unknown_gates"]


def insert_unknown_gates(rng: np.random.Generator, circuit: Circuit, count: int) -> Circuit:
    """Put `count` gates of unknown type, XOR or XNOR with a key input, on random wires. The keys are `key0`, ..."""
    wires = [signal >> 1 for signal in circuit.inputs] + circuit.gates_under(circuit.outputs)
    if count > len(wires):
        raise UsageError(f"the circuit has only {len(wires)} wires for {count} unknown gates")
    sketch = Circuit(circuit.input_names, circuit.name)
    copies = {0: 0} | {signal >> 1: copy for signal, copy in zip(circuit.inputs, sketch.inputs, strict=True)}
    keys = {
        int(wire): sketch.add_input(f"key{index}") ^ int(rng.integers(2))
        for index, wire in enumerate(rng.choice(wires, count, replace=False))
    }
    for node in wires:
        if node not in copies:
            left, right = (copies[fanin >> 1] ^ fanin & 1 for fanin in (circuit.left[node], circuit.right[node]))
            copies[node] = sketch.and_(left, right) if circuit.kinds[node] is Node.AND else sketch.xor(left, right)
        copies[node] = sketch.xor(copies[node], keys.get(node, 0))
    for signal, name in zip(circuit.outputs, circuit.output_names, strict=True):
        sketch.add_output(copies[signal >> 1] ^ signal & 1, name)
    return sketch
