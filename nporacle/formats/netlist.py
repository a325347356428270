"""Named signals, defined in any order, and their resolution into a circuit."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from nporacle.circuits import Circuit, Signal
from nporacle.errors import InputError
from nporacle.formats.names import Namespace
from nporacle.formats.source import quote

__all__ = ["Function", "Netlist", "Wire"]

Wire = str | int
"""A name from the file, or the number of a subexpression that has none."""

Function = Callable[[Circuit, list[Signal]], Signal]
"""Builds a gate from the signals of its fan-ins."""


class _Gate(NamedTuple):
    function: Function
    fanins: Sequence[Wire]
    line: int


class Netlist:
    """What a reader has found so far. `resolve` checks it and builds the circuit.

    The circuit's inputs are the declared ones, then the latches, then the unknown bits of a sketch. Its outputs are
    the declared ones, then the latches' next states.
    """

    def __init__(self, path: Path, unknowns: bool = False) -> None:
        self.path = path
        self.name = path.stem
        self._accepts_unknowns = unknowns
        self._inputs: list[tuple[str, Wire]] = []
        self._unknowns: list[str] = []
        self._outputs: list[tuple[str, Wire, int]] = []
        self._latches: list[tuple[str, Wire, int]] = []
        self._gates: dict[Wire, _Gate] = {}
        self._driven_at: dict[Wire, int] = {}

    def __contains__(self, wire: Wire) -> bool:
        return wire in self._driven_at

    def add_input(self, name: str, line: int, wire: Wire | None = None) -> None:
        self._drive(name if wire is None else wire, line)
        self._inputs.append((name, name if wire is None else wire))

    def add_output(self, name: str, line: int, wire: Wire | None = None) -> None:
        self._outputs.append((name, name if wire is None else wire, line))

    def add_latch(self, name: str, next_state: Wire, line: int) -> None:
        self._drive(name, line)
        self._latches.append((name, next_state, line))

    def add_unknown(self, gate: str, label: str, line: int) -> str:
        """A new input that stands for one unknown bit of `gate`."""
        if not self._accepts_unknowns:
            raise InputError(self.path, f"the gate {quote(gate)} is left unknown, which only a sketch may do", line)
        name = f"?{gate}[{label}]"
        self._drive(name, line)
        self._unknowns.append(name)
        return name

    def add_gate(self, wire: Wire, function: Function, fanins: Sequence[Wire], line: int) -> None:
        self._drive(wire, line)
        self._gates[wire] = _Gate(function, fanins, line)

    def add_subexpression(self, function: Function, fanins: Sequence[Wire], line: int) -> Wire:
        wire = len(self._gates)
        self.add_gate(wire, function, fanins, line)
        return wire

    def resolve(self) -> Circuit:
        if not self._outputs and not self._latches:
            raise InputError(self.path, "the netlist has no outputs")
        circuit = Circuit(name=self.name)
        signals = {wire: circuit.add_input(name) for name, wire in self._inputs}
        for name in [name for name, _, _ in self._latches] + self._unknowns:
            signals[name] = circuit.add_input(name)
        for wire in self._gates:
            if wire not in signals:
                self._build(wire, circuit, signals)
        namespace = Namespace(circuit.input_names + [name for name, _, _ in self._outputs])
        next_states = [(namespace.fresh(f"{name}_next"), wire, line) for name, wire, line in self._latches]
        for name, wire, line in self._outputs + next_states:
            if wire not in signals:
                raise self._undriven(wire, line)
            circuit.add_output(signals[wire], name)
        return circuit

    def _build(self, root: Wire, circuit: Circuit, signals: dict[Wire, Signal]) -> None:
        """Depth first, with a stack of its own. A wire that was entered and has no signal yet is on that stack."""
        stack = [(root, iter(self._gates[root].fanins))]
        entered = {root}
        while stack:
            wire, unvisited = stack[-1]
            gate = self._gates[wire]
            for fanin in unvisited:
                if fanin in signals:
                    continue
                if fanin in entered:
                    walk = [wire for wire, _ in stack]
                    raise self._cycle(walk[walk.index(fanin) :])
                if fanin not in self._gates:
                    raise self._undriven(fanin, gate.line)
                entered.add(fanin)
                stack.append((fanin, iter(self._gates[fanin].fanins)))
                break
            else:
                signals[wire] = gate.function(circuit, [signals[fanin] for fanin in gate.fanins])
                stack.pop()

    def _drive(self, wire: Wire, line: int) -> None:
        if wire in self._driven_at:
            cause = f"the signal {quote(str(wire))} is driven twice: here and on line {self._driven_at[wire]}"
            raise InputError(self.path, cause, line)
        self._driven_at[wire] = line

    def _undriven(self, wire: Wire, line: int) -> InputError:
        return InputError(self.path, f"the signal {quote(str(wire))} is undriven: no input or gate defines it", line)

    def _cycle(self, wires: list[Wire]) -> InputError:
        names = [wire for wire in wires if isinstance(wire, str)]
        shown = [quote(name) for name in names[:6]] + ["..."] * (len(names) > 6) + [quote(names[0])]
        return InputError(self.path, f"combinational cycle: {' needs '.join(shown)}", self._driven_at[names[0]])
