"""Circuits from diagrams whose variables are themselves gates."""

import numpy as np

from nporacle.circuits import Circuit, Signal
from nporacle.diagrams import Diagram
from nporacle.diagrams.sifting import Sifter
from nporacle.ledger import Ledger

__all__ = ["reshaped"]


def reshaped(diagram: Diagram, inputs: int, ledger: Ledger, work: int, linear: bool) -> Circuit:
    """Multiplexers, after sifting and after merging variables that matter only through their AND.

    If `linear`, variables may also be replaced by XORs of them. Sifting visits about `work` nodes at most.
    """
    circuit = Circuit(inputs)
    signals, levels = list(circuit.inputs), len(diagram.order) + 1
    while len(diagram.order) < levels:
        levels = len(diagram.order)
        diagram = _merged(diagram, circuit, signals)
        sifter = Sifter(diagram, ledger)
        sifter.converge(work, (1, 2), linear)
        work -= sifter.work
        for changed, other in sifter.substitutions:
            signals[changed] = circuit.xor(signals[changed], signals[other])
        diagram = _merged(sifter.diagram().trimmed(), circuit, signals)
    circuit.add_outputs(diagram.build(circuit, signals))
    return circuit.cone()


def _merged(diagram: Diagram, circuit: Circuit, signals: list[Signal]) -> Diagram:
    """Join neighbouring layers where, for every node, the same three of the four cofactors are equal."""
    order, layers = list(diagram.order), list(diagram.layers)
    level = 0
    while level + 1 < len(order):
        upper = layers[level]
        cofactors = (layers[level + 1][upper >> 1] ^ (upper & 1)[:, :, None]).reshape(-1, 4)
        same = (cofactors[:, :, None] == cofactors[:, None]).all(axis=0).sum(axis=0).tolist()
        if sorted(same) != [1, 3, 3, 3]:
            level += 1
            continue
        odd, (a, b) = same.index(1), order[level : level + 2]
        # The merged variable is false where both were, so that no low edge becomes negated.
        signals[a] = circuit.and_(signals[a] ^ (odd < 2), signals[b] ^ (odd % 2 == 0)) ^ (odd == 0)
        order[level : level + 2], layers[level : level + 2] = [a], [np.take(cofactors, [0, odd or 1], axis=1)]
        level = max(level - 1, 0)
    return Diagram(order, layers, diagram.roots)
