"""A short DNF or CNF that separates given true points from given false ones."""

from collections.abc import Sequence
from math import log2

import numpy as np

from nporacle.circuits import Bits, Circuit
from nporacle.ledger import Ledger
from nporacle.synthesis.factoring import factor

__all__ = ["SeparatingCover"]

# A cover is made anew whenever the known points have grown by this factor, since early terms fit by chance.
_REFIT_GROWTH = 1.25


class SeparatingCover:
    """Terms for the points that have `value`. A set of points is an integer, and literal 2i + 1 is input i negated."""

    def __init__(self, points: Bits, labels: Bits, value: bool, ledger: Ledger) -> None:
        def members(column: Bits) -> int:
            return int.from_bytes(np.packbits(column, bitorder="little").tobytes(), "little")

        self._value, self._ledger, self._count = value, ledger, len(points)
        self._inside, self._outside = members(labels == value), members(labels != value)
        self._literals = [members(column ^ sign) for column in points.T for sign in (False, True)]
        self.terms: dict[tuple[int, ...], int] = {}
        """Each with the known points that it covers."""
        self._fit(afresh=True)

    def literals(self) -> int:
        """Its size."""
        return sum(map(len, self.terms))

    def add(self, point: Bits, label: bool) -> None:
        """Fit one more point."""
        bit, self._count = 1 << self._count, self._count + 1
        holding = set((2 * np.arange(len(point)) + ~point).tolist())
        for literal in holding:
            self._literals[literal] |= bit
        if label == self._value:
            self._inside |= bit
            self.terms = {term: points | bit * holding.issuperset(term) for term, points in self.terms.items()}
        else:
            self._outside |= bit
            self.terms = {term: points for term, points in self.terms.items() if not holding.issuperset(term)}
        self._fit(afresh=self._count >= _REFIT_GROWTH * self._fitted_at)

    def circuit(self, is_factored: bool = False) -> Circuit:
        """True where the function is."""
        circuit = Circuit(len(self._literals) // 2)
        terms = [[literal + 2 for literal in term] for term in self.terms]
        signal = (
            factor(circuit, list(map(frozenset, terms)), self._ledger)
            if is_factored
            else circuit.any_(map(circuit.all_, terms))
        )
        circuit.add_output(signal ^ (not self._value))
        return circuit

    def _fit(self, afresh: bool) -> None:
        """Cover what is left, and then drop the terms that others make needless."""
        if afresh:
            self.terms, self._fitted_at = {}, self._count
        left = self._inside
        for points in self.terms.values():
            left &= ~points
        while left:
            self._ledger.check_deadline()
            term = self._term(left)
            self.terms[term] = self._satisfying(term) & self._inside
            left &= ~self.terms[term]
        terms, later, earlier = sorted(self.terms, key=len, reverse=True), [0], 0
        for term in reversed(terms):
            later.append(later[-1] | self.terms[term])
        for term, others in zip(terms, later[-2::-1], strict=True):
            if self.terms[term] & ~(earlier | others):
                earlier |= self.terms[term]
            else:
                del self.terms[term]

    def _term(self, wanted: int) -> tuple[int, ...]:
        """Add the literal of greatest information gain until no point outside is left, then drop the needless ones."""
        term, outside = list[int](), self._outside
        while outside:
            purity = log2(wanted.bit_count() / (wanted.bit_count() + outside.bit_count()))
            gains = []
            for literal, points in enumerate(self._literals):
                if (kept := (wanted & points).bit_count()) and (stray := outside & points) != outside:
                    gains.append((kept * (log2(kept / (kept + stray.bit_count())) - purity), kept, -literal))
            term.append(-max(gains)[2])
            wanted, outside = wanted & self._literals[term[-1]], outside & self._literals[term[-1]]
        for literal in list(term):
            if not self._satisfying(rest := [other for other in term if other != literal]) & self._outside:
                term = rest
        return tuple(sorted(term))

    def _satisfying(self, term: Sequence[int]) -> int:
        points = -1
        for literal in term:
            points &= self._literals[literal]
        return points
