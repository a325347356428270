"""Infix expressions, as formulas and Verilog write them, parsed without recursion."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from nporacle.errors import InputError
from nporacle.formats.source import quote

__all__ = ["Tokens", "parse_expression"]

Value = TypeVar("Value")

_NEGATIONS = ("~", "!")
_RIGHT_ASSOCIATIVE = ("->",)


class Tokens:
    """A cursor over the matches of `pattern`'s first group. Other matches are skipped. The empty token is the end."""

    def __init__(self, text: str, pattern: re.Pattern[str], path: Path, line: int = 1) -> None:
        self.path, self.line = path, line
        self.next = ""
        self._text, self._matches, self._position = text, pattern.finditer(text), 0
        self.take()

    def take(self) -> str:
        taken, self.next = self.next, ""
        for match in self._matches:
            if match[1]:
                self.line += self._text.count("\n", self._position, match.start())
                self.next, self._position = match[1], match.start()
                break
        return taken

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(repr(token))

    def error(self, cause: str) -> InputError:
        return InputError(self.path, cause, self.line)

    def unexpected(self, wanted: str) -> InputError:
        return self.error(f"expected {wanted}, " + (f"not {quote(self.next)}" if self.next else "but the text ends"))


def parse_expression(
    tokens: Tokens,
    precedence: Mapping[str, int],
    operand: Callable[[], Value],
    apply: Callable[[str, list[Value]], Value],
) -> Value:
    """Read up to the first token that cannot continue the expression.

    `precedence` ranks the binary operators from 1 up. Negations bind tighter, and `c ? a : b`, which is applied
    as ":", looser.
    """
    values: list[Value] = []
    operators: list[str] = []

    def reduce(floor: int) -> None:
        while operators and operators[-1] not in ("(", "?"):
            operator = operators[-1]
            if operator not in _NEGATIONS and precedence.get(operator, 0) < floor:
                return
            count = 1 if operator in _NEGATIONS else 3 if operator == ":" else 2
            values[-count:] = [apply(operators.pop(), values[-count:])]

    while True:
        while tokens.next == "(" or tokens.next in _NEGATIONS:
            operators.append(tokens.take())
        values.append(operand())
        while tokens.next == ")":
            reduce(0)
            if operators[-1:] != ["("]:
                break
            operators.pop()
            tokens.take()
        if tokens.next in precedence:
            reduce(precedence[tokens.next] + (tokens.next in _RIGHT_ASSOCIATIVE))
        elif tokens.next == "?":
            reduce(1)
        else:
            reduce(0)
            if not operators:
                return values[0]
            closing = ")" if operators.pop() == "(" else ":"
            if (closing, tokens.next) != (":", ":"):
                raise tokens.unexpected(f"an operator or {closing!r}")
        operators.append(tokens.take())
