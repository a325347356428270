"""Gates for expressions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nporacle.circuits import FALSE, TRUE, Circuit, Signal
from nporacle.circuits.arithmetic import differ, less, shared_parities, weighted_sum
from nporacle.circuits.word_circuit import WordCircuit
from nporacle.words.expression import (
    CONDITIONS,
    Constant,
    Expression,
    Operand,
    Operation,
    Reference,
    apply,
    bounds,
    nodes,
    width_of,
)
from nporacle.words.word import Word

__all__ = ["Builder", "circuit_of"]

_SUMS = ("+", "-", "*", "neg")
_Weights = Counter[Signal]


def circuit_of(words: Sequence[Word], inputs: int) -> WordCircuit:
    """A circuit with the outputs of each word in turn. Words share whatever their formulas share."""
    circuit = WordCircuit(inputs, [])
    builder = Builder(circuit)
    builder.share_parities([word.expression for word in words])
    for word in words:
        first = len(circuit.outputs)
        signals = builder.low_bits(word.expression, word.width)
        circuit.add_outputs(signal ^ bit & 1 for signal, bit in zip(signals, word.bits, strict=True))
        if word.width > 1 and _is_polynomial(word.expression):
            circuit.words.append([2 * (first + place) + (bit & 1) for place, bit in enumerate(word.bits)])
    return circuit


def _is_polynomial(expression: Expression) -> bool:
    """Whether it is arithmetic on the inputs, with choices made by inputs alone."""
    if isinstance(expression, Reference):
        return expression.low == 0 and _is_polynomial(expression.expression)
    if not isinstance(expression, Operation):
        return True
    return expression.operator in (*_SUMS, "~", "?", "case") and all(map(_is_polynomial, expression.arguments))


class Builder:
    """Adds gates to a circuit. A sum of products is one adder tree, with one carry chain at its end."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._built: dict[Expression, list[Signal]] = {}

    def share_parities(self, expressions: Sequence[Expression]) -> None:
        """Build every parity of these expressions now, with common parts built once."""
        every = (node for expression in expressions for node in nodes(expression))
        parities = list(dict.fromkeys(n for n in every if isinstance(n, Operation) and n.operator == "parity"))
        signals = shared_parities(self._circuit, [self._exact(parity.arguments[0]) for parity in parities])
        self._built |= {parity: [signal] for parity, signal in zip(parities, signals, strict=True)}

    def low_bits(self, expression: Expression, width: int) -> list[Signal]:
        """The value modulo 2 to the `width`."""
        low, high = bounds(expression)
        needed = min(width, width_of(low, high))
        if len(self._built.get(expression, ())) < needed:
            self._built[expression] = self._build(expression, needed)
        bits = self._built.get(expression, [])[:needed]
        return bits + [bits[-1] if low < 0 and bits else FALSE] * (width - needed)

    def _exact(self, expression: Expression) -> list[Signal]:
        return self.low_bits(expression, width_of(*bounds(expression)))

    def _build(self, expression: Expression, width: int) -> list[Signal]:
        circuit = self._circuit
        if isinstance(expression, Constant):
            return [TRUE if expression.value >> place & 1 else FALSE for place in range(width)]
        if isinstance(expression, Operand):
            return [circuit.inputs[bit >> 1] ^ bit & 1 for bit in expression.bits[:width]]
        if isinstance(expression, Reference):
            return self.low_bits(expression.expression, len(expression.outputs))[expression.low :][:width]
        operator, arguments = expression.operator, expression.arguments
        if operator in _SUMS:
            return weighted_sum(circuit, self._weights(expression, width), width)
        if operator in CONDITIONS:
            return [self._condition(expression)]
        if operator == "~":
            return [signal ^ 1 for signal in self.low_bits(arguments[0], width)]
        if operator == "concat":
            return [self.low_bits(argument, 1)[0] for argument in arguments[:width]]
        if operator in ("<<", ">>"):
            return self._shift(expression, width)
        if operator in ("?", "case"):
            selector = self._exact(arguments[0])
            arms = [self.low_bits(arm, width) for arm in (arguments[:0:-1] if operator == "?" else arguments[1:])]
            for select in selector:
                arms = [self._choose(select, odd, even) for even, odd in zip(arms[::2], arms[1::2], strict=True)]
            return arms[0]
        gate = {"&": circuit.and_, "|": circuit.or_, "^": circuit.xor}[operator]
        return list(map(gate, self.low_bits(arguments[0], width), self.low_bits(arguments[1], width)))

    def _choose(self, select: Signal, chosen: list[Signal], other: list[Signal]) -> list[Signal]:
        return [self._circuit.mux(select, *pair) for pair in zip(chosen, other, strict=True)]

    def _shift(self, expression: Operation, width: int) -> list[Signal]:
        value, amount = expression.arguments
        is_left = expression.operator == "<<"
        if isinstance(amount, Constant):
            if is_left:
                return ([FALSE] * amount.value + self.low_bits(value, max(width - amount.value, 0)))[:width]
            return self.low_bits(value, width + amount.value)[amount.value :]
        if isinstance(amount, Operation) and isinstance(places := amount.arguments[1], Operand):
            # k - s is a constant plus the complement of s, which takes no subtractor.
            rest = apply(expression.operator, value, bounds(amount)[0])
            return self._shift(apply(expression.operator, rest, Operand(tuple(bit ^ 1 for bit in places.bits))), width)
        bits = self.low_bits(value, width if is_left else width + bounds(amount)[1])
        for place, select in enumerate(self._exact(amount)):
            step = 1 << place
            moved = ([FALSE] * step + bits)[:width] if is_left else bits[step:]
            bits = self._choose(select, moved, bits[: len(moved)])
        return bits

    def _condition(self, expression: Operation) -> Signal:
        circuit, operator, arguments = self._circuit, expression.operator, expression.arguments
        if operator == "parity":
            return circuit.parity(self._exact(arguments[0]))
        if operator in ("!", "&&", "||"):
            truths = [self.low_bits(argument, 1)[0] for argument in arguments]
            return truths[0] ^ 1 if operator == "!" else (circuit.all_ if operator == "&&" else circuit.any_)(truths)
        ends = [end for argument in arguments for end in bounds(argument)]
        left, right = (self.low_bits(argument, width_of(min(ends), max(ends))) for argument in arguments)
        if operator in ("==", "!="):
            return differ(circuit, left, right) ^ (operator == "==")
        if min(ends) < 0:
            left[-1] ^= 1
            right[-1] ^= 1
        if operator in (">", "<="):
            left, right = right, left
        return less(circuit, left, right) ^ (operator in ("<=", ">="))

    def _weights(self, expression: Expression, width: int) -> _Weights:
        """Signals and their weights, whose sum is the value modulo 2 to the `width`."""
        weights: _Weights = Counter()
        for factor, term in _terms(expression, 1):
            if isinstance(term, Operation) and term.operator == "*" and _is_cheap(factor):
                left, right = (self._digits(argument, width) for argument in term.arguments)
                for a, a_weight in left:
                    for b, b_weight in right:
                        if (weight := factor * a_weight * b_weight) % (1 << width):
                            weights[self._circuit.and_(a, b)] += weight
            else:
                for signal, weight in self._digits(term, width):
                    weights[signal] += factor * weight
        return weights

    def _digits(self, expression: Expression, width: int) -> list[tuple[Signal, int]]:
        low, high = bounds(expression)
        exact = width_of(low, high)
        digits = [(signal, 1 << place) for place, signal in enumerate(self.low_bits(expression, min(width, exact)))]
        if low < 0 and exact < width:
            digits[-1] = (digits[-1][0], -digits[-1][1])
        return digits


def _is_cheap(factor: int) -> bool:
    """Whether a product's partial products can take this factor with no more adders."""
    return abs(factor).bit_count() <= 1


def _terms(expression: Expression, factor: int) -> Iterator[tuple[int, Expression]]:
    """The multiples that a sum is made of. No term is a sum, nor a product with a constant factor."""
    if not isinstance(expression, Operation) or expression.operator not in _SUMS:
        yield factor, expression
    elif expression.operator == "*":
        rest = []
        for argument in expression.arguments:
            inner = list(_terms(argument, 1))
            if len(inner) > 1:
                rest.append(argument)
            elif isinstance(inner[0][1], Constant):
                factor *= inner[0][0] * inner[0][1].value
            else:
                factor *= inner[0][0]
                rest.append(inner[0][1])
        if len(rest) == 1 and _is_cheap(factor):
            yield from _terms(rest[0], factor)
        else:
            yield factor, apply("*", *rest) if len(rest) == 2 else rest[0] if rest else Constant(1)
    else:
        *firsts, last = expression.arguments
        for first in firsts:
            yield from _terms(first, factor)
        yield from _terms(last, factor if expression.operator == "+" else -factor)
