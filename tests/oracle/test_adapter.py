import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nporacle.circuits import all_points
from nporacle.errors import UsageError
from nporacle.ledger import BudgetSpent, Ledger
from nporacle.oracle import Oracles, Verdict
from nporacle.oracle.conformance import add_pigeonhole


@pytest.fixture
def oracles():
    with Oracles(None, Ledger()) as oracles:
        yield oracles


def test_the_default_depends_on_xor_but_a_named_solver_does_not(oracles):
    assert (oracles.open().abilities.xor, oracles.open(xor=True).abilities.xor) == (False, True)
    assert not Oracles("glucose4", Ledger()).abilities(xor=True).xor


@pytest.mark.parametrize("native", [False, True])
@given(st.lists(st.integers(-7, 7).filter(bool), max_size=12), st.booleans())
def test_an_xor_has_exactly_its_models_even_counting_new_variables(native, literals, parity):
    expected = [p for p in all_points(7).tolist() if sum(p[abs(v) - 1] == (v > 0) for v in literals) % 2 == parity]
    found = []
    with Oracles(None, Ledger()).open(xor=native) as oracle:
        oracle.new_variables(7)
        oracle.add_xor(literals, parity)
        variables = np.arange(1, oracle.new_variable())
        while model := oracle.find(purpose="test"):
            values = model.values(variables)
            found.append(values[:7].tolist())
            oracle.add_clause(np.where(values, -variables, variables))
    assert sorted(found) == expected


def test_a_call_of_many_slices_is_one_query(oracles):
    oracle = oracles.open()
    add_pigeonhole(oracle, 9, 8)
    assert oracle.solve(purpose="glance", conflicts=2500).verdict is Verdict.UNKNOWN
    assert oracle.find(purpose="proof") is None
    assert oracles.ledger.queries.np == 2
    calls = oracles.ledger.oracle_calls
    assert (calls["glance"].answers, calls["proof"].answers) == ({"unknown": 1}, {"unsatisfiable": 1})
    assert calls["proof"].seconds > 0


def test_a_solver_without_budgets_runs_to_the_end():
    with Oracles("pycosat", Ledger()) as oracles:
        oracle = oracles.open()
        add_pigeonhole(oracle, 7, 6)
        assert oracle.solve(purpose="test", conflicts=1).verdict is Verdict.UNSATISFIABLE


def test_the_teachers_calls_are_counted_apart():
    ledger = Ledger()
    Oracles(None, ledger, "teacher_np").open().find(purpose="test")
    assert (ledger.queries.np, ledger.queries.teacher_np, ledger.oracle_calls) == (0, 1, {})


def test_calls_that_need_no_solver_still_count_against_the_limit():
    oracle = Oracles(None, Ledger(limits={"np": 1})).open()
    oracle.add_clause([])
    assert oracle.find(purpose="test") is None
    with pytest.raises(BudgetSpent):
        oracle.find(purpose="test")


def test_stating_a_large_formula_heeds_the_deadline():
    oracle = Oracles(None, Ledger(timeout=1e-9)).open()
    with pytest.raises(BudgetSpent):
        oracle.add_clauses([variable] for variable in oracle.new_variables(10_000))


def test_answers_have_no_truth_value(oracles):
    answer = oracles.open().solve(purpose="test")
    for value in (answer, answer.verdict):
        with pytest.raises(TypeError):
            bool(value)


@pytest.mark.parametrize("literal", [0, 3, -3, 2**40])
def test_a_literal_that_was_never_made_is_refused(oracles, literal):
    oracle = oracles.open()
    oracle.new_variables(2)
    for use in (oracle.add_clause, lambda v: oracle.add_xor(v, True), lambda v: oracle.find(v, purpose="test")):
        with pytest.raises(UsageError, match="not a literal"):
            use([1, literal])


def test_closing_the_factory_closes_its_oracles(oracles):
    oracle = oracles.open()
    oracles.close()
    for use in (oracle.new_variable, lambda: oracle.add_clause([]), lambda: oracle.find(purpose="test")):
        with pytest.raises(UsageError, match="closed"):
            use()
