import numpy as np
import pytest
from pysat.solvers import Solver

from nporacle.circuits import FALSE, Circuit, all_points
from nporacle.circuits.clauses import Encoder
from tests.support import random_circuit, truth_table


class Sink:
    def __init__(self):
        self.variables, self.clauses = 0, []

    def new_variable(self):
        self.variables += 1
        return self.variables

    def add_clause(self, literals):
        self.clauses.append(list(literals))

    def models(self, literals):
        """The values of `literals` in every model, with repeats."""
        mentions = [[variable, -variable] for variable in range(1, self.variables + 1)]
        with Solver("minisat22") as solver:
            solver.append_formula(self.clauses + mentions)
            return sorted([(model[abs(x) - 1] > 0) == (x > 0) for x in literals] for model in solver.enum_models())


@pytest.mark.parametrize("seed", range(30))
def test_one_model_for_each_input_when_encoded_in_steps(seed):
    circuit, sink = random_circuit(np.random.default_rng(seed), 4, 20, 4), Sink()
    encoder = Encoder(circuit, sink)
    literals = encoder.literals(circuit.inputs) + [encoder.literal(signal) for signal in circuit.outputs]
    assert sink.models(literals) == np.hstack([all_points(4), truth_table(circuit)]).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_require_keeps_exactly_the_true_points(seed):
    circuit, sink = random_circuit(np.random.default_rng(seed), 5, 12, 2), Sink()
    encoder = Encoder(circuit, sink)
    inputs = encoder.literals(circuit.inputs)
    encoder.literal(circuit.outputs[1])
    encoder.require(circuit.outputs[0])
    assert sink.models(inputs) == all_points(5)[np.array(truth_table(circuit))[:, 0]].tolist()


def test_requiring_false_leaves_no_model():
    sink = Sink()
    Encoder(Circuit(), sink).require(FALSE)
    assert sink.models([]) == []


def test_depth_100_000():
    circuit, sink = Circuit(3), Sink()
    signal, (values, b, c) = circuit.inputs[0], all_points(3).T
    for level in range(100_000):
        signal = circuit.xor(signal, circuit.inputs[1]) if level % 2 else circuit.and_(signal ^ 1, circuit.inputs[2])
        values = values ^ b if level % 2 else ~values & c
    circuit.add_output(signal)
    assert circuit.cone().gates == 100_000
    assert np.array_equal(circuit.simulate(all_points(3))[:, 0], values)
    encoder = Encoder(circuit, sink)
    assert sink.models(encoder.literals([*circuit.inputs, signal])) == np.column_stack([all_points(3), values]).tolist()
