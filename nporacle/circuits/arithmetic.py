"""Adders, comparators and decoders. A number is a list of signals, least significant first."""

import heapq
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

import numpy as np

from nporacle.circuits.circuit import FALSE, TRUE, Circuit, Signal

__all__ = [
    "add",
    "at_least",
    "constant",
    "count_true",
    "differ",
    "less",
    "one_hot",
    "shared_parities",
    "unary_count",
    "weighted_sum",
]

Number = Sequence[Signal]

# The search for common pairs takes time that grows with the cube of their number.
_MOST_SHARED_PAIRS = 1500


def constant(value: int) -> list[Signal]:
    """A number that is not negative, in the fewest bits."""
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


def weighted_sum(circuit: Circuit, weights: Mapping[Signal, int], width: int) -> list[Signal]:
    """The sum of the weights of the true signals, modulo 2 to the `width`.

    Each adder takes the three earliest bits of a column, which gives a tree of the least size and nearly least depth.
    """
    columns: list[list[tuple[int, Signal]]] = [[] for _ in range(width + 1)]  # arrival time, and signal
    offset = 0
    for signal, weight in weights.items():
        if signal in (FALSE, TRUE):
            offset += signal * weight
            continue
        for place, is_negative in _signed_digits(weight, width):
            # -x = (not x) - 1
            columns[place].append((0, signal ^ is_negative))
            offset -= is_negative << place
    total = []
    for place, column in enumerate(columns[:width]):
        if offset >> place & 1:
            column.append((-1, TRUE))
        heapq.heapify(column)
        while len(column) > 1:
            # An even column needs one half adder, which costs least on the earliest bits.
            taken = [heapq.heappop(column) for _ in range(3 if len(column) % 2 else 2)]
            (_, a), (early, b), (late, c) = [(0, FALSE), *taken][-3:]
            odd, time = circuit.xor(a, b), max(early + 2, late + 1)
            heapq.heappush(column, (time, circuit.xor(odd, c)))
            carry = circuit.or_(b, c) if a == TRUE else circuit.or_(circuit.and_(a, b), circuit.and_(odd, c))
            columns[place + 1].append((time, carry))
        total.append(column[0][1] if column else FALSE)
    return total


def _signed_digits(weight: int, width: int) -> list[tuple[int, bool]]:
    """The place and sign of the fewest powers of two that add up to `weight`, modulo 2 to the `width`."""
    digits, rest = [], weight
    for place in range(width):
        if rest & 1:
            is_negative = rest & 3 == 3 and place + 1 < width
            digits.append((place, is_negative))
            rest += 1 if is_negative else -1
        rest >>= 1
    plain = [(place, weight < 0) for place in range(width) if abs(weight) >> place & 1]
    return min(plain, digits, key=len)


def shared_parities(circuit: Circuit, sets: Sequence[Sequence[Signal]]) -> list[Signal]:
    """The parity of each set. The pair that most sets hold is built first, again and again (Paar, 1997)."""
    signals = sorted({signal for members in sets for signal in members})
    places = {signal: place for place, signal in enumerate(signals)}
    # Each step takes two entries or more from the table, so this many columns are enough.
    table = np.zeros((len(sets), len(signals) + min(sum(map(len, sets)) // 2, _MOST_SHARED_PAIRS)), np.float32)
    for row, members in zip(table, sets, strict=True):
        for signal in members:
            row[places[signal]] = 1 - row[places[signal]]
    together = np.triu(table.T @ table, 1)
    while 1 < len(signals) < table.shape[1]:
        new = len(signals)
        a, b = divmod(int(together[:new, :new].argmax()), new)
        if together[a, b] < 2:
            break
        signals.append(circuit.xor(signals[a], signals[b]))
        table[:, new] = table[:, a] * table[:, b]
        table[:, [a, b]] -= table[:, [new]]
        for changed in (a, b, new):
            counts = table[:, changed] @ table[:, : new + 1]
            together[:changed, changed] = counts[:changed]
            together[changed, changed + 1 : new + 1] = counts[changed + 1 :]
    return [circuit.parity(signals[place] for place in np.flatnonzero(row)) for row in table]


def count_true(circuit: Circuit, signals: Iterable[Signal]) -> list[Signal]:
    """How many of `signals` are true. One that is repeated is added once, with its weight."""
    weights: dict[Signal, int] = {}
    for signal in signals:
        weights[signal] = weights.get(signal, 0) + 1
    return add(circuit, ([circuit.and_(signal, bit) for bit in constant(weight)] for signal, weight in weights.items()))


def differ(circuit: Circuit, a: Sequence[Signal], b: Sequence[Signal]) -> Signal:
    """Whether two lists of one length differ anywhere."""
    return circuit.any_(circuit.xor(*bits) for bits in zip(a, b, strict=True))


def less(circuit: Circuit, a: Number, b: Number) -> Signal:
    """Whether a < b, both unsigned. They may differ in width."""
    result = FALSE
    for bit_a, bit_b in zip_longest(a, b, fillvalue=FALSE):
        result = circuit.or_(circuit.and_(bit_a ^ 1, bit_b), circuit.and_(circuit.or_(bit_a ^ 1, bit_b), result))
    return result


def at_least(circuit: Circuit, number: Number, threshold: int) -> Signal:
    """Whether the number reaches the threshold."""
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
