import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nporacle as npo
from nporacle.circuits import Circuit, all_points
from nporacle.encodings import DNF, Universal, VersionSpace
from nporacle.errors import TargetError, UsageError
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.sampling.rejection import RejectionSampler
from nporacle.spectra.product import Product
from nporacle.targets.target import CircuitTarget
from nporacle.teachers.adversary import Adversary
from nporacle.teachers.asking import CountedTarget
from nporacle.teachers.cache import CachedTeacher
from nporacle.teachers.counted import CountedTeacher
from nporacle.teachers.interface import Accepted
from nporacle.teachers.miter import MiterExaminer
from nporacle.teachers.sampled import Checking, SampledExaminer
from nporacle.teachers.table import TableExaminer
from tests.support import random_circuit


def counted(circuit, ledger):
    return CountedTarget(CircuitTarget(circuit), ledger)


def examiner(kind, target, oracles, rng, least=False):
    if kind == "table":
        return TableExaminer(counted(target, oracles.ledger), None if least else rng)
    return MiterExaminer(target, oracles, rng, least)


@pytest.mark.parametrize("kind", ["table", "miter"])
@given(seed=st.integers(0, 10_000), least=st.booleans())
def test_counterexamples_are_real_and_the_first_is_least(kind, seed, least):
    rng = np.random.default_rng(seed)
    target, hypothesis, points = random_circuit(rng, 8, 12, 3), random_circuit(rng, 8, 12, 2), all_points(8)
    wrong = points[(target.simulate(points)[:, [2, 0]] != hypothesis.simulate(points)).any(axis=1)].tolist()
    with Oracles(None, Ledger()) as oracles:
        teacher = examiner(kind, target, oracles, rng, least)
        answer = teacher.examine(hypothesis, [2, 0])
        assert teacher.examine(target.cone([1]), [1]) == Accepted()
    if wrong:
        assert answer.point.tolist() in (wrong[:1] if least else wrong)
        assert answer.labels.tolist() == target.simulate([answer.point])[0, [2, 0]].tolist()
    else:
        assert answer == Accepted()


def test_a_rare_counterexample_is_found_and_varies():
    target, hypothesis = Circuit(60), Circuit(60)
    target.add_output(target.all_(target.inputs[:30]))
    hypothesis.add_output(0)
    with Oracles(None, Ledger()) as oracles:
        teacher = MiterExaminer(target, oracles, np.random.default_rng(0))
        points = np.array([teacher.examine(hypothesis, [0]).point for _ in range(40)])
    assert points[:, :30].all()
    assert 0.2 < points[:, 30:].mean() < 0.8


@pytest.mark.parametrize("kind", ["table", "miter"])
def test_the_adversary_rules_out_the_fewest_concepts(kind):
    rng, points = np.random.default_rng(3), all_points(4)
    target = npo.parse_formula("a & ~b & (c | ~c) & d")
    universal = Universal(DNF(1), 4)
    with Oracles(None, Ledger()) as oracles:
        members = RejectionSampler(VersionSpace(universal, oracles), rng).members()
        agrees = np.array([universal.concept(m).simulate(points) == target.simulate(points) for m in members])[..., 0]
        adversary = Adversary(examiner(kind, target, oracles, rng), DNF(1), oracles, rng)
        for _ in range(6):
            hypothesis = random_circuit(rng, 4, 5)
            wrong = (hypothesis.simulate(points) != target.simulate(points))[:, 0]
            index = points.tolist().index(adversary.examine(hypothesis, [0]).point.tolist())
            assert wrong[index]
            assert agrees[:, index].sum() == agrees[:, wrong].sum(axis=0).max()
            agrees = agrees[agrees[:, index]]
    assert adversary.estimated == 0


def test_an_adversary_that_samples_says_so():
    result = npo.learn(
        " & ".join("abcdefghijklmnopqr"),
        learner="consistent",
        concept_class="dnf:1",
        teacher="adversarial",
        max_queries={"equivalence": 3},
    )
    assert any("on samples" in note for note in result.notes)


def test_sampled_tests_pass_a_bad_hypothesis_no_more_often_than_delta():
    target, hypothesis = Circuit(20), Circuit(20)
    target.add_output(target.all_(target.inputs[:4]))
    hypothesis.add_output(0)
    checking = Checking(test_error=1 / 16.01, delta=0.2)
    answers = [
        SampledExaminer(counted(target, Ledger()), 1, checking, rng, Product(20)).examine(hypothesis, [0])
        for rng in np.random.default_rng(0).spawn(400)
    ]
    # The first query is given half of δ.
    assert 15 < sum(isinstance(answer, Accepted) for answer in answers) < 55


def test_checks_meet_a_long_term_that_uniform_inputs_would_miss():
    target, hypothesis, ledger = Circuit(60), Circuit(60), Ledger()
    target.add_output(target.all_(target.inputs[:40]))
    hypothesis.add_output(0)
    checker = SampledExaminer(counted(target, ledger), 1, Checking(), np.random.default_rng(0))
    assert checker.examine(hypothesis, [0]).point[:40].all()
    assert ledger.queries.check < 1000
    assert checker.examine(target, [0]).approximation.epsilon < 1e-4


def test_the_cache_keeps_repeats_from_being_counted():
    rng, ledger = np.random.default_rng(0), Ledger()
    target = random_circuit(rng, 8, 30, 9)
    table = TableExaminer(counted(target, ledger), rng)
    teacher = CachedTeacher(CountedTeacher(counted(target, ledger), table, table, rng))
    for rows in ([0, 5, 5, 255], [], [255, 7, 0]):
        assert (teacher.membership(all_points(8)[rows]) == target.simulate(all_points(8)[rows])).all()
    assert ledger.queries.membership == 4


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ~x[0], "returned -1"),
        (lambda x: None, "returned None"),
        (lambda x: "1", "returned '1'"),
        (lambda x: x[3], "on input 000, raised IndexError"),
        (lambda x: [1] * (1 + x[1]), "2 bits, but 1 before"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(TargetError, match=message):
        npo.learn(function, inputs=3, learner="consistent")


def test_the_least_counterexample_needs_an_exact_teacher():
    with pytest.raises(UsageError, match="needs a circuit"):
        npo.learn(lambda x: x[0], inputs=30, learner="consistent", teacher="first")
