"""Adders, comparators and decoders. A number is a list of signals, least significant first."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from nporacle.circuits.circuit import FALSE, TRUE, Circuit, Signal

__all__ = ["add", "at_least", "constant", "count_true", "differ", "less", "one_hot", "unary_count"]

Number = Sequence[Signal]


def constant(value: int) -> list[Signal]:
    return [TRUE if value >> place & 1 else FALSE for place in range(value.bit_length())]


def add(circuit: Circuit, numbers: Iterable[Number]) -> list[Signal]:
    """The sum of any count of numbers, with about one full adder for each bit given."""
    columns = [deque(bit for bit in bits if bit != FALSE) for bits in zip_longest(*numbers, fillvalue=FALSE)]
    for place, column in enumerate(columns):
        while len(column) > 1:
            a, b = column.popleft(), column.popleft()
            c = column.popleft() if column else FALSE
            differ = circuit.xor(a, b)
            column.append(circuit.xor(differ, c))
            if place + 1 == len(columns):
                columns.append(deque())
            columns[place + 1].append(circuit.or_(circuit.and_(a, b), circuit.and_(differ, c)))
    return [column[0] if column else FALSE for column in columns]


def count_true(circuit: Circuit, signals: Iterable[Signal]) -> list[Signal]:
    """How many of `signals` are true. One that is repeated is added once, with its weight."""
    weights: dict[Signal, int] = {}
    for signal in signals:
        weights[signal] = weights.get(signal, 0) + 1
    return add(circuit, ([circuit.and_(signal, bit) for bit in constant(weight)] for signal, weight in weights.items()))


def differ(circuit: Circuit, a: Sequence[Signal], b: Sequence[Signal]) -> Signal:
    return circuit.any_(circuit.xor(*bits) for bits in zip(a, b, strict=True))


def less(circuit: Circuit, a: Number, b: Number) -> Signal:
    result = FALSE
    for bit_a, bit_b in zip_longest(a, b, fillvalue=FALSE):
        result = circuit.or_(circuit.and_(bit_a ^ 1, bit_b), circuit.and_(circuit.or_(bit_a ^ 1, bit_b), result))
    return result


def at_least(circuit: Circuit, number: Number, threshold: int) -> Signal:
    return less(circuit, number, constant(max(threshold, 0))) ^ 1


def unary_count(circuit: Circuit, signals: Iterable[Signal], most: int) -> list[Signal]:
    """Entry `k`, up to `most`, says that at least `k` of `signals` are true. Solvers propagate this better."""
    reached = [TRUE] + [FALSE] * most
    for signal in signals:
        reached[1:] = [circuit.or_(reached[k], circuit.and_(reached[k - 1], signal)) for k in range(1, most + 1)]
    return reached


def one_hot(circuit: Circuit, number: Number, options: int) -> list[Signal]:
    """Entry `k`, below `options`, says that `number` equals `k`."""
    matches = [TRUE]
    for bit in number:
        matches = [circuit.and_(match, value) for value in (bit ^ 1, bit) for match in matches][:options]
    return matches
