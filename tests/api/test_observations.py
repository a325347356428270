import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from nporacle import NporacleError, parse_formula, read_circuit
from nporacle.api.fitting import learn_from_observations as fit
from nporacle.api.observations import Observations
from nporacle.circuits import all_points, random_points
from tests.support import CASES, run_cli

FILES = CASES / "files"
EVERY = all_points(16)


def observed(function, rows, inputs=16, noise=0):
    rng = np.random.default_rng(1)
    points = random_points(rng, rows, inputs)
    return Observations(points, function(points) ^ (rng.random(rows) < noise))


def true_error(result, function):
    return np.mean(result.circuit.simulate(EVERY)[:, 0] != function(EVERY))


def is_less(x):
    return x[:, :8] @ (1 << np.arange(8)) < x[:, 8:] @ (1 << np.arange(8))


@pytest.mark.parametrize("concept_class", ["dnf", None])
@pytest.mark.parametrize(("name", "outputs"), [("samples.csv", ["y"]), ("samples.pla", None)])
def test_the_samples_give_their_function_and_do_not_claim_it(name, outputs, concept_class):
    result = fit(FILES / name, outputs=outputs, concept_class=concept_class)
    assert np.array_equal(result.circuit.simulate(EVERY), read_circuit(FILES / "samples.expected.pla").simulate(EVERY))
    [entry] = result.record()["outputs"]
    assert (entry["status"], entry["fitted_rows"], entry["unseen_rows"]) == ("approximate", 320, 80)
    assert entry["epsilon"] == pytest.approx(1 - 0.05 ** (1 / 80))


@pytest.mark.parametrize(
    ("function", "learner"),
    [
        (lambda x: x[:, 1:12].sum(axis=1) % 2 == 0, "parity"),
        (lambda x: x.sum(axis=1) >= 9, "symmetric"),
        (lambda x: (x[:, 0] | x[:, 1] | x[:, 2]) & (x[:, 3] | ~x[:, 4]), "consistent"),
    ],
)
def test_the_default_finds_simple_functions_exactly(function, learner):
    result = fit(observed(function, 1000))
    assert (result.outputs[0].details["learner"], true_error(result, function)) == (learner, 0)


@pytest.mark.parametrize("learner", ["auto", "tree", "lmn"])
def test_a_comparison_is_learned_closely(learner):
    result = fit(observed(is_less, 3000), learner=learner)
    assert true_error(result, is_less) < (0.08 if learner == "lmn" else 0.02)


def test_noise_is_not_fitted():
    def hidden(x):
        return x[:, 0] ^ x[:, 5] ^ x[:, 9] ^ (x[:, 2] & x[:, 3])

    result = fit(observed(hidden, 3000, noise=0.1), contradictions="majority")
    assert (true_error(result, hidden), result.circuit.gates < 20) == (0, True)


def test_epsilon_comes_from_unseen_rows_even_if_every_row_is_repeated():
    rng = np.random.default_rng(0)
    points, labels = random_points(rng, 600, 40), rng.random(600) < 0.5
    result = fit(Observations(np.tile(points, (5, 1)), np.tile(labels, 5)), learner="tree")
    figures, promise = result.outputs[0].details, result.approximation
    wrong = round(figures["error"] * figures["unseen_rows"])
    assert binom.cdf(wrong, figures["unseen_rows"], promise.epsilon) == pytest.approx(promise.delta)
    assert promise.epsilon > 0.5
    in_all = (result.circuit.simulate(points)[:, 0] != labels).sum()
    assert in_all == wrong + round(figures["fitted_error"] * figures["fitted_rows"])


@pytest.mark.parametrize("inputs", [1, 4, 7])
def test_a_whole_table_is_fitted_and_has_no_epsilon(inputs):
    labels = np.random.default_rng(inputs).random((1 << inputs, 2)) < 0.5
    result = fit(Observations(all_points(inputs), labels))
    assert np.array_equal(result.circuit.simulate(all_points(inputs)), labels)
    assert (result.status.value, result.approximation) == ("approximate", None)


def test_a_data_frame_of_words():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(1 << 62, 1 << 63, 300), "b": rng.integers(0, 4, 300), "note": 0.5})
    frame["y"] = (frame.a ^ frame.b) & 3
    circuit = fit(Observations(frame, "y", inputs="a:63,b:2", returns="y:2"), outputs=["y[1]"]).circuit
    assert (circuit.output_names, circuit.gates) == (["y[1]"], 1)
    assert circuit.outputs == circuit.include(parse_formula("p ^ q"), [circuit.inputs[1], circuit.inputs[64]])


def test_a_class_is_told_the_names_of_the_columns():
    rows = [(a, b) for a in range(4) for b in range(4)]
    result = fit(Observations(rows, [(a ^ b) & 1 for a, b in rows], inputs="a:2,b:2"), concept_class="program:1")
    assert (result.status, result.circuit.gates) == ("approximate", 1)


def test_no_concept_and_a_spent_budget():
    rows = observed(is_less, 300)
    assert fit(rows, concept_class="dnf:1").status.value == fit(rows, learner="parity").status.value == "no-concept"
    assert fit(rows, max_queries={"np": 3}).status.value == "budget"


def test_from_the_command_line(tmp_path):
    run = run_cli("learn", FILES / "samples.csv", "--outputs", "y", "--class", "dnf", "-o", tmp_path / "fit.pla")
    assert (run.returncode, run.stdout.split(":")[0]) == (0, "approximate")
    assert run_cli("check", tmp_path / "fit.pla", FILES / "samples.expected.pla", "--by-position").returncode == 0


def test_contradictions_are_named(tmp_path):
    (path := tmp_path / "rows.csv").write_text("a,b,y\n0,0,0\n1,0,1\n\n1,0,1\n1,1,0\n1,0,0\n")
    with pytest.raises(NporacleError, match="lines 3 and 7 have the same inputs, but differ in 'y'"):
        fit(path, outputs=["y"])
    assert fit(path, outputs=["y"], contradictions="majority").circuit.simulate([[1, 0]]).tolist() == [[True]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit(FILES / "samples.csv"), "--outputs"),
        (lambda: fit(FILES / "samples.expected.pla"), "has a -"),
        (lambda: fit(FILES / "samples.pla", learner="halving"), "answer no query"),
        (lambda: fit(FILES / "samples.pla", epsilon=0.1), "'epsilon' does not apply"),
        (lambda: fit(FILES / "samples.pla", holdout=2), "holdout"),
        (lambda: Observations([[0, 1], [1]], [0, 1]), "one length"),
        (lambda: Observations([[0, 1]], [0, 1]), "1 points, but 2 labels"),
        (lambda: Observations([[0, 1], [0, 0.5]], [0, 1]), "row 1.*'x1' has '0.5'"),
        (lambda: Observations(np.array([[1, -1]]), [0]), "not 0 or 1"),
        (lambda: Observations([], []), "no observations"),
        (lambda: Observations(None, None), "arrays or data frames"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(NporacleError, match=cause):
        call()
