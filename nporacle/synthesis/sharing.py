"""Putting functions that were learned in different orders into shared diagrams."""

from collections.abc import Iterator, Sequence

import numpy as np

from nporacle.diagrams import Diagram
from nporacle.diagrams.orders import in_order, merged_order
from nporacle.diagrams.sifting import Sifter
from nporacle.diagrams.store import Store
from nporacle.ledger import Ledger

__all__ = ["shared_diagrams"]

# A function joins a group if the group's order makes it at most this many times larger.
_TOLERANCE = 6
_ROUNDS = 4


def shared_diagrams(diagrams: Sequence[Diagram], ledger: Ledger, work: int) -> Iterator[tuple[list[int], Diagram]]:
    """Groups of positions, each with one diagram of those functions. A sifting visits about `work` nodes at most."""
    left = sorted(range(len(diagrams)), key=lambda position: -diagrams[position].decisions)
    while left:
        members, shared = left[:1], diagrams[left.pop(0)]
        for _ in range(_ROUNDS):
            order = merged_order([shared, *(diagrams[position] for position in left)])
            converted = {position: in_order(diagrams[position], order, _TOLERANCE, ledger) for position in left}
            joining = {position: diagram for position, diagram in converted.items() if diagram is not None}
            if not joining:
                break
            members, left = [*members, *joining], [position for position in left if position not in joining]
            parts = [shared, *joining.values()]
            store = Store(order, 4 * sum(part.nodes for part in parts), ledger)
            shared = _sifted(store.diagram(np.concatenate([store.add(part) for part in parts])).trimmed(), ledger, work)
        # A carry chain is as small from either end, but only from one is it shared. Sifting cannot turn it round.
        if len(members) > 1 and (turned := in_order(shared, shared.order[::-1], 2, ledger)) is not None:
            shared = min(shared, _sifted(turned, ledger, work), key=lambda diagram: diagram.decisions)
        yield members, shared


def _sifted(diagram: Diagram, ledger: Ledger, work: int) -> Diagram:
    sifter = Sifter(diagram, ledger)
    sifter.converge(work)
    return sifter.diagram()
