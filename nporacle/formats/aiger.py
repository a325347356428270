"""AIGER, in ASCII (`aag`) and in binary (`aig`)."""

import io
import re
from functools import partial
from pathlib import Path

from nporacle.circuits import FALSE, Circuit, Node, Signal
from nporacle.errors import InputError
from nporacle.formats.gates import GATES
from nporacle.formats.names import Namespace, Spelling, numbered, restore_names
from nporacle.formats.netlist import Netlist, Wire
from nporacle.formats.source import MAX_PORTS, MAX_VARIABLES, decode, parse_count, quote, read_bytes

__all__ = ["read_aiger", "write_aiger"]

_HEADER = ("variables", "inputs", "latches", "outputs", "gates", "bad states", "constraints", "justice", "fairness")
_SYMBOL = re.compile(r"([ilob])([0-9]{1,9})\s+(.+)")


def read_aiger(path: Path) -> Circuit:
    """The header, not the suffix, says which of the two forms the file has."""
    content = read_bytes(path)
    if not content.startswith(b"aig"):
        content = decode(content).encode()
    return _Reader(path, content).read()


class _Reader:
    """Signals are named by their even literals until the symbol table is read."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self.stream, self.line = path, io.BytesIO(content), 0
        self.netlist = Netlist(path)
        magic, *words = self._words("the header")
        if magic not in ("aag", "aig") or not 5 <= len(words) <= len(_HEADER):
            raise self._error("expected the header `aag M I L O A` or `aig M I L O A`")
        self.binary = magic == "aig"
        counts = [
            parse_count(word, what, MAX_VARIABLES if what in ("variables", "gates") else MAX_PORTS, path, self.line)
            for word, what in zip(words, _HEADER, strict=False)
        ]
        self.variables, self.inputs, self.latches, self.outputs, self.gates, self.bad_states = [*counts, 0][:6]
        if any(counts[6:]):
            raise self._error("invariant constraints, justice and fairness properties are not supported")
        if self.variables < self.inputs + self.latches + self.gates:
            raise self._error("the header has fewer variables than inputs, latches and gates")

    def read(self) -> Circuit:
        netlist = self.netlist
        netlist.add_gate("0", GATES["gnd"], [], self.line)
        for index in range(self.inputs):
            literal = 2 * index + 2 if self.binary else self._literals("an input", 1)[0]
            netlist.add_input(self._defined(literal), self.line)
        for index in range(self.inputs, self.inputs + self.latches):
            implicit = [2 * index + 2] if self.binary else []
            literal, next_state, *_ = implicit + self._literals("a latch", 2 - len(implicit), optional=1)
            netlist.add_latch(self._defined(literal), self._wire(next_state), self.line)
        for _ in range(self.outputs + self.bad_states):
            netlist.add_output("", wire=self._wire(self._literals("an output", 1)[0]), line=self.line)
        for index in range(self.inputs + self.latches, self.inputs + self.latches + self.gates):
            literal, left, right = self._packed_gate(2 * index + 2) if self.binary else self._literals("a gate", 3)
            fanins = [str(left & ~1), str(right & ~1)]
            netlist.add_gate(self._defined(literal), _ANDS[left & 1][right & 1], fanins, self.line)
        circuit = netlist.resolve()
        self._name_ports(circuit)
        return circuit

    def _name_ports(self, circuit: Circuit) -> None:
        counts = {"i": self.inputs, "l": self.latches, "o": self.outputs, "b": self.bad_states}
        prefixes = {"i": "pi", "l": "lo", "o": "po", "b": "bad"}
        symbols: dict[tuple[str, int], str] = {}
        rest = decode(self.stream.read())
        for raw in rest.split("\n"):
            self.line += 1
            entry = raw.strip()
            symbol = _SYMBOL.fullmatch(entry)
            if symbol and int(symbol[2]) < counts[symbol[1]]:
                symbols[symbol[1], int(symbol[2])] = symbol[3]
            elif entry.startswith("c"):
                break
            elif entry:
                raise self._error(f"expected the name of a port that the header declares, not {quote(entry)}")
        namespace = Namespace(symbols.values())
        names = {
            kind: [
                symbols.get((kind, index)) or namespace.fresh(default)
                for index, default in enumerate(numbered(prefixes[kind], count))
            ]
            for kind, count in counts.items()
        }
        circuit.input_names = names["i"] + names["l"]
        circuit.output_names = names["o"] + names["b"] + [namespace.fresh(f"{name}_next") for name in names["l"]]
        restore_names(circuit, rest)

    def _words(self, what: str) -> list[str]:
        while raw := self.stream.readline():
            self.line += 1
            if words := raw.decode("ascii", "replace").split():
                return words
        raise self._error(f"the file is truncated: it ends before {what}")

    def _literals(self, what: str, count: int, optional: int = 0) -> list[int]:
        words = self._words(what)
        if not count <= len(words) <= count + optional or not all(word.isdigit() and len(word) < 20 for word in words):
            raise self._error(f"expected {what}, not {quote(' '.join(words))}")
        literals = list(map(int, words))
        if max(literals) >> 1 > self.variables:
            raise self._error(f"literal {max(literals)} is past the {self.variables} variables of the header")
        return literals

    def _packed_gate(self, literal: int) -> list[int]:
        """Each fan-in is stored as its distance from the literal before, seven bits to a byte."""
        literals = [literal]
        for _ in range(2):
            distance = 0
            for shift in range(0, 42, 7):
                if not (byte := self.stream.read(1)):
                    raise InputError(self.path, f"the file is truncated: it ends inside gate {literal}")
                distance |= (byte[0] & 127) << shift
                if byte[0] < 128:
                    break
            literals.append(literals[-1] - distance)
        if literals[1] == literal or literals[2] < 0:
            raise InputError(self.path, f"the file is damaged: gate {literal} has an impossible fan-in")
        return literals

    def _defined(self, literal: int) -> str:
        if literal & 1 or literal == 0:
            raise self._error(f"literal {literal} is negated or constant, so it cannot be defined")
        return str(literal)

    def _wire(self, literal: int) -> Wire:
        if literal & 1:
            return self.netlist.add_subexpression(GATES["not"], [str(literal ^ 1)], self.line)
        return str(literal)

    def _error(self, cause: str) -> InputError:
        return InputError(self.path, cause, self.line or None)


def _and(negate_left: int, negate_right: int, circuit: Circuit, fanins: list[Signal]) -> Signal:
    return circuit.and_(fanins[0] ^ negate_left, fanins[1] ^ negate_right)


_ANDS = [[partial(_and, left, right) for right in (0, 1)] for left in (0, 1)]


def write_aiger(circuit: Circuit, binary: bool) -> bytes:
    spelling = Spelling(circuit, r"(?!\s)[^\x00-\x1f\ud800-\udfff]+(?<!\s)")
    graph = _without_xor(circuit, spelling.gates)
    inputs, variables = len(graph.inputs), len(graph.kinds) - 1
    lines = [f"{'aig' if binary else 'aag'} {variables} {inputs} 0 {len(graph.outputs)} {variables - inputs}"]
    lines += map(str, graph.outputs if binary else graph.inputs + graph.outputs)
    content = bytearray("\n".join([*lines, ""]).encode())
    for node in range(inputs + 1, variables + 1):
        larger, smaller = graph.right[node], graph.left[node]
        if binary:
            for distance in (2 * node - larger, larger - smaller):
                while distance > 127:
                    content.append(distance & 127 | 128)
                    distance >>= 7
                content.append(distance)
        else:
            content += b"%d %d %d\n" % (2 * node, larger, smaller)
    lines = [f"i{index} {name}" for index, name in enumerate(spelling.inputs)]
    lines += [f"o{index} {name}" for index, name in enumerate(spelling.outputs)]
    if spelling.notes:
        lines += ["c", *(f"# {note}" for note in spelling.notes)]
    return bytes(content) + "\n".join([*lines, ""]).encode()


def _without_xor(circuit: Circuit, gates: list[int]) -> Circuit:
    """A copy of ANDs alone with the inputs first, so that its signals are AIGER's literals."""
    graph = Circuit(len(circuit.inputs))
    copies = {0: FALSE} | {signal >> 1: copy for signal, copy in zip(circuit.inputs, graph.inputs, strict=True)}

    def copy(signal: Signal) -> Signal:
        return copies[signal >> 1] ^ (signal & 1)

    for node in gates:
        a, b = copy(circuit.left[node]), copy(circuit.right[node])
        is_xor = circuit.kinds[node] is Node.XOR
        copies[node] = graph.and_(graph.or_(a, b), graph.and_(a, b) ^ 1) if is_xor else graph.and_(a, b)
    graph.add_outputs(map(copy, circuit.outputs))
    return graph
