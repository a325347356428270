"""Gate-level Verilog: one module of gate primitives and continuous assignments. Anything more is left to Yosys."""

import re
from itertools import chain

from nporacle.circuits.interface import Direction, Port
from nporacle.errors import InputError
from nporacle.formats.expressions import Tokens, parse_expression
from nporacle.formats.gates import GATES
from nporacle.formats.netlist import NeedsYosys, Netlist, Wire
from nporacle.formats.source import MAX_PORTS, parse_count, quote
from nporacle.formats.verilog_writer import IDENTIFIER

__all__ = ["parse_verilog"]

_NUMBER = re.compile(r"(?:([0-9]+)?'([bodh]))?([0-9a-f][0-9a-f_]*)", re.IGNORECASE)
_UNDEFINED = re.compile(r"([1-9][0-9]*)'[bodh]x+", re.IGNORECASE)
_TOKEN = re.compile(
    # Comments, attributes and directives without effect are skipped. One left open runs to the end of the file.
    r"//[^\n]*|/\*.*?(?:\*/|\Z)|\(\*(?!\)).*?(?:\*\)|\Z)|`(?:timescale|default_nettype)[^\n]*"
    r"|(\\\S+|[\w$'`]+|~\^|\^~|&&|\|\||[=!]=|\S)",
    re.DOTALL,
)
_PRECEDENCE = {"||": 1, "&&": 2, "|": 3, "^": 4, "~^": 4, "^~": 4, "&": 5, "==": 6, "!=": 6}
_BITWISE = {"~": "not", "&": "and", "|": "or", "^": "xor", "~^": "xnor", "^~": "xnor"}
_LOGICAL = {"!": "not", "&&": "and", "||": "or", "==": "xnor", "!=": "xor"}
_PRIMITIVES = ("and", "nand", "or", "nor", "xor", "xnor", "not", "buf")
_DECLARATIONS = ("input", "output", "wire")
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
# A few bytes can name a whole bus, so the file's size does not limit the work.
_MAX_BUS_BITS = 5_000_000

_Vector = list[Wire]
"""The most significant bit first."""


def parse_verilog(text: str, netlist: Netlist) -> None:
    """Add the file's module to `netlist`. Raises `NeedsYosys` for whatever is not gate-level."""
    _Module(_Tokens(text, _TOKEN, netlist.path), netlist).parse()


class _Tokens(Tokens):
    def error(self, cause: str) -> InputError:
        return NeedsYosys(self.path, cause, self.line)


class _Module:
    """Bit 3 of bus `a` is the wire `a [3]`: with the space, no escaped name can be taken for it."""

    def __init__(self, tokens: Tokens, netlist: Netlist) -> None:
        self.tokens, self.netlist = tokens, netlist
        self.ports: dict[str, int] = {}
        self.directions: dict[str, tuple[str, int]] = {}
        self.buses: dict[str, range] = {}
        self.bus_bits = 0

    def parse(self) -> None:
        tokens = self.tokens
        tokens.expect("module")
        self.netlist.name = self._name()
        if tokens.accept("(") and not tokens.accept(")"):
            self._declarations(in_header=True)
            tokens.expect(")")
        tokens.expect(";")
        while not tokens.accept("endmodule"):
            self._statement()
        if tokens.next:
            raise tokens.unexpected("one flat module and nothing after it")
        self._add_ports()

    def _statement(self) -> None:
        tokens = self.tokens
        if tokens.next in _DECLARATIONS:
            self._declarations(in_header=False)
        elif tokens.next == "assign" or tokens.next in _PRIMITIVES:
            kind = tokens.take()
            if tokens.accept("#"):
                self._skip_delay()
            while True:
                if kind == "assign":
                    self._assign(self._operand())
                else:
                    self._primitive(kind)
                if not tokens.accept(","):
                    break
        elif not tokens.next:
            raise InputError(tokens.path, "the file is truncated: it ends before endmodule", tokens.line)
        elif tokens.next != ";":
            raise tokens.error(f"{quote(tokens.next)} is not a wire, an assign or a gate primitive")
        tokens.expect(";")

    def _skip_delay(self) -> None:
        if self.tokens.take() == "(":
            while self.tokens.take() not in (")", ""):
                pass
        elif self.tokens.accept("."):
            self.tokens.take()

    def _declarations(self, in_header: bool) -> None:
        tokens, kind, bus = self.tokens, "wire", None
        while True:
            if tokens.next in _DECLARATIONS:
                kind = tokens.take()
                tokens.accept("wire")
                bus = self._range() if tokens.next == "[" else None
            line, name = tokens.line, self._name()
            if bus is not None and self.buses.setdefault(name, bus) != bus:
                raise tokens.error(f"{quote(name)} is declared with two different ranges")
            if in_header:
                self.ports[name] = line
            if kind != "wire":
                if name not in self.ports or name in self.directions:
                    problem = "is declared twice" if name in self.ports else "is not in the module's list of ports"
                    raise tokens.error(f"the {kind} {quote(name)} {problem}")
                self.directions[name] = kind, line
            if tokens.next == "=":
                self._assign(self._bits(name))
            if not tokens.accept(","):
                return

    def _add_ports(self) -> None:
        for name, header_line in self.ports.items():
            if name not in self.directions:
                cause = f"the port {quote(name)} is declared as neither input nor output"
                raise InputError(self.netlist.path, cause, header_line)
            kind, line = self.directions[name]
            direction: Direction = "input" if kind == "input" else "output"
            self.netlist.ports.append(
                Port(self.netlist.originals.get((kind, name), name), direction, self.buses.get(name))
            )
            for wire in reversed(self._bits(name)):
                add_port = self.netlist.add_input if kind == "input" else self.netlist.add_output
                add_port(str(wire).replace(" ", ""), line, wire)

    def _primitive(self, kind: str) -> None:
        tokens, line = self.tokens, self.tokens.line
        if tokens.next != "(":
            self._name()
        tokens.expect("(")
        terminals = [self._expression()]
        while tokens.accept(","):
            terminals.append(self._expression())
        if len(terminals) < 2 or any(len(terminal) != 1 for terminal in terminals):
            raise tokens.error(f"the {kind} gate needs an output and an input, and each terminal must be one bit")
        tokens.expect(")")
        wires = list(chain.from_iterable(terminals))
        outputs = len(wires) - 1 if kind in ("not", "buf") else 1
        for wire in wires[:outputs]:
            self._drive(wire, kind, wires[outputs:], line)

    def _assign(self, targets: _Vector) -> None:
        tokens, line = self.tokens, self.tokens.line
        tokens.expect("=")
        values = self._expression(len(targets))
        if tokens.next not in (",", ";"):
            raise tokens.unexpected("';' or a supported operator")
        if len(values) != len(targets):
            raise tokens.error(f"{len(values)} bits are assigned to {len(targets)}; the widths must agree")
        for target, value in zip(targets, values, strict=True):
            self._drive(target, "buf", [value], line)

    def _drive(self, wire: Wire, kind: str, fanins: list[Wire], line: int) -> None:
        if not isinstance(wire, str):
            raise self.tokens.error("only a wire can be driven, not a constant or an expression")
        self.netlist.add_gate(wire, GATES[kind], fanins, line)

    def _expression(self, width: int = 1) -> _Vector:
        # An unsized number has 32 bits. Cutting it to `width` is sound only under operators that act bit by bit.
        used: set[str] = set()

        def operand() -> _Vector:
            if self.tokens.next[:1] == "'" or self.tokens.next.replace("_", "").isdigit():
                used.add("unsized")
            return self._operand(width)

        def apply(operator: str, operands: list[_Vector]) -> _Vector:
            used.add(operator)
            return self._apply(operator, operands)

        vector = parse_expression(self.tokens, _PRECEDENCE, operand, apply)
        if "unsized" in used and used & {"~", "~^", "^~"} and used & {":", *_LOGICAL}:
            raise self.tokens.error("give each number in this expression a width, as in 1'b1")
        return vector

    def _apply(self, operator: str, operands: list[_Vector]) -> _Vector:
        if operator == ":":
            if len(operands[0]) != 1:
                raise self.tokens.error("the condition of ?: must be one bit")
            kind, operands = "mux", [operands[0] * len(operands[1]), *operands[1:]]
        elif operator in _LOGICAL and any(len(operand) != 1 for operand in operands):
            raise self.tokens.error(f"{operator} is supported on single bits only")
        else:
            kind = _BITWISE.get(operator) or _LOGICAL[operator]
        if len(set(map(len, operands))) != 1:
            raise self.tokens.error(f"the operands of {operator} differ in width")
        self._spend(len(operands[0]))
        return [self._subexpression(kind, list(bits)) for bits in zip(*operands, strict=True)]

    def _subexpression(self, kind: str, fanins: list[Wire]) -> Wire:
        return self.netlist.add_subexpression(GATES[kind], fanins, self.tokens.line)

    def _operand(self, width: int = 1) -> _Vector:
        if not self.tokens.accept("{"):
            return self._primary(width)
        bits = self._primary(32)
        while self.tokens.accept(","):
            bits += self._primary(32)
        if not self.tokens.accept("}"):
            raise self.tokens.unexpected("',' or '}' (a concatenation may hold only wires and numbers)")
        return bits

    def _primary(self, unsized_width: int) -> _Vector:
        tokens = self.tokens
        if tokens.next[:1].isdigit() or tokens.next[:1] == "'":
            return self._number(unsized_width)
        name = self._name()
        if tokens.next != "[":
            return self._bits(name)
        selected, bus = self._range(), self.buses.get(name, range(0))
        if selected[0] not in bus or selected[-1] not in bus or bus.index(selected[0]) > bus.index(selected[-1]):
            raise tokens.error(f"{quote(name)} is not declared as a bus with these bits in this order")
        return self._bits(name, selected)

    def _number(self, unsized_width: int) -> _Vector:
        tokens = self.tokens
        if undefined := _UNDEFINED.fullmatch(tokens.next):
            width = parse_count(undefined[1], "bits", MAX_PORTS, tokens.path, tokens.line)
            self._spend(width)
            line = tokens.line
            return [self.netlist.add_undefined(tokens.take(), line)] * width
        number = _NUMBER.fullmatch(tokens.next)
        size, base, digits = number.groups() if number else ("", "", "")
        try:
            value = int(digits.replace("_", ""), _BASES[(base or "d").lower()])
        except ValueError:
            raise tokens.unexpected("a number without x or z bits, such as 1'b0") from None
        width = parse_count(size, "bits", MAX_PORTS, tokens.path, tokens.line) if size else unsized_width
        if value >> width or not width:
            raise tokens.error(f"{quote(tokens.next)} does not fit in {width} bits")
        tokens.take()
        self._spend(width)
        return [self._subexpression("vdd" if bit == "1" else "gnd", []) for bit in f"{value:0{width}b}"]

    def _range(self) -> range:
        self.tokens.expect("[")
        first = self._index()
        last = self._index() if self.tokens.accept(":") else first
        self.tokens.expect("]")
        return range(first, last + 1) if first <= last else range(first, last - 1, -1)

    def _index(self) -> int:
        if not self.tokens.next.isdigit():
            raise self.tokens.unexpected("a number")
        return parse_count(self.tokens.take(), "bits", MAX_PORTS, self.tokens.path, self.tokens.line)

    def _bits(self, name: str, selected: range | None = None) -> _Vector:
        indices = selected or self.buses.get(name)
        if indices is None:
            return [name]
        self._spend(len(indices))
        return [f"{name} [{index}]" for index in indices]

    def _spend(self, width: int) -> None:
        self.bus_bits += width - 1
        if self.bus_bits > _MAX_BUS_BITS:
            cause = f"the buses expand to more than the limit of {_MAX_BUS_BITS:,} bits"
            raise InputError(self.tokens.path, cause, self.tokens.line)

    def _name(self) -> str:
        token = self.tokens.next
        if token.startswith("\\") and token != "\\":
            return self.tokens.take()[1:]
        if token in ("reg", "inout", "signed"):
            raise self.tokens.error(f"{token!r} is more than a plain input, output or wire")
        if not IDENTIFIER.fullmatch(token) or token in _DECLARATIONS:
            raise self.tokens.unexpected("a name")
        return self.tokens.take()
