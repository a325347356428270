"""The Berkeley Logic Interchange Format: one flat model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nporacle.circuits import FALSE, TRUE, Circuit, Node, Signal
from nporacle.errors import InputError
from nporacle.formats.gates import GATES, cube
from nporacle.formats.latches import lay_out
from nporacle.formats.names import Spelling, plain
from nporacle.formats.netlist import NeedsYosys, Netlist, Register, Trigger
from nporacle.formats.source import quote

__all__ = ["model_ports", "parse_blif", "write_blif"]

_WORD = r"(?!\$(true|false|undef)$)[^\s#\x00-\x1f\ud800-\udfff]+(?<!\\)"
"""A name that neither splits, starts a comment, continues its line nor is a constant to Yosys."""

# Timing data and Yosys's annotations, none of which changes the function.
_ANNOTATIONS = {
    *(".area", ".delay", ".wire_load_slope", ".wire", ".input_arrival", ".default_input_arrival", ".output_required"),
    *(".default_output_required", ".input_drive", ".default_input_drive", ".output_load", ".default_output_load"),
    *(".max_input_load", ".default_max_input_load", ".clock", ".cycle", ".clock_event", ".cname", ".attr", ".param"),
}
_YOSYS_CONSTANTS = {"$true": "vdd", "$false": "gnd", "$undef": "gnd"}
_LATCH_TYPES = {"re": (False, False), "fe": (False, True), "ah": (True, False), "al": (True, True)}
"""Whether each is transparent, and whether its clock is inverted."""
_INITIAL_VALUES = {"0": False, "1": True, "2": None, "3": None}


@dataclass
class _Cover:
    """A `.names` block: the OR of its rows, negated if they list the OFF-set."""

    name: str
    fanins: list[str]
    width: int
    value: str | None = None
    rows: list[str] = field(default_factory=list)
    unknown_rows: list[str] = field(default_factory=list)
    """Each has one more fan-in, after the first `width`: the row's output value."""

    def add_row(self, words: list[str], netlist: Netlist, line: int) -> None:
        pattern, value = "".join(words[:-1]), words[-1]
        if len(pattern) != self.width or pattern.strip("01-") or value not in ("0", "1", "?"):
            cause = f"expected {self.width} of 0, 1 and - and then an output bit, not {quote(' '.join(words))}"
            raise InputError(netlist.path, cause, line)
        if value == "?":
            self.fanins.append(netlist.add_unknown(self.name, pattern, line))
            self.unknown_rows.append(pattern)
        elif self.value in (None, value):
            self.value = value
            self.rows.append(pattern)
        else:
            raise InputError(netlist.path, f"the rows of {quote(self.name)} mix the output values 0 and 1", line)

    def build(self, circuit: Circuit, signals: list[Signal]) -> Signal:
        fanins, negated = signals[: self.width], self.value == "0"
        terms = [cube(circuit, row, fanins) for row in self.rows]
        for row, value in zip(self.unknown_rows, signals[self.width :], strict=True):
            terms.append(circuit.and_(cube(circuit, row, fanins), value ^ negated))
        return circuit.any_(terms) ^ negated


def parse_blif(text: str, netlist: Netlist) -> None:
    """Add the file's one model to `netlist`. Raises `NeedsYosys` for cells, or a second model."""
    cover = None
    outputs: set[str] = set()
    # After .exdc, a second network over the same inputs says where each output does not matter.
    is_exdc, shared = False, set[str]()

    def wire(name: str) -> str:
        return f"{name} in .exdc" if is_exdc and name not in shared else name

    for line, words in _one_model(text, netlist.path):
        keyword, arguments = words[0].lower(), words[1:]
        if not keyword.startswith("."):
            if cover is None:
                raise InputError(netlist.path, f"expected a keyword such as .names, not {quote(words[0])}", line)
            cover.add_row(words, netlist, line)
            continue
        cover = None
        if keyword == ".names" and arguments:
            *fanins, name = map(wire, arguments) if is_exdc else arguments
            cover = _Cover(name, fanins, len(fanins))
            netlist.add_gate(name, cover.build, fanins, line)
            if is_exdc and arguments[-1] in outputs:
                netlist.dont_cares[arguments[-1]] = name
        elif keyword in (".inputs", ".outputs") and is_exdc:
            for name in sorted(set(arguments) - (shared if keyword == ".inputs" else outputs)):
                raise InputError(netlist.path, f"{quote(name)} of .exdc is not among the model's {keyword[1:]}", line)
        elif keyword in (".inputs", ".outputs"):
            for name in arguments:
                (netlist.add_input if keyword == ".inputs" else netlist.add_output)(name, line)
            (shared if keyword == ".inputs" else outputs).update(arguments)
        elif keyword == ".latch" and 2 <= len(arguments) <= 5:
            _add_latch(netlist, arguments, line)
            shared.add(arguments[1])
        elif keyword == ".conn" and len(arguments) == 2:
            netlist.add_gate(wire(arguments[1]), GATES["buf"], [wire(arguments[0])], line)
        elif keyword == ".model":
            netlist.name = " ".join(arguments) or netlist.name
        elif keyword == ".exdc":
            is_exdc = True
        elif keyword in (".names", ".latch", ".conn"):
            raise InputError(netlist.path, f"{keyword} has the wrong number of signals", line)
        elif keyword in (".subckt", ".gate"):
            raise NeedsYosys(netlist.path, f"{quote(' '.join(words[:2]))} is an instance of a cell or model", line)
        elif keyword not in _ANNOTATIONS and keyword != ".end":
            raise InputError(netlist.path, f"{quote(keyword)} is not supported", line)
    if cover is not None and cover.fanins and not (cover.rows or cover.unknown_rows):
        raise InputError(netlist.path, f"the file is truncated: it ends before the rows of {quote(cover.name)}", line)
    for name, kind in _YOSYS_CONSTANTS.items():
        if name not in netlist:
            netlist.add_gate(name, GATES[kind], [], None)


def _add_latch(netlist: Netlist, arguments: list[str], line: int) -> None:
    next_state, state, *rest = arguments
    initial = rest.pop() if len(rest) % 2 else "3"
    kind, clock = rest or ("re", "NIL")
    if initial not in _INITIAL_VALUES or kind.lower() not in _LATCH_TYPES:
        raise InputError(netlist.path, "expected .latch INPUT OUTPUT [re|fe|ah|al CLOCK] [0|1|2|3]", line)
    transparent, inverted = _LATCH_TYPES[kind.lower()]
    trigger = None if clock == "NIL" and not (transparent or inverted) else Trigger(clock, inverted)
    netlist.outside_clocks.add(clock)
    netlist.add_latch(state, Register(state, next_state, _INITIAL_VALUES[initial], trigger, transparent), line)


def model_ports(text: str, path: Path) -> dict[str, tuple[list[str], list[str]]]:
    """The inputs and outputs of each model, in the file's order."""
    models: dict[str, tuple[list[str], list[str]]] = {}
    ports: tuple[list[str], list[str]] = ([], [])
    for _, (keyword, *names) in _statements(text, path):
        if keyword == ".model":
            ports = models.setdefault(" ".join(names), ([], []))
        elif keyword in (".inputs", ".outputs"):
            ports[keyword == ".outputs"].extend(names)
    return models


def _one_model(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    started = ended = False
    for line, words in _statements(text, path):
        keyword = words[0].lower()
        if keyword == ".model" and started:
            raise NeedsYosys(path, "there is a second .model", line)
        if ended:
            raise InputError(path, f"unexpected {quote(words[0])} after .end", line)
        started, ended = True, keyword == ".end"
        yield line, words


def _statements(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The words of each statement, with continued lines joined."""
    words: list[str] = []
    start = 0
    for line, raw in enumerate(text.split("\n"), 1):
        content = raw.partition("#")[0].rstrip()
        start = start if words else line
        words += content.removesuffix("\\").split()
        if not words or content.endswith("\\"):
            continue
        yield start, words
        words = []
    if words:
        raise InputError(path, "the file is truncated: it ends in a continued line", start)


def write_blif(circuit: Circuit) -> bytes:
    """A table for each gate. A partial function's don't cares go under `.exdc`."""
    spelling, layout = Spelling(circuit, _WORD, feedthrough=circuit.care is None), lay_out(circuit)
    latches = []
    for latch, state, next_state in layout.latches:
        words = [".latch", spelling.outputs[next_state], spelling.inputs[state]]
        if (clock := latch.clock) is not None:
            words += [kind for kind, sense in _LATCH_TYPES.items() if sense == (latch.transparent, clock.inverted)]
            if clock.source == "outside":
                words.append(clock.name)
            else:
                words.append((spelling.inputs if clock.source == "input" else spelling.outputs)[layout.sources[clock]])
        latches.append(" ".join([*words, "2" if latch.initial is None else f"{latch.initial:d}"]))
    lines = [f"# {note}" for note in spelling.notes]
    lines.append(f".model {plain(circuit.name)}")
    lines.append(" ".join([".inputs", *(spelling.inputs[position] for position in layout.inputs)]))
    lines.append(" ".join([".outputs", *(spelling.outputs[position] for position in layout.outputs)]))
    lines += latches + _tables(circuit, spelling, spelling.outputs, circuit.outputs)
    if circuit.care is not None:
        lines += [".exdc", " ".join([".inputs", *spelling.inputs]), " ".join([".outputs", *spelling.outputs])]
        lines += _tables(circuit, spelling, spelling.outputs, [signal ^ 1 for signal in circuit.care])
    return "\n".join([*lines, ".end", ""]).encode()


def _tables(circuit: Circuit, spelling: Spelling, names: Sequence[str], signals: Sequence[Signal]) -> list[str]:
    nodes = {signal >> 1: name for signal, name in zip(circuit.inputs, spelling.inputs, strict=True)}
    inputs, lines = set(spelling.inputs), []
    for node in circuit.gates_under(signals):
        nodes[node] = spelling.fresh(f"n{node}")
        left, right = circuit.left[node], circuit.right[node]
        rows = "01 1\n10 1" if circuit.kinds[node] is Node.XOR else f"{~left & 1}{~right & 1} 1"
        lines.append(f".names {nodes[left >> 1]} {nodes[right >> 1]} {nodes[node]}\n{rows}")
    for name, signal in zip(names, signals, strict=True):
        if name in inputs:
            continue
        if signal in (FALSE, TRUE):
            lines.append(f".names {name}" + "\n1" * (signal == TRUE))
        else:
            lines.append(f".names {nodes[signal >> 1]} {name}\n{~signal & 1} 1")
    return lines
