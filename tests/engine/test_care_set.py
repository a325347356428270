"""Partial functions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nporacle as npo
from nporacle.circuits import all_points, random_points
from tests.support import CASES, random_circuit, truth_table

SAMPLES = CASES / "files" / "samples.pla"


@pytest.mark.parametrize("options", [{}, {"concept_class": "dnf:2"}, {"learner": "splitter", "concept_class": "dnf:2"}])
def test_samples_give_the_function_behind_them(options):
    result = npo.learn(SAMPLES, **options)
    assert (result.status, result.record()["partial"]) == ("proved", True)
    assert "care set" in result.notes[0]
    assert truth_table(result.circuit) == truth_table(npo.read_circuit(CASES / "files" / "samples.expected.pla"))


def test_dont_cares_are_used_unless_they_are_read_as_zeros():
    bcd = CASES / "files" / "bcd.pla"
    assert npo.learn(bcd).circuit.outputs == [2]
    assert truth_table(npo.learn(bcd, dont_cares="zero").circuit) == [[row in (8, 9)] for row in range(16)]


@pytest.mark.parametrize("learner", ["lmn", "occam", "two-sided", "monotone"])
def test_a_learner_that_would_take_them_for_zeros_is_refused(learner):
    with pytest.raises(npo.NporacleError, match="--dont-cares zero"):
        npo.learn(SAMPLES, learner=learner)


@given(st.integers(0, 2**32), st.sampled_from([5, 9, 18]), st.sampled_from(["auto", "obdd", "cdnf"]))
@settings(max_examples=20)
def test_every_specified_value_is_kept(seed, inputs, learner):
    target = random_circuit(np.random.default_rng(seed), inputs, 30, 6)
    both, care = target.cone(), target.outputs[3:]
    target.outputs, target.output_names = target.outputs[:3], target.output_names[:3]
    target.restrict(care)
    result, table = npo.learn(target, learner=learner), both.simulate(all_points(inputs))
    assert result.status == "proved"
    assert not ((result.circuit.simulate(all_points(inputs)) != table[:, :3]) & table[:, 3:]).any()


def test_wide_samples_are_fitted_by_few_gates(tmp_path):
    points = random_points(np.random.default_rng(1), 1500, 40)
    labels = points[:, 3] & ~points[:, 17] | points[:, 30] & points[:, 8] & points[:, 21]
    rows = "".join(
        f"{''.join(map(str, row * 1))} {label:d}\n" for row, label in zip(points, labels.tolist(), strict=True)
    )
    (tmp_path / "rows.pla").write_text(f".i 40\n.o 1\n.type fr\n{rows}.e\n")
    result = npo.learn(tmp_path / "rows.pla")
    assert (result.status, result.circuit.gates) == ("proved", 4)
    assert (result.circuit.simulate(points)[:, 0] == labels).all()
