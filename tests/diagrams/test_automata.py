import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nporacle.circuits import all_points
from nporacle.diagrams.automaton import Automaton
from nporacle.diagrams.branching import Branch, BranchingProgram
from nporacle.diagrams.field import Field
from nporacle.errors import UsageError

seeds, primes = st.integers(0, 2**32), st.sampled_from([2, 3, 5])


def random_automaton(rng, prime, inputs, rank):
    shapes = [(1, rank), *[(2, rank, rank)] * inputs, (rank, 1)]
    initial, *layers, final = (rng.integers(prime, size=shape) for shape in shapes)
    return Automaton(Field(prime), list(range(inputs)), initial, layers, final)


def by_definition(automaton, point):
    vector = automaton.initial
    for variable, layer in zip(automaton.order, automaton.layers, strict=True):
        vector = vector @ layer[int(point[variable])] % automaton.field.prime
    return (vector @ automaton.final).item() % automaton.field.prime


def span_size(matrix, prime):
    span = {(0,) * matrix.shape[1]}
    for row in matrix:
        span = {tuple((np.array(vector) + factor * row) % prime) for vector in span for factor in range(prime)}
    return len(span)


@given(seeds, primes)
def test_sum_scalar_and_hadamard_product(seed, prime):
    rng, points = np.random.default_rng(seed), all_points(5)
    a, b = random_automaton(rng, prime, 5, 3), random_automaton(rng, prime, 5, 2)
    x, y = (np.array([by_definition(automaton, point) for point in points]) for automaton in (a, b))
    assert ((a + b).evaluate(points) == (x + y) % prime).all()
    assert ((a * b).evaluate(points) == x * y % prime).all()
    assert ((-2 * a).evaluate(points) == -2 * x % prime).all()


@given(seeds, st.sampled_from([2, 3]))
def test_minimising_leaves_the_ranks_of_the_hankel_matrices(seed, prime):
    automaton = random_automaton(np.random.default_rng(seed), prime, 5, 3)
    least, values = (automaton + automaton * 1 + automaton * -1).minimised(), automaton.evaluate(all_points(5))
    assert (least.evaluate(all_points(5)) == values).all()
    assert [prime**rank for rank in least.ranks] == [span_size(values.reshape(1 << k, -1), prime) for k in range(6)]


@given(seeds, primes, st.booleans())
def test_the_circuit_is_true_where_the_value_is_not_zero(seed, prime, as_products):
    automaton, points = random_automaton(np.random.default_rng(seed), prime, 7, 3), all_points(7)
    with pytest.MonkeyPatch.context() as patch:
        if as_products:
            patch.setattr(Automaton, "diagram", lambda *_: None)
        assert (automaton.circuit(7).simulate(points)[:, 0] == (automaton.evaluate(points) != 0)).all()


def test_packed_algebra_past_one_word():
    a, b = np.random.default_rng(0).integers(2, size=(2, 150, 150))
    assert (Field(2).product(a, b) == a @ b % 2).all()
    basis, pivots = Field(2).echelon(low := a[:, :70] @ b[:70] % 2)
    assert len(pivots) == 70
    assert (low[:, pivots] @ basis % 2 == low).all()


def test_bad_fields_orders_and_programs_are_refused():
    with pytest.raises(UsageError, match="prime"):
        Field(6)
    with pytest.raises(UsageError, match="one order"):
        Automaton.constant(Field(2), [0, 1], 1) + Automaton.constant(Field(2), [1, 0], 1)
    with pytest.raises(UsageError, match="layer 0"):
        BranchingProgram([[Branch(0, 0, 2)], [False, True]])


def test_a_commutator_computes_and():
    same, swap, turn, back = (0, 1, 2), (1, 0, 2), (1, 2, 0), (2, 0, 1)
    program = BranchingProgram.of_permutations([(0, same, swap), (1, same, turn), (0, same, swap), (1, same, back)])
    assert program.circuit(2).simulate(all_points(2)).ravel().tolist() == [False, False, False, True]
