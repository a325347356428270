import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nporacle as npo
from nporacle.circuits import Circuit
from nporacle.circuits.arithmetic import add
from nporacle.engine.strategies.diagram import Diagrams
from nporacle.engine.strategies.parities import Parities
from nporacle.engine.strategies.rectification import Rectification
from tests.engine.targets import agree, decoder, multiplier, shuffled, winners
from tests.support import random_circuit


def adder_behind_multiplexers(width=7):
    target = Circuit(3 * width + 2)
    a, b, c = (target.inputs[k * width : (k + 1) * width] for k in range(3))
    select, invert = target.inputs[-2:]
    operand = [target.xor(invert, target.mux(select, x, y)) for x, y in zip(b, c, strict=True)]
    target.add_outputs(add(target, [a, operand])[: width + 1])
    return shuffled(target)


@pytest.mark.parametrize(("make", "strategy"), [(adder_behind_multiplexers, Rectification), (decoder, Parities)])
def test_outputs_share_the_logic_that_they_share_in_the_target(make, strategy):
    target = make()
    result = npo.learn(target, schedule=[(strategy(), 1 << 20)])
    assert result.status == "proved"
    assert result.circuit.gates <= 1.25 * target.gates
    assert agree(result.circuit, target)


def test_a_decoder_is_found_as_a_black_box():
    target = decoder()
    result = npo.learn(target.simulate, inputs=30, vectorized=True)
    assert (result.status, winners(result)) == ("approximate", {"parities"})
    assert agree(result.circuit, target)


def test_a_rare_exception_to_the_parities_is_not_lost():
    target = decoder(12, 5)
    target.outputs[0] = target.xor(target.outputs[0], target.all_(target.inputs))
    result = npo.learn(target, schedule=[(Parities(), 1 << 15), (Diagrams(), 1 << 22)])
    ones = np.ones((1, 17), np.bool_)
    assert result.status == "proved"
    assert (result.circuit.simulate(ones) == target.simulate(ones)).all()


@given(st.integers(0, 2**32))
@settings(max_examples=5)
def test_rectification_proves_any_small_circuit(seed):
    target = random_circuit(np.random.default_rng(seed), 20, 40, 3)
    result = npo.learn(target, seed=seed, schedule=[(Rectification(), 1 << 20)])
    assert result.status == "proved"
    assert agree(result.circuit, target)


def test_very_many_small_outputs_are_learned_together():
    rng, target = np.random.default_rng(0), Circuit(60)
    for _ in range(2000):
        target.add_output(target.mux(*rng.permutation(target.inputs)[:3].tolist()))
    result = npo.learn(target)
    assert (result.status, winners(result)) == ("proved", {"table"})
    assert agree(result.circuit, target)
    assert result.queries.equivalence < 10


def test_cheap_outputs_do_not_wait_for_a_hard_one():
    rng, target = np.random.default_rng(0), Circuit(64)
    product = target.include(multiplier(12), target.inputs[:24])
    target.add_output(target.and_(product[11], product[13]))
    for _ in range(50):
        target.add_output(target.parity(rng.permutation(target.inputs)[:9].tolist()))
    result = npo.learn(target, max_queries={"membership": 30_000})
    assert [output.status for output in result.outputs] == ["budget"] + ["proved"] * 50
