"""Circuits from factored covers."""

from collections import Counter

from nporacle.circuits import FALSE, TRUE, Circuit, Signal
from nporacle.diagrams import Diagram
from nporacle.diagrams.covers import cover_in_order
from nporacle.ledger import Ledger

__all__ = ["factor", "factored"]

# Limits for each node of the diagram. A larger cover would not beat its multiplexers.
_CUBES, _STEPS = 2, 60

_Term = frozenset[Signal]


def factored(diagram: Diagram, inputs: int, ledger: Ledger) -> Circuit | None:
    """The smaller of a function's factored DNF and CNF, or None if neither is small."""
    multiplexers, found = diagram.circuit(inputs), []
    most_cubes, steps = 4 + _CUBES * diagram.decisions, 1000 + _STEPS * diagram.decisions
    for negated in (0, 1):
        cubes = cover_in_order(multiplexers, multiplexers.outputs[0] ^ negated, diagram.order, most_cubes, steps)
        if cubes is not None:
            circuit, most_cubes = Circuit(inputs), min(most_cubes, 2 * len(cubes) + 2)
            terms = [frozenset(circuit.inputs[position] ^ (not value) for position, value in cube) for cube in cubes]
            circuit.add_output(factor(circuit, terms, ledger) ^ negated)
            found.append(circuit)
    return min(found, key=lambda circuit: circuit.gates, default=None)


def factor(circuit: Circuit, terms: list[_Term], ledger: Ledger) -> Signal:
    """An OR of terms, as quotient · divisor + remainder. The divisor is a kernel, found by the commonest literals."""
    total = FALSE
    while terms:
        ledger.check_deadline()
        if not all(terms):
            return TRUE
        kernel = terms
        while (literal := _commonest(kernel)) is not None:
            kernel = _cube_free([term for term in kernel if literal in term])
        if kernel is terms:
            return circuit.or_(total, circuit.any_(circuit.all_(sorted(term)) for term in terms))
        quotient = _divided(terms, kernel)
        if len(quotient) > 1:
            quotient = _cube_free(quotient)
        else:
            counts = Counter(literal for term in terms for literal in term & quotient[0])
            literal = max(sorted(counts), key=counts.__getitem__)
            quotient = [frozenset.intersection(*(term for term in terms if literal in term))]
        divisor = _divided(terms, quotient)
        products = {a | b for a in quotient for b in divisor}
        terms = [term for term in terms if term not in products]
        total = circuit.or_(total, circuit.and_(factor(circuit, quotient, ledger), factor(circuit, divisor, ledger)))
    return total


def _commonest(terms: list[_Term]) -> Signal | None:
    """A literal that the most terms share, if any do."""
    counts = Counter(literal for term in terms for literal in term)
    literal = max(sorted(counts), key=counts.__getitem__, default=None)
    return literal if literal is not None and counts[literal] > 1 else None


def _cube_free(terms: list[_Term]) -> list[_Term]:
    common = frozenset.intersection(*terms)
    return [term - common for term in terms]


def _divided(terms: list[_Term], divisor: list[_Term]) -> list[_Term]:
    """The algebraic quotient."""
    known = set(terms)
    candidates = [term - divisor[0] for term in terms if divisor[0] <= term]
    return [term for term in candidates if all(not term & other and term | other in known for other in divisor[1:])]
