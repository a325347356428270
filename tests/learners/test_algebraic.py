import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nporacle as npo
from nporacle.circuits import Circuit, all_points, random_points
from nporacle.diagrams import Diagram
from nporacle.diagrams.field import Field
from nporacle.errors import UsageError
from nporacle.families import algebraic
from tests.support import random_circuit, truth_table

seeds = st.integers(0, 2**32)

CLASSES = {
    "MOD2 of MOD3": (2, lambda rng, n: algebraic.mod_of_mods(rng, n, 4, 2, 3)),
    "MOD3 of MOD2": (3, lambda rng, n: algebraic.mod_of_mods(rng, n, 5, 3, 2)),
    "MOD5 of MOD4": (5, lambda rng, n: algebraic.mod_of_mods(rng, n, 2, 5, 4)),
    "MOD2 of thresholds": (2, lambda rng, n: algebraic.mod_of_thresholds(rng, n, 3, 2)),
    "MOD3 of thresholds": (3, lambda rng, n: algebraic.mod_of_thresholds(rng, n, 2, 3)),
    "S3": (3, lambda rng, n: algebraic.permutation_program(rng, n, n + 6, "S3")),
    "A4": (2, lambda rng, n: algebraic.permutation_program(rng, n, n + 6, "A4")),
    "combination": (2, lambda rng, n: algebraic.combination(rng, [algebraic.mod_of_mods(rng, n, 2) for _ in range(2)])),
}


def inner_product(rng, pairs):
    circuit = Circuit(2 * pairs)
    inputs = rng.permutation(circuit.inputs).tolist()
    circuit.add_output(circuit.parity(map(circuit.and_, inputs[::2], inputs[1::2])))
    return circuit


@given(seeds, st.sampled_from(["obdd", "automaton"]), st.sampled_from(["given", "learned"]), st.integers(1, 11))
def test_any_small_circuit_is_learned(seed, learner, order, inputs):
    target = random_circuit(np.random.default_rng(seed), inputs, 50, 3)
    result = npo.learn(target, learner=learner, order=order, seed=seed, teacher=("random", "first")[seed % 2])
    assert result.status == "proved"
    assert truth_table(result.circuit) == truth_table(target)


@pytest.mark.parametrize("name", CLASSES)
def test_the_theorems_classes_are_learned_within_the_ranks(name):
    (prime, generate), rng = CLASSES[name], np.random.default_rng(1)
    target = generate(rng, 14)
    table = target.simulate(all_points(14))[:, 0]
    assert 0 < table.sum() < len(table)
    result = npo.learn(target, learner="automaton", prime=prime, order="given")
    assert (result.circuit.simulate(all_points(14))[:, 0] == table).all()
    ranks = [len(Field(prime).echelon(table.reshape(1 << k, -1).astype(int))[1]) for k in range(15)]
    assert result.outputs[0].details["states"] <= sum(ranks)
    assert result.queries.equivalence <= result.bounds["equivalence"] <= sum(ranks)


def test_an_automaton_learns_what_no_diagram_can_hold():
    target = algebraic.mod_of_mods(np.random.default_rng(0), 64, 12)
    result = npo.learn(target.simulate, inputs=64, vectorized=True, learner="automaton", checks=4096)
    assert result.status == "approximate"
    assert result.outputs[0].details["rank"] <= 2 * 12 + 1
    points = random_points(np.random.default_rng(1), 20_000, 64)
    assert (result.circuit.simulate(points) == target.simulate(points)).all()


def test_the_given_order_yields_the_least_diagram_in_that_order():
    target = inner_product(np.random.default_rng(0), 6)
    result = npo.learn(target, learner="obdd", order="given")
    assert result.outputs[0].details["nodes"] == Diagram.of_table(target.simulate(all_points(12))).decisions


def test_the_order_of_shuffled_pairs_is_found():
    result = npo.learn(inner_product(np.random.default_rng(0), 30), learner="obdd")
    assert (result.status, result.outputs[0].details["nodes"]) == ("proved", 60)
    assert result.queries.membership < 100_000


@given(seeds, st.integers(2, 3))
@settings(max_examples=10)
def test_width_two_programs_need_no_membership_query(seed, sinks):
    target = algebraic.width_two_program(np.random.default_rng(seed), 8, 16, sinks)
    result = npo.learn(target, learner="parity-list", sinks=sinks, seed=seed)
    assert truth_table(result.circuit) == truth_table(target)
    assert result.queries.membership == 0
    assert result.queries.equivalence <= result.bounds["equivalence"]


def test_a_parity_list_grows_its_degree_unless_it_is_fixed():
    assert npo.learn("a & b ^ c & d", learner="parity-list", sinks=1).status == "no-concept"
    assert npo.learn("a & b ^ c & d", learner="parity-list").outputs[0].details["degree"] == 2
    with pytest.raises(UsageError, match="monomials"):
        npo.learn(inner_product(np.random.default_rng(0), 30), learner="parity-list", sinks=3)
