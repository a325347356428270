"""The named gates of BENCH and Verilog: what each computes, and a circuit as a list of them."""

from collections.abc import Callable, Sequence

from nporacle.circuits import FALSE, TRUE, Circuit, Node, Signal
from nporacle.formats.netlist import Function

__all__ = ["FIXED_FANIN", "GATES", "cube", "list_gates"]

GATES: dict[str, Function] = {
    "and": Circuit.all_,
    "or": Circuit.any_,
    "xor": Circuit.parity,
    "nand": lambda circuit, fanins: circuit.all_(fanins) ^ 1,
    "nor": lambda circuit, fanins: circuit.any_(fanins) ^ 1,
    "xnor": lambda circuit, fanins: circuit.parity(fanins) ^ 1,
    "not": lambda _, fanins: fanins[0] ^ 1,
    "buf": lambda _, fanins: fanins[0],
    "mux": lambda circuit, fanins: circuit.mux(*fanins),
    "gnd": lambda _, fanins: FALSE,
    "vdd": lambda _, fanins: TRUE,
}

FIXED_FANIN = {"not": 1, "buf": 1, "mux": 3, "gnd": 0, "vdd": 0}
"""The other gates take one input or more."""


def cube(circuit: Circuit, pattern: str, signals: Sequence[Signal]) -> Signal:
    """The AND that a row of `0`, `1` and `-` describes."""
    return circuit.all_([signal ^ (bit == "0") for bit, signal in zip(pattern, signals, strict=True) if bit != "-"])


def list_gates(
    circuit: Circuit, inputs: Sequence[str], outputs: Sequence[tuple[str, Signal]], fresh: Callable[[str], str]
) -> list[tuple[str, str, list[str]]]:
    """Name, type and fan-ins of each gate under `outputs`, in order: one of two inputs for each of the circuit's."""
    gates: list[tuple[str, str, list[str]]] = []
    nodes = circuit.gates_under(signal for _, signal in outputs)
    wires = dict(zip(circuit.inputs, inputs, strict=True)) | {2 * node: fresh(f"n{node}") for node in nodes}

    def wire(signal: Signal) -> str:
        if signal not in wires:
            wires[signal] = fresh(f"n{signal >> 1}_not")
            gates.append((wires[signal], "not", [wires[signal ^ 1]]))
        return wires[signal]

    for node in nodes:
        left, right = circuit.left[node], circuit.right[node]
        kind = "xor" if circuit.kinds[node] is Node.XOR else "and"
        if left & right & 1:
            kind, left, right = "nor", left ^ 1, right ^ 1
        gates.append((wires[2 * node], kind, [wire(left), wire(right)]))
    for name, signal in outputs:
        if signal in (FALSE, TRUE):
            gates.append((name, "vdd" if signal == TRUE else "gnd", []))
        elif name != wires[signal & ~1]:
            gates.append((name, "not" if signal & 1 else "buf", [wires[signal & ~1]]))
    return gates
