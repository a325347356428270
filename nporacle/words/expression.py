"""The expression tree. Every node stands for an integer, exactly: nothing wraps until a word keeps its low bits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal, TypeAlias

__all__ = [
    "COMPARISONS",
    "CONDITIONS",
    "Constant",
    "Expression",
    "Operand",
    "Operation",
    "Operator",
    "Reference",
    "apply",
    "bounds",
    "fold",
    "nodes",
    "signed_sum",
    "size",
    "width_of",
]

# fmt: off
Operator = Literal[
    "+", "-", "*", "&", "|", "^", "neg", "~", "<<", ">>",
    "<", "<=", "==", "!=", ">=", ">", "&&", "||", "!", "parity",
    "?", "case", "concat",
]
# fmt: on
"""`?` takes a condition and two arms; `case` an unsigned selector and an arm for each of its values; `parity` an
operand; `concat` conditions or single bits, least significant first. A shift's amount is an unsigned leaf, or a
constant less an operand that cannot exceed it."""

COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")
CONDITIONS = (*COMPARISONS, "&&", "||", "!", "parity")
"""The operators whose value is 0 or 1."""

# Longer sums are put in groups, which keeps trees shallow.
_LONGEST_SUM = 48


@dataclass(frozen=True)
class Constant:
    """An integer, of any size and sign."""

    value: int


@dataclass(frozen=True)
class Operand:
    """A number that inputs spell."""

    bits: tuple[int, ...]
    """Least significant first: twice the input's position, plus one if the number holds its negation."""
    signed: bool = False

    @classmethod
    def of(cls, inputs: Iterable[int]) -> "Operand":
        """The unsigned number of the inputs at these positions."""
        return cls(tuple(2 * int(position) for position in inputs))

    @property
    def width(self) -> int:
        return len(self.bits)

    @property
    def inputs(self) -> list[int]:
        return [bit >> 1 for bit in self.bits]


@dataclass(frozen=True)
class Reference:
    """Bits `low` and up of another output word, whose value is `expression`."""

    outputs: tuple[int, ...]
    """That word's outputs, coded as an operand's bits are."""
    expression: "Expression" = field(compare=False, repr=False)
    low: int
    width: int
    signed: bool = False


@dataclass(frozen=True)
class Operation:
    """An operator on its arguments; see `Operator`."""

    operator: Operator
    arguments: tuple["Expression", ...]


Expression: TypeAlias = Constant | Operand | Reference | Operation


def apply(operator: Operator, *arguments: Expression | int) -> Operation:
    """An operation, in which a plain integer stands for a constant."""
    return Operation(operator, tuple(Constant(each) if isinstance(each, int) else each for each in arguments))


def fold(operator: Operator, arguments: Iterable[Expression]) -> Expression:
    """One argument or more, joined from the left."""
    return reduce(lambda left, right: apply(operator, left, right), arguments)


def signed_sum(terms: Sequence[tuple[int, Expression]]) -> Expression:
    """The sum of multiples, written with as few signs and factors as it takes. Constants come last if they can."""
    constant = sum(factor * term.value for factor, term in terms if isinstance(term, Constant))
    parts = [
        (factor < 0, term if abs(factor) == 1 else _multiple(abs(factor), term))
        for factor, term in terms
        if factor and not isinstance(term, Constant)
    ]
    if len(parts) > _LONGEST_SUM:
        groups = (terms[start : start + _LONGEST_SUM] for start in range(0, len(terms), _LONGEST_SUM))
        return signed_sum([(1, signed_sum(group)) for group in groups])
    parts.sort(key=lambda part: part[0])
    if not parts:
        return Constant(constant)
    if constant:
        parts.insert(0 if parts[0][0] and constant > 0 else len(parts), (constant < 0, Constant(abs(constant))))
    total = apply("neg", parts[0][1]) if parts[0][0] else parts[0][1]
    for is_subtracted, part in parts[1:]:
        total = apply("-" if is_subtracted else "+", total, part)
    return total


def _multiple(factor: int, term: Expression) -> Expression:
    if isinstance(term, Operation) and term.operator == "*":
        return apply("*", _multiple(factor, term.arguments[0]), term.arguments[1])
    return apply("*", factor, term)


def nodes(expression: Expression) -> Iterator[Expression]:
    """The tree's nodes, each before its arguments. A reference is a leaf."""
    pending = [expression]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Operation):
            pending += reversed(node.arguments)


def size(expression: Expression) -> int:
    """The number of operators and leaves."""
    return sum(1 for _ in nodes(expression))


def width_of(low: int, high: int) -> int:
    """The bits that hold every number in this range, in two's complement if it has negative ones."""
    return high.bit_length() if low >= 0 else max((~low).bit_length(), max(high, 0).bit_length()) + 1


def bounds(expression: Expression) -> tuple[int, int]:
    """Limits that the value never passes."""
    if isinstance(expression, Constant):
        return expression.value, expression.value
    if not isinstance(expression, Operation):
        half = 1 << expression.width - 1
        return (-half, half - 1) if expression.signed else (0, 2 * half - 1)
    operator = expression.operator
    if operator in CONDITIONS:
        return 0, 1
    if operator == "concat":
        return 0, (1 << len(expression.arguments)) - 1
    ranges = [bounds(argument) for argument in expression.arguments]
    (a, b), (c, d) = ranges[0], ranges[-1]
    match operator:
        case "+":
            ends = [a + c, b + d]
        case "-":
            ends = [a - d, b - c]
        case "*":
            ends = [a * c, a * d, b * c, b * d]
        case "neg":
            ends = [-a, -b]
        case "~":
            ends = [~a, ~b]
        case "<<":
            ends = [a << c, a << d, b << c, b << d]
        case ">>":
            ends = [a >> c, a >> d, b >> c, b >> d]
        case "?" | "case":
            ends = [end for arm in ranges[1:] for end in arm]
        case "&" if max(a, c) >= 0:
            ends = [0, min(high for low, high in ranges if low >= 0)]
        case _:
            top = 1 << width_of(min(a, c), max(b, d))
            ends = [0, top - 1] if min(a, c) >= 0 else [-top // 2, top // 2 - 1]
    return min(ends), max(ends)
