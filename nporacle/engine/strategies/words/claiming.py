"""From a formula to the outputs that spell it: all of them, in their plainest polarity."""

from collections.abc import Collection, Iterator, Sequence
from itertools import count

import numpy as np

from nporacle.engine.strategies.words.formulas.polynomial import (
    Polynomial,
    collect,
    expand,
    factored,
    reduced,
    substitute,
)
from nporacle.engine.strategies.words.probe import Code, Sample
from nporacle.words import Expression, Operand, Operation, Word, apply
from nporacle.words.expression import Constant, bounds, width_of

__all__ = ["claim", "repolarised"]

# A chain may end in the top bit of another word that is nearly the same.
_DOUBTFUL_BITS = 1


def _unshifted(expression: Expression) -> tuple[Expression, int]:
    if isinstance(expression, Operation) and expression.operator == ">>":
        value, amount = expression.arguments
        if isinstance(amount, Constant):
            return value, amount.value
    return expression, 0


def _shifted(expression: Expression, shift: int) -> Expression:
    return apply(">>", expression, shift) if shift else expression


def claim(expression: Expression, code: Code, pool: Sample, available: Collection[int]) -> Word | None:
    """The word of `code`, less the low bits that are not available, and with any outputs that go on above or below."""
    value, shift = _unshifted(expression)
    values, (low, high) = pool.evaluate(value), bounds(value)
    columns: dict[bytes, list[int]] = {}
    for output in sorted(available):
        for negated in (False, True):
            columns.setdefault((pool.labels[:, output] ^ negated).tobytes(), []).append(2 * output + negated)
    taken: dict[int, int] = {}

    def take(place: int) -> bool:
        column = (values >> place & 1).astype(np.bool_)
        wanted = code[place - shift] >> 1 if 0 <= place - shift < len(code) else None
        used = {bit >> 1 for bit in taken.values()}
        near = taken.get(place - 1, taken.get(place + 1, 0))
        options = [bit for bit in columns.get(column.tobytes(), ()) if bit >> 1 not in used]
        if options:
            taken[place] = min(options, key=lambda bit: (bit & 1, bit >> 1 != wanted, abs(bit - near)))
        return bool(options)

    top = next((place for place in range(shift, shift + len(code))[::-1][: _DOUBTFUL_BITS + 1] if take(place)), -1)
    bottom = next(place for place in count(top - 1, -1) if place < 0 or not take(place)) + 1
    for place in count(top + 1) if taken else ():
        if (place >= width_of(low, high) and low >= 0) or not take(place):
            break
    # Where the formula has only zeros, any constant output would do.
    while max(taken, default=top) > top and not (values >> max(taken)).any():
        del taken[max(taken)]
    return Word(tuple(taken[place] for place in sorted(taken)), _shifted(value, bottom)) if taken else None


def repolarised(expression: Expression, code: Code) -> Expression:
    """Queries cannot tell a number from its complement, nor a negated top bit from a sign. Choose the shortest."""
    value, shift = _unshifted(expression)
    polynomial, width = expand(value), len(code) + shift
    if polynomial is None:
        return expression

    def cost(each: Polynomial) -> tuple[int, ...]:
        terms = [factor for monomial, factor in each.items() if monomial]
        signs = len({leaf for monomial in each for leaf in monomial if isinstance(leaf, Operand) and leaf.signed})
        return (len(terms), (abs(each.get((), 0)) >> shift).bit_length() + sum(f < 0 for f in terms), signs)

    best = polynomial
    while True:
        options = [best, *_operand_variants(best)]
        options = [reduced(each, width) for option in options for each in _result_variants(option, width)]
        better = min(options, key=cost)
        if cost(better) >= cost(best):
            return expression if best is polynomial else _shifted(factored(best), shift)
        best = better


def _result_variants(polynomial: Polynomial, width: int) -> list[Polynomial]:
    """Itself and its complement, each also with the top bit negated."""
    both = [polynomial, collect([((), -1), *((monomial, -factor) for monomial, factor in polynomial.items())])]
    return [*both, *(collect([((), 1 << width - 1), *each.items()]) for each in both)]


def _operand_variants(polynomial: Polynomial) -> Iterator[Polynomial]:
    leaves: Sequence[Operand] = list(dict.fromkeys(f for m in polynomial for f in m if isinstance(f, Operand)))
    for leaf in leaves if len(polynomial) < 100 else ():
        half = 1 << leaf.width - 1
        complement = tuple(bit ^ 1 for bit in leaf.bits)
        options = [(Operand(complement, leaf.signed), -1, -1 if leaf.signed else 2 * half - 1)]
        if leaf.width > 1:
            offset = -half if leaf.signed else half
            options.append((Operand((*leaf.bits[:-1], complement[-1]), not leaf.signed), 1, offset))
            options.append((Operand((*complement[:-1], leaf.bits[-1]), not leaf.signed), -1, half - 1))
        for other, sign, offset in options:
            yield substitute(polynomial, leaf, {(other,): sign, (): offset})
