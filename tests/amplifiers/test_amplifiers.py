import math

import pytest

from nporacle.amplifiers import AndOfOrs, Majority
from nporacle.circuits import Circuit, all_points
from nporacle.errors import UsageError


def table(amplifier):
    circuit = Circuit(amplifier.votes)
    circuit.add_output(amplifier.build(circuit, circuit.inputs))
    points = all_points(amplifier.votes)
    return points, circuit.simulate(points)[:, 0]


@pytest.mark.parametrize("votes", range(1, 13))
def test_majority_counts(votes):
    points, values = table(Majority(votes))
    assert (values == (2 * points.sum(axis=1) >= votes)).all()


def test_repeated_votes_keep_their_weight():
    circuit = Circuit(3)
    a, b, c = circuit.inputs
    circuit.add_output(Majority(9).build(circuit, [a, b, a, c, b, a, b, c, a]))
    assert (circuit.simulate(all_points(3))[:, 0] == (all_points(3) @ [4, 3, 2] >= 5)).all()


@pytest.mark.parametrize("amplifier", [Majority(1), Majority(6), Majority(11), AndOfOrs(3, 4), AndOfOrs(5, 2)])
@pytest.mark.parametrize("delta", [0.02, 0.25])
def test_the_error_is_that_of_the_circuit(amplifier, delta):
    points, values = table(amplifier)
    ones = points.sum(axis=1)
    false_one = (delta**ones * (1 - delta) ** (amplifier.votes - ones))[values].sum()
    false_zero = ((1 - delta) ** ones * delta ** (amplifier.votes - ones))[~values].sum()
    assert math.exp(amplifier.log_error(delta)) == pytest.approx(max(false_one, false_zero))


@pytest.mark.parametrize(("delta", "log_error"), [(0.01, -14), (1 / 16, -9), (1 / 400, -40)])
def test_no_smaller_and_of_ors_would_do(delta, log_error):
    best = AndOfOrs.least(delta, log_error)
    smaller = (AndOfOrs(ors, width) for width in range(1, 60) for ors in range(1, (best.votes - 1) // width + 1))
    assert best.log_error(delta) <= log_error
    assert all(amplifier.log_error(delta) > log_error for amplifier in smaller)


def test_fan_ins_for_errors_below_the_least_float():
    inputs = 2000
    assert 9 * inputs < Majority.least(0.25, -2 * inputs * math.log(2)).votes < 9.7 * inputs


@pytest.mark.parametrize("kind", [Majority, AndOfOrs])
def test_a_delta_near_one_half_is_refused(kind):
    with pytest.raises(UsageError, match="smaller delta"):
        kind.least(0.499, -30)
