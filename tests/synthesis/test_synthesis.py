import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nporacle.circuits import Circuit, all_points, random_points
from nporacle.circuits.arithmetic import add
from nporacle.diagrams import Diagram
from nporacle.diagrams.collapse import collapse
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.synthesis import Function, synthesise
from nporacle.synthesis.exact import fewest_gates
from nporacle.synthesis.factoring import factored
from nporacle.synthesis.reshaping import reshaped
from tests.support import random_circuit, truth_table

seeds = st.integers(0, 2**32)


def diagram_of(circuit, order=None):
    store, roots = collapse(circuit, range(len(circuit.inputs)) if order is None else order, 1 << 16, Ledger())
    return store.diagram(roots).trimmed()


def synthesised(circuit, orders):
    diagrams = [diagram_of(circuit.cone([position]), order) for position, order in enumerate(orders)]
    functions = [Function(diagram, diagram.circuit(len(circuit.inputs))) for diagram in diagrams]
    with Oracles(None, Ledger()) as oracles:
        return synthesise(functions, oracles, np.random.default_rng(0))


@given(seeds)
def test_each_construction_keeps_the_function(seed):
    circuit = random_circuit(np.random.default_rng(seed), 8, 50)
    diagram = diagram_of(circuit)
    built = [reshaped(diagram, 8, Ledger(), 10**9, linear) for linear in (False, True)] + [
        factored(diagram, 8, Ledger())
    ]
    assert all(truth_table(other) == truth_table(circuit) for other in built if other is not None)


@given(seeds)
@settings(max_examples=15)
def test_outputs_learned_in_different_orders_keep_their_places(seed):
    rng = np.random.default_rng(seed)
    circuit = random_circuit(rng, 9, 60, 5)
    assert truth_table(synthesised(circuit, [rng.permutation(9).tolist() for _ in range(5)])) == truth_table(circuit)


def test_an_adder_shares_its_carries_from_whichever_end_it_was_learned():
    circuit = Circuit(32)
    circuit.add_outputs(add(circuit, [circuit.inputs[::2], circuit.inputs[1::2]]))
    points = random_points(np.random.default_rng(0), 1000, 32)
    for order in (range(32), range(31, -1, -1)):
        small = synthesised(circuit, [order] * 17)
        assert small.gates <= 1.2 * circuit.gates
        assert (small.simulate(points) == circuit.simulate(points)).all()


def test_factoring_finds_a_product_of_sums():
    circuit = Circuit(6)
    a, b, c, d, e, f = circuit.inputs
    circuit.add_output(circuit.or_(circuit.and_(circuit.or_(a, c), circuit.or_(b, d)), circuit.and_(e, f)))
    assert factored(diagram_of(circuit), 6, Ledger()).gates == 5


def test_the_oracle_finds_the_four_gates_of_a_majority():
    circuit = Diagram.of_table(all_points(3).sum(axis=1, keepdims=True) > 1).circuit(3)
    with Oracles(None, ledger := Ledger()) as oracles:
        least = fewest_gates(circuit, oracles)
    assert (circuit.gates, least.gates) == (5, 4)
    assert truth_table(least) == truth_table(circuit)
    assert ledger.queries.np == 2
