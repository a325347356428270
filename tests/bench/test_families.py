"""Targets have the size that they claim, by a published table and by the solver."""

import pytest

import nporacle as npo
from nporacle.circuits import all_points
from nporacle.errors import UsageError
from nporacle.families.least_circuits import computable
from nporacle.families.registry import make_member


def test_least_sizes_agree_with_knuths_table():
    counts = [int(computable(gates).sum()) for gates in range(7)]
    assert [b - a for a, b in zip([0, *counts], counts, strict=False)] == [10, 60, 456, 2474, 10624, 24184, 25008]


@pytest.mark.parametrize(
    ("family", "values", "smaller"),
    [
        ("circuit", {"inputs": 3, "gates": 4}, "circuit:3"),
        ("circuit", {"inputs": 5, "gates": 5}, "circuit:4"),
        ("circuit", {"inputs": 7, "gates": 3}, "circuit:2"),
        ("dnf", {"inputs": 5, "terms": 4, "width": 3}, "dnf:3"),
        ("cnf", {"inputs": 4, "clauses": 3, "width": 2}, "cnf:2"),
        ("tree", {"inputs": 3, "leaves": 6}, "tree:5"),
        ("full-tree", {"inputs": 3, "depth": 2}, "tree:3"),
        ("list", {"inputs": 5, "rules": 4}, "list:3"),
    ],
)
def test_no_smaller_concept_equals_a_target(family, values, smaller):
    for seed in range(6):
        assert (
            npo.learn(make_member(family, values, seed), learner="consistent", concept_class=smaller).status
            == "no-concept"
        )


@pytest.mark.parametrize("gates", [6, 7, 8])
@pytest.mark.parametrize("inputs", [5, 6])
def test_a_larger_circuit_has_every_gate_and_reads_every_input(inputs, gates):
    for seed in range(4):
        target = make_member("circuit", {"inputs": inputs, "gates": gates}, seed)
        table = target.simulate(all_points(inputs)).reshape([2] * inputs)
        assert target.gates == gates
        assert all((table.take(0, axis) != table.take(1, axis)).any() for axis in range(inputs))


@pytest.mark.parametrize(
    ("family", "values"), [("circuit", {"inputs": 5, "gates": 9}), ("dnf", {"inputs": 3, "terms": 5, "width": 2})]
)
def test_a_size_that_cannot_be_had_is_refused_unless_it_is_only_a_bound(family, values):
    with pytest.raises(UsageError, match="exact_size = false"):
        make_member(family, values, 0)
    assert make_member(family, values, 0, exact_size=False).outputs
