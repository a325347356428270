import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nporacle.circuits import FALSE, Circuit, all_points, random_points
from nporacle.circuits.arithmetic import add
from nporacle.ledger import Ledger
from nporacle.synthesis.netlist import Netlist
from nporacle.synthesis.polishing import polished_netlist
from nporacle.synthesis.rectifying import Rectifier
from nporacle.synthesis.window import Window
from tests.engine.targets import decoder
from tests.support import random_circuit

seeds = st.integers(0, 2**32)


def rectified(target, variable, points, patches):
    """The target without this input, and that circuit made right at the points with the input set."""
    old, usable = Circuit(len(target.inputs)), np.arange(len(target.inputs)) != variable
    old.add_outputs(old.include(target, [x if keep else FALSE for x, keep in zip(old.inputs, usable, strict=True)]))
    points, start = points | ~usable, Netlist.of(old)
    guard, rng = [target.inputs[variable]], np.random.default_rng(0)
    rectifier = Rectifier(points, target.simulate(points), guard, usable, lambda steps: None, rng)
    return start, rectifier.rectified(start, start.widths(), patches)


@given(seeds)
@settings(max_examples=30)
def test_patches_on_a_whole_table_give_the_target(seed):
    target, points = random_circuit(np.random.default_rng(seed), 7, 60, 4), all_points(7)
    assert (rectified(target, 0, points, 1000)[1].simulate(points) == target.simulate(points)).all()


def test_a_carry_is_corrected_once_for_every_output():
    target = Circuit(17)
    target.add_outputs(add(target, [target.inputs[1:9], target.inputs[9:], target.inputs[:1]]))
    start, found = rectified(target, 0, random_points(np.random.default_rng(1), 256, 17), 2)
    assert len(found.gates) <= len(start.gates) + 8
    assert (found.simulate(all_points(17)) == target.simulate(all_points(17))).all()


def test_a_new_member_of_shared_parities_is_folded_into_old_ones():
    target, rng = decoder(12, 5), np.random.default_rng(1)
    for variable in range(17):
        start, found = rectified(target, variable, random_points(rng, 512, 17), 8)
        assert len(found.gates) <= len(start.gates) + 24
        assert (found.simulate(all_points(17)) == target.simulate(all_points(17))).all()


@given(seeds)
@settings(max_examples=30)
def test_a_window_can_be_changed_and_closed(seed):
    rng, points = np.random.default_rng(seed), all_points(10)
    whole, chosen = Netlist.of(random_circuit(rng, 10, 50, 8)), np.arange(8) == 0
    window, expected = Window(whole, chosen, rng.random(10) < 0.3), whole.simulate(points)
    assert (window.labels(points, expected) == window.netlist.simulate(points)).all()
    changed = polished_netlist(window.netlist, Ledger(), rng)[0]
    changed = changed._replace(outputs=changed.outputs ^ (np.arange(len(changed.outputs)) == 0))
    assert (window.closed(changed).simulate(points) == expected ^ chosen).all()
