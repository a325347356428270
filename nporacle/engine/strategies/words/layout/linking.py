"""Which inputs form a number: the next bit of an operand has twice the effect of the one before."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from nporacle.circuits import Bits, all_points
from nporacle.engine.strategies.words.probe import Code, Probe, Sample, plainest
from nporacle.words import Operand
from nporacle.words.evaluation import Numbers, centred, numbers

__all__ = ["Effects", "Link", "derivatives", "higher_effects", "link"]

Link = tuple[int, int, bool]
"""An input, the next more significant one, and whether just one of them is negated."""

_TRIALS_PER_BLOCK = 24


class Effects:
    """What raising each input does to one word, in each of several trials."""

    def __init__(
        self, inputs: Sequence[int], table: Numbers, width: int, slack: int = 0, valid: Bits | None = None
    ) -> None:
        """Rounding may put twice an effect `slack` away from the next. Entries that are not `valid` say nothing."""
        valid = np.ones(table.shape, np.bool_) if valid is None else valid
        active = ((table != 0) & valid).any(axis=1)
        self.inputs = [position for position, is_active in zip(inputs, active, strict=True) if is_active]
        self.table, self._valid = table[active], valid[active]
        self.links: dict[Link, float] = {}
        """Each with its relative error."""
        for is_negated in (False, True):
            self._find_links(is_negated, width, slack)

    @classmethod
    def of_weights(cls, weights: Mapping[int, int]) -> "Effects":
        width = max(abs(weight) for weight in weights.values()).bit_length() + 3
        return cls(list(weights), np.array([[weight] for weight in weights.values()], object), width)

    def _find_links(self, is_negated: bool, width: int, slack: int) -> None:
        lower, upper = np.nonzero(~np.eye(len(self.inputs), dtype=np.bool_))
        error, size = np.zeros(len(lower)), np.zeros(len(lower))
        for column, valid in zip(self.table.T, self._valid.T, strict=True):
            doubled = centred(column * (-2 if is_negated else 2), width)
            counts = valid[lower] & valid[upper]
            # A float's error must not pass for rounding, so the low bits are compared first and then all.
            low = [(each & (1 << min(width, 62)) - 1).astype(np.int64) for each in (column, doubled)]
            near = ~counts | (abs(centred(low[0][upper] - low[1][lower], min(width, 62))) <= slack)
            lower, upper, error, size, counts = (each[near] for each in (lower, upper, error, size, counts))
            gaps = abs(centred(column[upper] - doubled[lower], width)).astype(float) * counts
            error, size = error + gaps, size + abs(column).astype(float)[upper] * counts
            lower, upper, error, size = (each[gaps <= slack] for each in (lower, upper, error, size))
        for a, b, wrong, total in zip(lower, upper, error, size, strict=True):
            if 4 * wrong < total:
                self.links[self.inputs[a], self.inputs[b], is_negated] = wrong / total


def _rises(code: Code, inputs: Sequence[int], base: Sample, moved: Bits) -> Numbers:
    change = numbers(moved.reshape(-1, moved.shape[2]), code).reshape(len(inputs), -1) - base.values(code)
    return centred(np.where(base.points[:, inputs].T, -change, change), len(code))


def derivatives(probe: Probe, code: Code, count: int, inputs: Sequence[int] | None = None) -> Numbers:
    """The word's rise with each input, or each free one, at each of some uniform points. Indexed in that order."""
    base = probe.uniform(count)
    moved = probe.gradient(count) if inputs is None else probe.flips(base.points, inputs)
    return _rises(code, probe.free if inputs is None else inputs, base, moved)


def higher_effects(probe: Probe, code: Code, inputs: Sequence[int], order: int) -> Effects:
    """Derivatives along one input, and along `order` - 1 random blocks of others.

    The first order shows the operands in which the word is linear, the second those that it squares, and so on.
    """
    bases = probe.uniform(_TRIALS_PER_BLOCK * (order - 1)).points
    blocks = probe.rng.integers(0, 2 * order + 1, bases.shape)
    table = np.zeros((len(inputs), len(bases)), object)
    for corner in all_points(order - 1):
        base = probe.ask(bases ^ np.isin(blocks, np.flatnonzero(corner)))
        table += (-1) ** int(corner.sum()) * _rises(code, inputs, base, probe.flips(base.points, inputs))
    valid = order - 1 <= blocks[:, inputs].T
    return Effects(inputs, centred(table, len(code)), len(code), 3 << order - 1 if len(code) > 3 else 0, valid)


def link(evidence: Sequence[Effects], hinted: Collection[Operand]) -> list[Operand]:
    """The operands that most of the evidence agrees on. Where it leaves a choice, names and then positions decide."""
    votes = Counter(found for effects in evidence for found in effects.links)
    errors = {found: error for effects in reversed(evidence) for found, error in effects.links.items()}
    seen_in: dict[int, set[int]] = {}
    for index, effects in enumerate(evidence):
        for position in effects.inputs:
            seen_in.setdefault(position, set()).add(index)
    named = {pair for operand in hinted for pair in pairwise(operand.inputs)}

    def rank(found: Link) -> tuple[float, ...]:
        lower, upper, is_negated = found
        apart = len(seen_in[lower] ^ seen_in[upper])
        return -votes[found], errors[found], apart, (lower, upper) not in named, is_negated, abs(upper - lower - 1)

    above: dict[int, tuple[int, bool]] = {}
    below: dict[int, int] = {}
    for lower, upper, is_negated in sorted(votes, key=lambda found: (rank(found), found)):
        if lower not in above and upper not in below and upper != _lowest(lower, below):
            above[lower], below[upper] = (upper, is_negated), lower
    return [Operand(plainest(list(_climb(first, above)))) for first in sorted(seen_in) if first not in below]


def _lowest(position: int, below: Mapping[int, int]) -> int:
    while position in below:
        position = below[position]
    return position


def _climb(position: int, above: Mapping[int, tuple[int, bool]]) -> Iterator[int]:
    is_negated = False
    yield 2 * position
    while position in above:
        position, flip = above[position]
        is_negated ^= flip
        yield 2 * position + is_negated
