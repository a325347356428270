"""A short DNF or CNF for a partial function: each term is as wide as the specified values allow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from math import log2

import numpy as np

from nporacle.circuits import Bits, Circuit, all_points, random_points
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.sifting import sift
from nporacle.diagrams.store import Full
from nporacle.engine.strategy import Solved, Strategy
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Learned, Progress
from nporacle.ledger import Ledger
from nporacle.synthesis.factoring import factor
from nporacle.teachers.interface import Accepted

__all__ = ["CareSetCovers"]

# Every input is asked up to this width, and beyond it so many random ones.
_TABULATED_INPUTS, _PROBES = 16, 4096
# If less of the probes than this is specified, membership queries are of little use, so no other strategy would do.
_SPARSE = 1 / 64
# A cover is made anew whenever the known points have grown by this factor, since early terms fit by chance.
_REFIT_GROWTH = 1.25
_NODES_PER_GATE = 64


class CareSetCovers(Strategy):
    """The budget is the most equivalence queries for an output, unless its care set is sparse."""

    name = "care-set"

    def run(self, workspace: Workspace, outputs: Sequence[int], budget: int) -> Iterator[Solved]:
        context, teacher = workspace.context, workspace.context.teacher
        if not teacher.is_partial:
            return
        is_whole = 1 << teacher.inputs <= min(1 << _TABULATED_INPUTS, context.ledger.remaining("membership"))
        probes = all_points(teacher.inputs) if is_whole else random_points(context.rng, _PROBES, teacher.inputs)
        for output in outputs:
            points = np.vstack([probes, workspace.table.points()])
            labels, care = teacher.membership(points)[:, output], teacher.care(points)[:, output]
            if care.all():
                continue
            covers = [_Cover(points[care], labels[care], value, context.ledger) for value in (True, False)]
            for rounds in count(1) if care[: len(probes)].mean() < _SPARSE else range(1, budget + 1):
                context.report(Progress((output,), rounds, "on the care set"))
                cover = min(covers, key=_Cover.literals)
                answer = workspace.challenge(cover.circuit(), (output,))
                if isinstance(answer, Accepted):
                    yield _solved(output, cover, answer, context.ledger)
                    break
                for each in covers:
                    each.add(answer, teacher.membership(answer[None])[0, output])


class _Cover:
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
        return sum(map(len, self.terms))

    def add(self, point: Bits, label: bool) -> None:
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


def _solved(output: int, cover: _Cover, answer: Accepted, ledger: Ledger) -> Solved:
    circuit, diagram = cover.circuit(is_factored=True), None
    with suppress(Full):
        store, roots = collapse(circuit, depth_first_order(circuit), _NODES_PER_GATE * len(circuit.kinds), ledger)
        diagram = sift(store.diagram(roots).trimmed(), ledger)
    return Solved(Learned.accepted((output,), circuit, answer, details={"terms": len(cover.terms)}), diagram)
