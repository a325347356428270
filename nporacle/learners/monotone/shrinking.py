"""An AND of DNFs repeats itself. The same function is usually far smaller as one factored DNF or CNF."""

from collections import Counter

from nporacle.circuits import Circuit, Signal
from nporacle.diagrams.covers import sum_of_products

__all__ = ["shrink"]

_MAX_DEPTH = 100


def shrink(circuit: Circuit) -> Circuit:
    """The smallest of a one-output circuit and its two irredundant normal forms, where those are cheap to find."""
    best = circuit
    for negated in (False, True):
        source = circuit.cone()
        source.outputs[0] ^= negated
        if (cover := sum_of_products(source, circuit.gates + 1)) is not None:
            form = Circuit(len(circuit.inputs))
            terms = [[form.inputs[position] ^ (not value) for position, value in cube] for cube in cover]
            form.add_output(_factored(form, terms, _MAX_DEPTH) ^ negated)
            best = min(best, form, key=lambda candidate: candidate.gates)
    return best


def _factored(circuit: Circuit, terms: list[list[Signal]], depth: int) -> Signal:
    """Take the commonest literal out of the terms that have it, again and again."""
    parts = []
    while depth and (commonest := Counter(literal for term in terms for literal in term).most_common(1)):
        [(literal, uses)] = commonest
        if uses == 1:
            break
        inner = [[other for other in term if other != literal] for term in terms if literal in term]
        parts.append(circuit.and_(literal, _factored(circuit, inner, depth - 1)))
        terms = [term for term in terms if literal not in term]
    return circuit.any_([*parts, *map(circuit.all_, terms)])
