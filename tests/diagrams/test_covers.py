import numpy as np
import pytest

from nporacle.circuits import Circuit, all_points
from nporacle.diagrams.covers import sum_of_products
from tests.support import random_circuit

POINTS = all_points(6)


def holds(cube):
    return np.all([POINTS[:, position] == value for position, value in cube] + [np.ones(64, bool)], axis=0)


@pytest.mark.parametrize("seed", range(30))
def test_the_cover_is_exact_prime_and_irredundant(seed):
    circuit = random_circuit(np.random.default_rng(seed), 6, 20)
    circuit.outputs = [circuit.parity(2 * node for node in range(len(circuit.kinds))[-4:])]
    function, cubes = circuit.simulate(POINTS)[:, 0], list(sum_of_products(circuit, 64))
    times_covered = sum(map(holds, cubes), np.zeros(64, int))
    assert np.array_equal(times_covered > 0, function)
    for cube in cubes:
        assert 1 in times_covered[holds(cube)]
        assert not any(function[holds(set(cube) - {literal})].all() for literal in cube)


def test_the_limit_is_exact():
    parity = Circuit(6)
    parity.add_output(parity.parity(parity.inputs))
    assert len(sum_of_products(parity, 32)) == 32
    assert sum_of_products(parity, 31) is None


@pytest.mark.parametrize("inputs", [500, 3000])
def test_wide_terms_are_shared_between_outputs(inputs):
    circuit = Circuit(inputs)
    circuit.add_outputs([circuit.all_(circuit.inputs)] * 2)
    assert sum_of_products(circuit, 1) == {tuple((position, True) for position in range(inputs)): [0, 1]}
