"""The fewest gates for a function of a few inputs, from the NP oracle."""

from nporacle.circuits import Circuit, all_points
from nporacle.encodings import Circuits, Example, Universal, VersionSpace
from nporacle.oracle import Oracles

__all__ = ["fewest_gates"]

# Past this size, a search seldom ends within its conflicts.
_MOST_GATES = 5
_CONFLICTS = 2_000


def fewest_gates(circuit: Circuit, oracles: Oracles) -> Circuit:
    """An equal circuit, smaller if the oracle soon finds one. `circuit` has one output, and needs all its inputs."""
    inputs, points = len(circuit.inputs), all_points(len(circuit.inputs))
    examples = list(map(Example, points, circuit.simulate(points)))
    while inputs <= circuit.gates <= _MOST_GATES + 2 and oracles.ledger.remaining("np"):
        universal = Universal(Circuits(min(circuit.gates - 1, _MOST_GATES)), inputs, oracles.ledger)
        space = VersionSpace(universal, oracles, examples)
        try:
            model = space.solver().solve(purpose="simplify", conflicts=_CONFLICTS).model
        finally:
            space.close()
        if model is None:
            break
        circuit = universal.concept(model.values(space.variables))
    return circuit
