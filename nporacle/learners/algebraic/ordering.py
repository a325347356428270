"""The order of a growing diagram: where new variables go, and when to sift. None of this asks a query."""

from nporacle.diagrams import Diagram
from nporacle.diagrams.orders import in_order, merged_order
from nporacle.diagrams.sifting import Sifter, sift
from nporacle.learners.algebraic.evidence import Evidence
from nporacle.ledger import Ledger

__all__ = ["Orderer"]

_BLOCKS = (1, 2, 3, 4, 6)
_VISITS_PER_NODE = 2048
# Growth after which the whole order is sifted again.
_GROWN = 1.15
_FIRST_BORROWING = 200
# Once this many variables agree with a related output's, all of that one's are taken in.
_MATCHING_PREFIX = 12
# That is done only if its layers are this narrow on average, so that a wrong guess costs little.
_THIN = 8


class Orderer:
    """If `is_linear`, variables are also replaced by XORs, and so the orders of other outputs say nothing."""

    def __init__(self, evidence: Evidence, ledger: Ledger, is_linear: bool) -> None:
        self._evidence, self._ledger, self._is_linear = evidence, ledger, is_linear
        self._sifted_cost, self._borrowed_at = 0, _FIRST_BORROWING // 2

    def placed(self, order: list[int], new: list[int]) -> list[int]:
        """The order with the new variables: beside their neighbours in a related output, or else at the top."""
        order, met = list(order), order + new
        relative = None if self._is_linear else self._evidence.relative(met)
        model = [] if relative is None else relative.order
        is_thin = relative is not None and relative.nodes <= _THIN * len(model)
        if (
            is_thin
            and len(order) < _MATCHING_PREFIX <= len(met)
            and len(set(met) - set(model)) <= _MATCHING_PREFIX // 3
        ):
            new = new + [variable for variable in model if variable not in met]
        place, missing = 0, set(new)
        for variable in model:
            if variable in missing:
                order.insert(place, variable)
            if variable in order:
                place = order.index(variable) + 1
        return [variable for variable in new if variable not in order] + order

    def sifted(self, diagram: Diagram) -> Sifter:
        """Only the top variable moves, unless the diagram has grown much."""
        sifter = Sifter(self._borrowing(diagram), self._ledger)
        if sifter.cost < _GROWN * self._sifted_cost and not self._is_linear:
            sifter.sift(diagram.order[:1])
        else:
            _converge(sifter, diagram, self._is_linear)
            self._sifted_cost = sifter.cost
        return sifter

    def polished(self, diagram: Diagram) -> Diagram:
        """The same function of the same variables, sifted in full."""
        _converge(sifter := Sifter(diagram, self._ledger), diagram, linear=False)
        return sifter.diagram()

    def _borrowing(self, diagram: Diagram) -> Diagram:
        """Each time that the diagram doubles, try a related output's order, which sifting may never reach."""
        if self._is_linear or diagram.decisions < 2 * self._borrowed_at:
            return diagram
        self._borrowed_at, relative = diagram.decisions, self._evidence.relative(diagram.order)
        if relative is None or (moved := in_order(diagram, merged_order([relative, diagram]), 2, self._ledger)) is None:
            return diagram
        return min(diagram, sift(moved, self._ledger, _BLOCKS), key=lambda candidate: candidate.decisions)


def _converge(sifter: Sifter, diagram: Diagram, linear: bool) -> None:
    sifter.converge(_VISITS_PER_NODE * diagram.nodes, (1,) if diagram.decisions < 32 else _BLOCKS, linear)
