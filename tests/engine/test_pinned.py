"""Query and gate counts for seed 0 on the shipped schedule. A change that moves one has to say so here."""

import pytest

import nporacle as npo
from tests.engine import targets
from tests.support import needs_data


@pytest.mark.parametrize(
    ("name", "winner", "membership", "equivalence", "gates"),
    [
        ("narrow", "table", 256, 0, 129),
        ("alu", "obdd", 74_020, 39, 254),
        pytest.param("c432", "obdd", 464_502, 41, 214, marks=needs_data),
        ("decoder", "parities", 1, 1, 1),
        ("parity_checks", "obdd", 292_280, 5, 122),
        ("wide_dnf", "implicants", 2_136_815, 2, 189),
    ],
)
def test_netlists(name, winner, membership, equivalence, gates):
    target = getattr(targets, name)()
    result = npo.learn(target)
    assert (result.status, targets.winners(result)) == ("proved", {winner})
    assert targets.agree(result.circuit, target)
    found = result.queries.membership, result.queries.equivalence, result.circuit.gates
    assert found == pytest.approx((membership, equivalence, gates), rel=0.03)


def test_an_automaton_wins_where_diagrams_fail():
    target = targets.modular_counters()
    result = npo.learn(target.simulate, inputs=48, vectorized=True, checks=2048)
    assert (result.status, targets.winners(result)) == ("approximate", {"automaton"})
    assert targets.agree(result.circuit, target)
    assert result.queries.membership == pytest.approx(4_087_895, rel=0.03)
