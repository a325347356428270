"""Moving diagrams between orders."""

from collections.abc import Sequence
from contextlib import suppress

from nporacle.diagrams.diagram import Diagram
from nporacle.diagrams.store import Full, Store
from nporacle.ledger import Ledger

__all__ = ["in_order", "merged_order"]


def merged_order(diagrams: Sequence[Diagram]) -> list[int]:
    """The first's order, with each further variable after the one that it follows in its own diagram."""
    order: list[int] = []
    for diagram in diagrams:
        known = set(order)
        place = next((order.index(variable) for variable in diagram.order if variable in known), len(order))
        for variable in diagram.order:
            if variable in known:
                place = order.index(variable)
            else:
                order.insert(place, variable)
            place += 1
    return order


def in_order(diagram: Diagram, order: Sequence[int], growth: int, ledger: Ledger) -> Diagram | None:
    """The diagram with its variables as they stand in `order`, or None if that multiplies its size by over `growth`."""
    own, most = set(diagram.order), growth * diagram.decisions + 32
    with suppress(Full):
        store = Store([variable for variable in order if variable in own], 32 * most + 3 * diagram.nodes, ledger)
        if (converted := store.diagram(store.add(diagram))).decisions <= most:
            return converted
    return None
