"""Formulas such as `a & ~b | c`, alone or one to a line in a file."""

import re
from pathlib import Path

from nporacle.circuits import Circuit
from nporacle.errors import InputError, UsageError
from nporacle.formats.expressions import Tokens, parse_expression
from nporacle.formats.gates import GATES
from nporacle.formats.names import Namespace, natural_order
from nporacle.formats.netlist import Function, Netlist, Wire
from nporacle.formats.source import quote

__all__ = ["parse_formula", "parse_formulas"]

_NAME = re.compile(r"[^\W\d]\w*(?:\[\d+\])*")
_TOKEN = re.compile(rf"({_NAME.pattern}|\w+|<->|->|&&|\|\||\S)")
_DEFINITION = re.compile(rf"\s*({_NAME.pattern})\s*=(.*)")
_WORD = re.compile(r"\b(?a:and|or|xor|not|true|false)\b", re.IGNORECASE)
_SYMBOLS = {"and": "&", "or": "|", "xor": "^", "not": "~", "true": "1", "false": "0"}
_PRECEDENCE = {"<->": 1, "->": 2, "|": 3, "||": 3, "^": 4, "&": 5, "&&": 5}
_FUNCTIONS: dict[str, Function] = {
    "0": GATES["gnd"],
    "1": GATES["vdd"],
    "^": GATES["xor"],
    ":": GATES["mux"],
    "<->": GATES["xnor"],
    "->": lambda circuit, fanins: circuit.or_(fanins[0] ^ 1, fanins[1]),
    **dict.fromkeys(("~", "!"), GATES["not"]),
    **dict.fromkeys(("&", "&&"), GATES["and"]),
    **dict.fromkeys(("|", "||"), GATES["or"]),
}


def parse_formula(text: str) -> Circuit:
    """The circuit of a formula. Its inputs are the variables in natural order, and its output is `f`.

    >>> circuit = parse_formula("x10 & ~x2 | a")
    >>> circuit.input_names, circuit.simulate([[0, 0, 1], [0, 1, 1]]).tolist()
    (['a', 'x2', 'x10'], [[True], [False]])
    """
    if not isinstance(text, str):
        raise UsageError(f"a formula is text, not {type(text).__name__}")
    netlist = Netlist(Path("formula"))
    try:
        if "#" in text:
            raise InputError(netlist.path, "'#' is not an operator")
        parse_formulas(" ".join(text.split()), netlist)
        return netlist.resolve()
    except InputError as error:
        raise UsageError(f"in the formula {quote(text)}: {error.cause}") from None


def parse_formulas(text: str, netlist: Netlist) -> None:
    """Each line is an output: `name = formula`, or a bare formula. A formula may use other outputs."""
    variables: dict[str, int] = {}
    outputs: list[tuple[str | None, Wire, int]] = []
    for line, raw in enumerate(text.split("\n"), 1):
        content = raw.partition("#")[0].strip().removesuffix(";")
        if content:
            definition = _DEFINITION.fullmatch(content)
            wire = _parse_line(definition[2] if definition else content, netlist, line, variables)
            outputs.append((definition[1] if definition else None, wire, line))
    if not outputs:
        raise InputError(netlist.path, "there is no formula")
    namespace = Namespace([*variables, *(name for name, _, _ in outputs if name)])
    for name, wire, line in outputs:
        name = name or namespace.fresh("f")
        netlist.add_gate(name, GATES["buf"], [wire], line)
        netlist.add_output(name, line)
    for name in sorted(variables, key=natural_order):
        if name not in netlist:
            netlist.add_input(name, variables[name])


def _parse_line(text: str, netlist: Netlist, line: int, variables: dict[str, int]) -> Wire:
    tokens = Tokens(_WORD.sub(lambda word: _SYMBOLS[word[0].casefold()], text), _TOKEN, netlist.path, line)

    def apply(operator: str, operands: list[Wire]) -> Wire:
        return netlist.add_subexpression(_FUNCTIONS[operator], operands, line)

    def operand() -> Wire:
        if tokens.next in ("0", "1"):
            return apply(tokens.take(), [])
        if not _NAME.fullmatch(tokens.next):
            raise tokens.unexpected("a variable, 0 or 1")
        variables.setdefault(tokens.next, line)
        return tokens.take()

    wire = parse_expression(tokens, _PRECEDENCE, operand, apply)
    if tokens.next:
        raise tokens.unexpected("one of the operators & | ^ -> <->")
    return wire
