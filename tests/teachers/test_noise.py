import numpy as np
import pytest

import nporacle as npo
from nporacle.circuits import FALSE, Circuit, all_points
from nporacle.errors import UsageError
from nporacle.ledger import Ledger
from nporacle.targets.target import CircuitTarget
from nporacle.teachers.asking import CountedTarget
from nporacle.teachers.counted import CountedTeacher
from nporacle.teachers.noise import NoisyTeacher
from nporacle.teachers.table import TableExaminer


def noisy_zeros(inputs, seed=0):
    circuit, rng = Circuit(inputs), np.random.default_rng(seed)
    circuit.add_outputs([FALSE, FALSE])
    source = CountedTarget(CircuitTarget(circuit), Ledger())
    table = TableExaminer(source, None)
    return NoisyTeacher(CountedTeacher(source, table, table, rng), 0.2, rng)


@pytest.mark.parametrize("inputs", [15, 64, 130])
def test_membership_flips_are_persistent_and_independent(inputs):
    teacher, points = noisy_zeros(inputs), np.pad(all_points(15), [(0, 0), (inputs - 15, 0)])
    flips = teacher.membership(points)
    assert (teacher.membership(points[::-3]) == flips[::-3]).all()
    assert flips.mean(axis=0) == pytest.approx([0.2, 0.2], abs=0.01)
    for both in (flips.all(axis=1), flips[::2] & flips[1::2], flips & noisy_zeros(inputs, 1).membership(points)):
        assert both.mean() == pytest.approx(0.04, abs=0.005)


def test_examples_and_tests_are_flipped_afresh():
    teacher = noisy_zeros(0)
    assert [draw(20_000)[1].mean() for draw in (teacher.examples, teacher.tests)] == pytest.approx([0.2] * 2, abs=0.01)


def test_no_hypothesis_is_accepted():
    teacher = noisy_zeros(2)
    for ask in (teacher.equivalence, teacher.check):
        with pytest.raises(UsageError):
            ask(Circuit(2), [0])


def test_a_journal_holds_the_true_answers(tmp_path):
    def target(x):
        return x[0] and x[3]

    npo.learn(target, inputs=6, learner="lmn", noise=0.3, epsilon=0.2, journal=tmp_path / "journal", journal_key="v1")
    result = npo.learn(target, inputs=6, learner="cdnf", journal=tmp_path / "journal", journal_key="v1")
    assert result.replayed >= 64
    assert result.circuit.simulate(all_points(6))[:, 0].tolist() == [target(x) for x in all_points(6)]
