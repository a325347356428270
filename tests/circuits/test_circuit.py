from itertools import product

import numpy as np
import pytest

from nporacle.circuits import FALSE, TRUE, Circuit, Node, all_points, random_points
from nporacle.errors import UsageError
from tests.support import random_circuit, truth_table


def evaluate(circuit, point):
    values = dict(zip((signal >> 1 for signal in circuit.inputs), map(int, point), strict=True)) | {0: 0}
    for node, kind in enumerate(circuit.kinds):
        if kind >= Node.AND:
            a, b = (values[signal >> 1] ^ (signal & 1) for signal in (circuit.left[node], circuit.right[node]))
            values[node] = a & b if kind is Node.AND else a ^ b
    return [bool(values[signal >> 1] ^ (signal & 1)) for signal in circuit.outputs]


def test_gates_on_every_mix_of_constants_and_literals():
    circuit = Circuit(3)
    circuit.add_outputs(range(8))
    columns = circuit.simulate(all_points(3)).T
    for a, b, c in product(range(8), repeat=3):
        x, y, z, trio = columns[a], columns[b], columns[c], [a, b, c]
        circuit.outputs = [circuit.mux(*trio), circuit.all_(trio), circuit.any_(trio), circuit.parity(trio)]
        assert np.array_equal(circuit.simulate(all_points(3)).T, [np.where(x, y, z), x & y & z, x | y | z, x ^ y ^ z])


def test_equal_gates_are_shared():
    circuit = Circuit(2)
    a, b = circuit.inputs
    assert circuit.and_(a, b) == circuit.and_(b, a) != circuit.xor(a, b) == circuit.xor(b ^ 1, a ^ 1)
    assert (circuit.all_([]), circuit.any_([]), circuit.parity([])) == (TRUE, FALSE, FALSE)


@pytest.mark.parametrize("count", [0, 1, 63, 64, 65, 2100])
def test_simulation_matches_one_point_at_a_time(count):
    rng = np.random.default_rng(count)
    circuit, points = random_circuit(rng, 9, 40, 5), random_points(rng, count, 9)
    assert circuit.simulate(points).tolist() == [evaluate(circuit, point) for point in points]


def test_simulation_refuses_the_wrong_width():
    with pytest.raises(UsageError, match="rows of 2"):
        Circuit(2).simulate([[1, 0, 1]])


@pytest.mark.parametrize("seed", range(10))
def test_cone_and_include(seed):
    circuit = random_circuit(np.random.default_rng(seed), 4, 25, 3)
    table = truth_table(circuit)
    assert truth_table(circuit.cone([2, 0])) == [[row[2], row[0]] for row in table]
    cofactor = Circuit(3)
    cofactor.add_outputs(cofactor.include(circuit, [TRUE, *cofactor.inputs]))
    assert truth_table(cofactor) == table[8:]
