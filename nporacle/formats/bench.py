"""The ISCAS BENCH format, with ABC's lookup tables and constants, and the unknown gates of a sketch."""

import re
from functools import partial
from itertools import product

from nporacle.circuits import FALSE, TRUE, Circuit, Signal
from nporacle.errors import InputError
from nporacle.formats.gates import FIXED_FANIN, GATES, list_gates
from nporacle.formats.latches import lay_out
from nporacle.formats.names import Spelling
from nporacle.formats.netlist import Function, Netlist, Register
from nporacle.formats.source import quote

__all__ = ["MAX_TABLE_INPUTS", "parse_bench", "write_bench"]

MAX_TABLE_INPUTS = 16

_NAME = r"[^\s(),=#]+"
_PORT = re.compile(rf"(INPUT|OUTPUT)\s*\(\s*({_NAME})\s*\)", re.IGNORECASE)
_GATE = re.compile(rf"({_NAME})\s*=([^()=]+)(?:\(\s*+({_NAME}(?:\s*,\s*{_NAME})*+)?\s*\))?")
_KNOWN_TABLE = re.compile(r"lut\s*0x([0-9a-f]+)")
_SYNONYMS = {"buff": "buf", "inv": "not", "nxor": "xnor", "iff": "buf", "always_true": "vdd", "always_false": "gnd"}
# Cirbo's gates of two inputs, by their values on 00, 01, 10 and 11.
_BINARY = {
    **{"gt": "0010", "lt": "0100", "geq": "1011", "leq": "1101"},
    **{"liff": "0011", "riff": "0101", "lnot": "1100", "rnot": "1010"},
}
_FLIP_FLOPS = {"dff": None, "dff0": False, "dff1": True, "dffrse": None}
"""With their initial values, as ABC reads them."""


def parse_bench(text: str, netlist: Netlist) -> None:
    """Add the file's ports, gates and flip-flops to `netlist`."""
    for line, raw in enumerate(text.split("\n"), 1):
        statement = raw.partition("#")[0].strip()
        if gate := _GATE.fullmatch(statement):
            fanins = (gate[3] or "").replace(",", " ").split()
            _add_gate(netlist, gate[1], gate[2].strip().lower(), fanins, line)
        elif port := _PORT.fullmatch(statement):
            (netlist.add_input if port[1].lower() == "input" else netlist.add_output)(port[2], line)
        elif statement:
            cause = f"expected INPUT(a), OUTPUT(y) or y = GATE(a, b), not {quote(statement)}"
            raise InputError(netlist.path, cause, line)
    for constant in ("gnd", "vdd"):
        if constant not in netlist:
            netlist.add_gate(constant, GATES[constant], [], None)


def write_bench(circuit: Circuit) -> bytes:
    """In gates of two inputs, with the latches back in place."""
    # ABC reads only ASCII here, and takes any line that starts with INPUT or OUTPUT for a port.
    spelling = Spelling(circuit, r"(?!.*[(),=#])[!-~]+", keywords=("INPUT", "OUTPUT"))
    lines = [f"# {note}" for note in spelling.notes]
    layout = lay_out(circuit)
    lines += [f"INPUT({spelling.inputs[position]})" for position in layout.inputs]
    lines += [f"OUTPUT({spelling.outputs[position]})" for position in layout.outputs]
    for latch, state, next_state in layout.latches:
        initial = "" if latch.initial is None else int(latch.initial)
        lines.append(f"{spelling.inputs[state]} = DFF{initial}({spelling.outputs[next_state]})")
    outputs = list(zip(spelling.outputs, circuit.outputs, strict=True))
    for name, kind, fanins in list_gates(circuit, spelling.inputs, outputs, spelling.fresh):
        gate = f"{'BUFF' if kind == 'buf' else kind.upper()}({', '.join(fanins)})" if fanins else kind
        lines.append(f"{name} = {gate}")
    return "\n".join([*lines, ""]).encode()


def _add_gate(netlist: Netlist, name: str, kind: str, fanins: list[str], line: int) -> None:
    if kind in _FLIP_FLOPS:
        if kind == "dffrse" and fanins[1:] != ["gnd"] * 4:
            raise InputError(netlist.path, "DFFRSE is read only as ABC writes it: DFFRSE(d, gnd, gnd, gnd, gnd)", line)
        if kind != "dffrse" and len(fanins) != 1:
            raise InputError(netlist.path, f"{kind.upper()} takes 1 input, not {len(fanins)}", line)
        netlist.add_latch(name, Register(name, fanins[0], _FLIP_FLOPS[kind]), line)
    elif kind in ("?", "lut") or _KNOWN_TABLE.fullmatch(kind):
        _add_table(netlist, name, kind, fanins, line)
    elif "|" in kind:
        options = list(dict.fromkeys(option.strip() for option in kind.split("|")))
        functions = [_function(netlist, option, len(fanins), line) for option in options]
        selectors = [netlist.add_unknown(name, option.upper(), line) for option in options[:-1]]
        netlist.add_gate(name, partial(_choose, functions), selectors + fanins, line)
    else:
        netlist.add_gate(name, _function(netlist, kind, len(fanins), line), fanins, line)


def _function(netlist: Netlist, spelt: str, fanins: int, line: int) -> Function:
    kind = _SYNONYMS.get(spelt, spelt)
    if kind not in GATES and kind not in _BINARY:
        known = ", ".join([*GATES, *_BINARY, "dff", "lut"]).upper()
        raise InputError(netlist.path, f"unknown gate type {quote(spelt.upper())} (known: {known})", line)
    wanted = 2 if kind in _BINARY else FIXED_FANIN.get(kind, fanins or "1 or more")
    if fanins != wanted and not spelt.startswith("always_"):
        raise InputError(netlist.path, f"{spelt.upper()} takes {wanted} input{'s' * (wanted != 1)}, not {fanins}", line)
    if kind in _BINARY:
        entries = [TRUE if bit == "1" else FALSE for bit in _BINARY[kind]]
        return lambda circuit, signals: _look_up(circuit, signals[::-1], entries)
    return netlist.multiplexer if kind == "mux" else GATES[kind]


def _add_table(netlist: Netlist, name: str, kind: str, fanins: list[str], line: int) -> None:
    width = len(fanins)
    if width > MAX_TABLE_INPUTS:
        raise InputError(netlist.path, f"a table of {width} inputs is past the limit of {MAX_TABLE_INPUTS}", line)
    if known := _KNOWN_TABLE.fullmatch(kind):
        table = int(known[1], 16)
        if table >> (1 << width):
            raise InputError(netlist.path, f"the table has more than the {1 << width} bits of {width} inputs", line)
        entries = [TRUE if bit == "1" else FALSE for bit in reversed(f"{table:0{1 << width}b}")]
        netlist.add_gate(name, lambda circuit, signals: _look_up(circuit, signals, entries), fanins, line)
    else:
        bits = [netlist.add_unknown(name, "".join(row), line) for row in product("01", repeat=width)]
        wires = fanins[::-1] + bits
        netlist.add_gate(
            name, lambda circuit, signals: _look_up(circuit, signals[:width], signals[width:]), wires, line
        )


def _look_up(circuit: Circuit, address: list[Signal], entries: list[Signal]) -> Signal:
    """The entry at `address`, whose least significant bit comes first."""
    for bit in address:
        entries = [circuit.mux(bit, high, low) for low, high in zip(entries[::2], entries[1::2], strict=True)]
    return entries[0]


def _choose(functions: list[Function], circuit: Circuit, signals: list[Signal]) -> Signal:
    """The first function whose selector is true. The last has no selector."""
    selectors, fanins = signals[: len(functions) - 1], signals[len(functions) - 1 :]
    result = functions[-1](circuit, fanins)
    for selector, function in reversed(list(zip(selectors, functions, strict=False))):
        result = circuit.mux(selector, function(circuit, fanins), result)
    return result
