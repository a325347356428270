import math

import numpy as np
import pytest

import nporacle as npo
from nporacle.circuits import all_points, random_points
from nporacle.errors import UsageError
from nporacle.families import concepts
from nporacle.families.fourier import full_tree, monotone_width_two, tribes
from nporacle.learners.fourier import LEARNERS
from nporacle.learners.fourier.boosting import boost
from nporacle.ledger import Ledger

FROM_EXAMPLES = ["lmn", "weak-monotone", "influence-tree"]


def true_error(result, target, bias=0.5):
    inputs = len(target.inputs)
    points = all_points(inputs) if inputs <= 16 else random_points(np.random.default_rng(99), 1 << 16, inputs)
    chances = np.where(points, bias, 1 - np.asarray(bias)).prod(axis=1)
    return (chances @ (result.circuit.simulate(points) != target.simulate(points)) / chances.sum()).max()


@pytest.mark.parametrize(
    ("learner", "noise"),
    [(name, 0) for name in LEARNERS] + [(name, 0.15) for name in [name for name in LEARNERS if name != "sieve"]],
)
def test_every_learner_keeps_its_promise(learner, noise):
    target = tribes(3, 4)
    target.add_inputs(20)
    target.add_output(target.inputs[30])
    result = npo.learn(target, learner=learner, epsilon=0.1, noise=noise)
    record = result.record()
    assert (record["status"], record["epsilon"], record["distribution"]) == ("approximate", 0.1, "uniform")
    assert record.get("noise", 0) == noise
    assert true_error(result, target) <= 0.1
    assert record["error"] == pytest.approx(true_error(result, target), abs=0.025)
    asked = {kind for kind, count in record["queries"].items() if count}
    assert asked == {"check", "example" if learner in FROM_EXAMPLES else "membership"}
    again = npo.learn(target, learner=learner, epsilon=0.1, noise=noise).record()
    assert again | {"seconds": 0} == record | {"seconds": 0}


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("lmn", {"rule": "monotone"}),
        ("lmn", {"rule": "monotone", "distribution": "unknown"}),
        ("lmn", {"hypothesis": "randomised"}),
        ("weak-monotone", {"distribution": "unknown"}),
        ("influence-tree", {}),
        ("occam", {"concept_class": "dnf:3"}),
        ("consistent", {"concept_class": "dnf:3", "teacher": "pac"}),
    ],
)
def test_biased_examples(learner, options):
    target, bias = tribes(3, 3), [0.8, 0.7, 0.9, 0.3, 0.6, 0.8, 0.5, 0.2, 0.9]
    result = npo.learn(target, learner=learner, bias=bias, epsilon=0.05, **options)
    assert result.status == "approximate"
    assert result.approximation.distribution.endswith("0.8, 0.7, 0.9, 0.3, 0.6, 0.8, 0.5, 0.2, 0.9")
    assert result.record()["bias"] == bias
    assert true_error(result, target, bias) <= 0.05


@pytest.mark.parametrize("options", [{"learner": "lmn"}, {"learner": "occam"}, {"learner": "cdnf", "teacher": "pac"}])
def test_examples_really_follow_the_bias(options):
    # Nearly always false under the uniform distribution, and nearly always true under this one.
    result = npo.learn(tribes(12, 1), bias=0.999, epsilon=0.05, **options)
    assert result.circuit.simulate([[1] * 12]).all()


@pytest.mark.parametrize("noise", [0, 0.1])
def test_lmn_learns_a_tree_that_degree_one_cannot(noise):
    target = full_tree(np.random.default_rng(0), 16, 4)
    assert true_error(npo.learn(target, learner="lmn", noise=noise, rule="tree", depth=4), target) <= 0.05
    failed = npo.learn(target, learner="lmn", noise=noise, degree=1, max_queries={"example": 100_000})
    assert (failed.status, failed.error, failed.circuit.outputs) == ("budget", None, [])
    assert failed.outputs[0].details["least_error"] > 0.1


@pytest.mark.parametrize("learner", ["mansour", "sieve"])
def test_dnf(learner):
    target = concepts.dnf(np.random.default_rng(1), 30, 8, 4)
    assert true_error(npo.learn(target, learner=learner), target) <= 0.05


def test_the_sieve_learns_a_width_two_program():
    target = monotone_width_two(np.random.default_rng(0), 30, 4, 2, 12)
    assert true_error(npo.learn(target, learner="sieve", rule="width-2"), target) <= 0.05


def test_boosting_reaches_its_bound_from_weak_parities():
    points = all_points(6)
    labels = tribes(2, 3).simulate(points)[:, 0]
    vote = boost(points, points, labels, 1 / 14, 0.01, Ledger())
    assert (vote.polynomial.sign().simulate(points)[:, 0] == labels).all()


def test_weak_learning_of_majority_beats_a_coin():
    target = concepts.threshold_circuit([1] * 41, 21)
    result = npo.learn(target, learner="weak-monotone")
    assert result.approximation.epsilon == 0.5 - 1 / (4 * 41)
    assert true_error(result, target) < result.approximation.epsilon


def test_a_clear_case_needs_no_large_test():
    result = npo.learn(concepts.dnf(np.random.default_rng(0), 1000, 1, 3), learner="weak-monotone")
    assert result.status == "approximate"
    assert result.queries.check < 2**17


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_hypothesis_just_over_epsilon_is_seldom_certified(noise):
    # The constant 0, which is offered first, errs on 1/16 = 0.0625 of the inputs.
    target = tribes(4, 1)
    results = [npo.learn(target, learner="lmn", epsilon=0.0624, delta=0.2, noise=noise, seed=s) for s in range(100)]
    assert sum(true_error(result, target) > 0.0624 for result in results) <= 20


def test_the_influence_tree_takes_negated_inputs():
    assert npo.learn("~a & b | ~c & d", learner="influence-tree").error == 0


def test_outputs_share_examples():
    target = tribes(2, 2)
    alone = npo.learn(target, learner="influence-tree").queries.example
    target.add_output(target.outputs[0])
    assert npo.learn(target, learner="influence-tree").queries.example == alone


def test_an_output_out_of_reach_ends_in_budget_and_the_other_is_kept():
    target = concepts.parity(np.random.default_rng(0), 200, 200)
    target.add_output(target.inputs[0])
    result = npo.learn(target, learner="lmn", degree=1)
    assert [output.status for output in result.outputs] == ["budget", "approximate"]
    assert "certified" in result.notes[0]


@pytest.mark.parametrize("learner", LEARNERS)
def test_limits(learner):
    target = concepts.threshold_circuit([1] * 41, 21)
    for kind in ("check", "example" if learner in FROM_EXAMPLES else "membership"):
        result = npo.learn(target, learner=learner, max_queries={kind: 100})
        assert result.status == "budget"
        assert getattr(result.queries, kind) <= 100
    assert "time limit" in npo.learn(target, learner=learner, epsilon=1e-3, timeout=1e-3).notes[0]


@pytest.mark.parametrize("learner", LEARNERS)
def test_constants_and_single_inputs(learner):
    for inputs, function in [(0, lambda x: 1), (1, lambda x: 0), (1, lambda x: x[0])]:
        assert npo.learn(function, inputs=inputs, learner=learner, epsilon=0.1).error == 0


@pytest.mark.parametrize("learner", LEARNERS)
def test_astronomical_theorems_are_refused_before_any_query(learner):
    with pytest.raises(UsageError, match=r"need 2\^\d+") as refusal:
        npo.learn(tribes(10, 20), learner=learner, theorem=True)
    assert not any(refusal.value.result.record()["queries"].values())


def test_theorems_that_fit_are_run():
    target = full_tree(np.random.default_rng(0), 6, 2)
    result = npo.learn(target, learner="lmn", rule="tree", depth=2, theorem=True)
    assert result.queries.example == math.ceil(4 * 22 / 0.05 * math.log(2 * 22 / 0.05))
    assert true_error(result, target) == 0
    for learner, size, epsilon in [("km", 2, 0.4), ("sieve", 1, 0.4), ("influence-tree", 1, 0.1)]:
        assert npo.learn("a | b", learner=learner, size=size, epsilon=epsilon, theorem=True).status == "approximate"


@pytest.mark.parametrize(
    "options",
    [
        {"noise": 0.1},
        {"learner": "occam", "noise": 0.1},
        {"learner": "cdnf", "teacher": "pac", "noise": 0.1},
        {"learner": "sieve", "noise": 0.1},
        {"learner": "lmn", "noise": 0.5},
        {"learner": "lmn", "noise": math.nan},
        {"bias": 0.3},
        {"learner": "km", "bias": 0.3},
        {"learner": "lmn", "bias": [0.3, 0.3, 0.3]},
        {"learner": "lmn", "bias": 0.3, "rule": "dnf", "size": 2},
        {"learner": "lmn", "rule": "dnf"},
        {"learner": "lmn", "size": 3},
        {"learner": "lmn", "teacher": "pac"},
        {"learner": "lmn", "check_epsilon": 0.1},
        {"learner": "lmn", "epsilon": 1e-8},
        {"learner": "km", "threshold": 1e-4},
    ],
)
def test_an_option_that_cannot_hold_is_refused(options):
    with pytest.raises(UsageError):
        npo.learn("a & b", **options)
