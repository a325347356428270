"""A module of Yosys's single-bit cells, in its JSON, as a netlist."""

import re
from typing import Any

from nporacle.circuits.interface import Port
from nporacle.errors import InputError
from nporacle.formats.gates import GATES
from nporacle.formats.names import Namespace, natural_order
from nporacle.formats.netlist import Function, Netlist, Register, Trigger, Wire
from nporacle.formats.source import quote
from nporacle.formats.undefined import add_x_flags

__all__ = ["add_module"]

_GATES = {
    "$_BUF_": ("buf", "A"),
    "$_NOT_": ("not", "A"),
    "$_AND_": ("and", "AB"),
    "$_XOR_": ("xor", "AB"),
    "$_XNOR_": ("xnor", "AB"),
    "$_MUX_": ("mux", "SBA"),
}
# The polarity of the clock; then that of the reset and its value, or those of the set and the reset.
_REGISTER = re.compile(r"\$_(?:FF|(DFF|DLATCH)(?:SR)?_([NP])(?:([NP])([01NP]))?)_")

_Bit = int | str
"""A net's number, or one of "0", "1", "x" and "z"."""


def add_module(netlist: Netlist, module: dict[str, Any], order: tuple[list[str], list[str]] | None = None) -> None:
    """`order` lists the inputs and the outputs of a BLIF model, which Yosys would sort."""
    _Module(netlist, module).add(order)


class _Module:
    def __init__(self, netlist: Netlist, module: dict[str, Any]) -> None:
        self.netlist, self.module = netlist, module
        self.wires: dict[_Bit, Wire] = {
            "0": netlist.add_subexpression(GATES["gnd"], [], None),
            "1": netlist.add_subexpression(GATES["vdd"], [], None),
            "x": netlist.add_subexpression(GATES["gnd"], [], None),
            "z": netlist.add_undefined("z", None),
        }
        self.initial: dict[_Bit, bool] = {}
        self.hidden: list[Wire] = []
        namespace = Namespace([])
        for name, net in sorted(module["netnames"].items(), key=self._rank):
            values = str(net["attributes"].get("init", ""))[::-1]
            self.initial |= {
                bit: value == "1" for bit, value in zip(net["bits"], values, strict=False) if value in "01"
            }
            for bit, bit_name in zip(net["bits"], self._port(name, net).bits, strict=True):
                if bit not in self.wires:
                    self.wires[bit] = namespace.fresh(bit_name)
                    self.hidden += [self.wires[bit]] * net["hide_name"]
        self.gates: dict[Wire, tuple[Function, list[Wire]]] = {}
        self.outputs: list[tuple[str, Wire]] = []

    def add(self, order: tuple[list[str], list[str]] | None) -> None:
        ports = {name.removeprefix("\\"): port for name, port in self.module["ports"].items()}
        listed = [(name, port["direction"]) for name, port in ports.items()]
        if order is not None:
            listed = [(name, "input") for name in order[0]] + [(name, "output") for name in order[1]]
        for name, direction in listed:
            self._add_port(name, direction, ports[name], is_declared=order is None)
        registers = [self._add_cell(cell) for cell in self.module["cells"].values()]
        for register in sorted(filter(None, registers), key=lambda register: natural_order(str(register.wire))):
            self.netlist.add_latch(str(register.wire), register, None)
        # Yosys leaves nets of its own undriven where Verilog gives x, as past the end of a memory.
        for wire in self.hidden:
            if wire not in self.netlist:
                self._add_gate(wire, "buf", [self.wires["x"]])
        flags = add_x_flags(self.netlist, self.gates, self.wires["x"], {wire for _, wire in self.outputs})
        self.netlist.dont_cares = {name: flags[wire] for name, wire in self.outputs if wire in flags}

    def _rank(self, item: tuple[str, dict[str, Any]]) -> tuple[int, int, bool, bool]:
        """A net is called by a name that the user gave, as near the top as there is one."""
        name, net = item
        depth = len(net["attributes"].get("hdlname", "").split())
        return net["hide_name"], depth, "nporacle_register" not in net["attributes"], name not in self.module["ports"]

    def _port(self, name: str, net: dict[str, Any], direction: Any = "input") -> Port:
        low, width = net.get("offset", 0), len(net["bits"])
        indices = range(low, low + width)[:: 1 if net.get("upto") else -1]
        is_bus = width != 1 or low or "single_bit_vector" in net["attributes"]
        return Port(name.removeprefix("\\"), direction, indices if is_bus else None, bool(net.get("signed")))

    def _add_port(self, name: str, direction: str, entry: dict[str, Any], is_declared: bool) -> None:
        netlist, nets = self.netlist, self.module["netnames"]
        if direction == "inout":
            raise InputError(netlist.path, f"the port {quote(name)} is an inout, which no Boolean function has")
        net = nets.get(name) or nets[f"\\{name}"]
        port = self._port(netlist.originals.get((direction, name), name), net, direction)
        netlist.ports += [port] * is_declared
        for bit_name, bit in zip(self._port(name, net).bits, entry["bits"], strict=True):
            if direction == "input":
                netlist.add_input(bit_name, None, self._wire(bit))
            else:
                netlist.add_output(bit_name, None, self._wire(bit))
                self.outputs.append((bit_name, self._wire(bit)))

    def _add_cell(self, cell: dict[str, Any]) -> Register | None:
        kind, pins = cell["type"], {pin: self._wire(bits[0]) for pin, bits in cell["connections"].items() if bits}
        if kind in _GATES:
            gate, inputs = _GATES[kind]
            self._add_gate(pins["Y"], gate, [pins[pin] for pin in inputs])
        elif register := _REGISTER.fullmatch(kind):
            family, clock, first, second = register.groups()
            reset = set_ = None
            if second in ("N", "P"):
                reset, set_ = Trigger(pins["R"], second == "N"), Trigger(pins["S"], first == "N")
            elif second is not None:
                reset, set_ = (Trigger(pins["R"], first == "N"), None)[:: 1 if second == "0" else -1]
            trigger = Trigger(pins["C" if family == "DFF" else "E"], clock == "N") if family else None
            initial = self.initial.get(cell["connections"]["Q"][0])
            return Register(pins["Q"], pins["D"], initial, trigger, family == "DLATCH", reset, set_)
        elif set(cell.get("port_directions", {"": "unknown"}).values()) - {"input"}:
            remedy = "is not supported" if kind.startswith("$") else "is a black box; define it with --library FILE"
            raise InputError(self.netlist.path, f"the cell {quote(kind)} {remedy}")
        return None

    def _add_gate(self, wire: Wire, kind: str, fanins: list[Wire]) -> None:
        self.gates[wire] = GATES[kind], fanins
        self.netlist.add_gate(wire, GATES[kind], fanins, None)

    def _wire(self, bit: _Bit) -> Wire:
        return self.wires.setdefault(bit, f"net {bit}")
