"""The searches for single outputs: parities, flags and comparisons."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from nporacle.circuits import Bits
from nporacle.engine.strategies.words.findings import Findings
from nporacle.engine.strategies.words.formulas.parities import affine_outputs, parity_of
from nporacle.engine.strategies.words.formulas.quantities import compared, operands_of
from nporacle.engine.strategies.words.layout.effects import comparison_weights
from nporacle.engine.strategies.words.layout.hints import runs
from nporacle.engine.strategies.words.layout.linking import Effects, link
from nporacle.engine.strategies.words.layout.thresholds import equal_words
from nporacle.engine.strategies.words.probe import UNIFORM_POINTS
from nporacle.engine.strategy import Solved
from nporacle.words import Expression, Operand, Word, apply
from nporacle.words.expression import nodes

__all__ = ["comparisons", "flags", "leftovers", "parities"]

# Anything on fewer inputs is plain logic, which other strategies make smaller.
_LEAST_PARITY = 4
# A target with more outputs than this, and no words, is control logic: few of its outputs will be comparisons.
_FEW_OUTPUTS = 8
_FAILURES = 3
# Weights that are right nearly everywhere still show the operands.
_WRONG_SHARE, _MOST_LOOSE_BITS = 0.25, 16
_USUAL_WIDTHS = (16, 32, 64, 128)


def _affine_words(found: Findings) -> list[Word]:
    pool, affine = found.probe.pool([]), affine_outputs(found.probe)
    words = [Word((2 * output,), parity_of(found.probe, 2 * output)) for output in found.open if affine[output]]
    return [word for word in words if not pool.wrong(word.bits, word.expression).any()]


def parities(found: Findings) -> Iterator[Solved]:
    """Long parities, all at once so that they share gates; the short ones too if the whole target is linear."""

    def attempt() -> list[Word]:
        words = _affine_words(found)
        long = [w for w in words if any(getattr(node, "width", 0) >= _LEAST_PARITY for node in nodes(w.expression))]
        return words if long and len(words) == len(found.open) else long

    cubes = found.probe.cubes(4, 5)
    if (affine_outputs(found.probe) & cubes.any(axis=(0, 1)) & ~cubes.all(axis=(0, 1)))[found.open].any():
        yield from found.settle(attempt)


def leftovers(found: Findings) -> Iterator[Solved]:
    """Constants and wires, if they are all that keeps a datapath from being formulas alone."""
    if any(word.width > 1 for word in found.known) and affine_outputs(found.probe)[found.open].all():
        yield from found.settle(lambda: _affine_words(found))


def _copies(found: Findings) -> list[Word]:
    """Outputs that repeat a bit of a known word, as a sign flag does."""
    labels, bits = found.probe.pool([]).labels, dict[bytes, Expression]()
    for word in reversed(found.known):
        for place, bit in enumerate(word.bits):
            column, reference = labels[:, bit >> 1] ^ bool(bit & 1), replace(word.reference(), low=place, width=1)
            if 0 < column[:UNIFORM_POINTS].sum() < UNIFORM_POINTS:
                bits |= {column.tobytes(): reference, (~column).tobytes(): apply("!", reference)}
    columns = {output: labels[:, output].tobytes() for output in found.open}
    return [Word((2 * output,), bits[column]) for output, column in columns.items() if column in bits]


def _operands_in_use(found: Findings) -> list[Operand]:
    leaves = [Operand(n.bits) for word in found.known for n in nodes(word.expression) if isinstance(n, Operand)]
    numbers = [leaf for leaf in dict.fromkeys(leaves) if len(set(leaf.bits)) == leaf.width > 1]
    return sorted(numbers, key=lambda leaf: -leaf.width) if any(word.width > 1 for word in found.known) else []


def flags(found: Findings) -> Iterator[Solved]:
    """Over the operands that names, known words or the inputs' order suggest."""
    if found.known:
        yield from found.settle(lambda: _copies(found))
    in_buses = {bit >> 1 for bus in found.buses for bit in bus if len(found.open) > _FEW_OUTPUTS}
    for operands in (found.hinted, _operands_in_use(found)):
        if any(operand.width > 1 for operand in operands):
            yield from _each_flag(found, [output for output in found.open if output not in in_buses], operands)
    inputs = found.source.inputs
    if found.is_anonymous and found.source.outputs <= 3 and not found.known and inputs in _USUAL_WIDTHS:
        for width, output in product((inputs // 2, inputs), found.open):
            if output in found.open and len(set(found.probe.pool(runs(inputs, width)).labels[:, output])) > 1:
                yield from found.explain((2 * output,), runs(inputs, width), nesting=0)


def _each_flag(found: Findings, outputs: Sequence[int], operands: Sequence[Operand]) -> Iterator[Solved]:
    """The flags that read the fewest operands come first, and a run of failures ends the search."""
    failures = 0
    for output in sorted(outputs, key=lambda each: len(found.probe.relevant(operands, (2 * each,)))):
        yield from found.explain((2 * output,), operands)
        failures = failures + 1 if output in found.open else 0
        if failures == _FAILURES:
            return


def comparisons(found: Findings) -> Iterator[Solved]:
    """Comparisons whose operands are yet to be found."""
    if len(found.open) > _FEW_OUTPUTS and not found.is_patient:
        return
    probe, weighed, failures, successes = found.probe, dict[int, Word](), 0, 0
    used = [operand for word in found.known if word.width > 1 for operand in operands_of(word.expression)]
    unused = sorted(set(probe.free) - {position for operand in used for position in operand.inputs})
    for output in found.open:
        pool = probe.pool([])
        column = pool.labels[:, output]
        if column.all() or not column.any() or failures > _FAILURES + 2 * successes:
            continue
        if len(set(column[:UNIFORM_POINTS])) == 1:
            yield from _equality(found, output, pool.points[(column != column[0]).argmax()], not column[0])
        if output not in found.open:
            continue
        threshold = comparison_weights(probe, output, pool, unused) if used and unused else None
        if threshold is None and (threshold := comparison_weights(probe, output, pool, probe.free)) is not None:
            weighed[output] = Word((2 * output,), _comparison(*threshold))
            if pool.wrong(weighed[output].bits, weighed[output].expression).mean() > _WRONG_SHARE:
                threshold = None
                del weighed[output]
        if threshold is None:
            failures += 1
        else:
            successes += 1
            found.source.encourage()
            found.evidence.append(Effects.of_weights(threshold.weights))
    if successes:
        operands = [*_operands_in_use(found), *link(found.evidence, found.hinted)]
        if sum(operand.width == 1 for operand in operands) < _MOST_LOOSE_BITS:
            yield from _each_flag(found, found.open, operands)
    for output, word in weighed.items():
        once = iter([[word] * (output in found.open and found.is_worthwhile(word)), []])
        yield from found.settle(once.__next__)


def _comparison(weights: dict[int, int], threshold: int) -> Expression:
    """That the weights of the true inputs reach the threshold."""
    quantity = []
    for operand in link([Effects.of_weights(weights)], ()):
        factor = weights[operand.inputs[0]] * (-1 if operand.bits[0] & 1 else 1)
        if weights[operand.inputs[-1]] != factor << operand.width - 1:
            operand = Operand(operand.bits, signed=True)
        threshold -= sum(weights[bit >> 1] for bit in operand.bits if bit & 1)
        quantity.append((factor, operand))
    if all(factor < 0 for factor, _ in quantity):
        return compared(tuple((-factor, operand) for factor, operand in quantity), "<", 1 - threshold)
    return compared(tuple(quantity), ">=", threshold)


def _equality(found: Findings, output: int, point: Bits, value: bool) -> Iterator[Solved]:
    def holds(points: Bits) -> Bits:
        return found.probe.ask(points).labels[:, output] == value

    if operands := equal_words(holds, point, found.probe.free):
        yield from found.explain((2 * output,), operands)
