"""The analysis against its definitions, computed by brute force, and against known spectra."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nporacle as npo
from nporacle.circuits import all_points
from nporacle.errors import UsageError
from nporacle.families import concepts
from nporacle.families.fourier import full_tree, tribes
from nporacle.learners.fourier import degrees
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Product
from nporacle.spectra.restrictions import random_restriction, tree_depth
from nporacle.spectra.sampled import coefficient_radii, estimate_coefficients, estimate_influences, light_sets
from nporacle.spectra.search import heavy_coefficients

quick = settings(max_examples=60, deadline=None, derandomize=True)


@st.composite
def functions(draw):
    inputs = draw(st.integers(1, 6))
    table = np.array(draw(st.lists(st.booleans(), min_size=2**inputs, max_size=2**inputs)))
    means = draw(st.just([0.5] * inputs) | st.lists(st.floats(0.02, 0.98), min_size=inputs, max_size=inputs))
    return table, np.array(means)


def chances(means):
    return np.where(all_points(len(means)), means, 1 - means).prod(axis=1)


def basis(means):
    """φ_a(x), with one row a set."""
    points = all_points(len(means))
    return np.where(points[:, None], (means - points) / np.sqrt(means * (1 - means)), 1).prod(axis=2)


def true_influences(table, means):
    ranks = np.arange(len(table))
    return np.array([chances(means) @ (table != table[ranks ^ 1 << place]) for place in range(len(means))][::-1])


def function_of(circuit):
    return lambda points: circuit.simulate(points)[:, 0]


def table_of(circuit):
    return function_of(circuit)(all_points(len(circuit.inputs)))


@quick
@given(functions())
def test_coefficients_parseval_and_influences(case):
    table, means = case
    spectrum, sets = npo.Spectrum(table, means), all_points(len(means))
    expected, influences = basis(means) @ (chances(means) * (2 * table - 1)), true_influences(table, means)
    variances = means * (1 - means)
    assert spectrum.coefficients == pytest.approx(expected, abs=1e-9)
    assert (spectrum.coefficients**2).sum() == pytest.approx(1)
    assert spectrum.influences() == pytest.approx(influences, abs=1e-9)
    assert spectrum.average_sensitivity() == pytest.approx(influences.sum(), abs=1e-9)
    assert spectrum.average_sensitivity() == pytest.approx(expected**2 @ (sets @ (0.25 / variances)), abs=1e-9)
    assert spectrum.influence_norm() == pytest.approx(math.sqrt(4 * variances @ influences**2), abs=1e-9)
    by_degree = [(expected[sets.sum(axis=1) == k] ** 2).sum() for k in range(len(means) + 1)]
    assert spectrum.weight_by_degree() == pytest.approx(by_degree, abs=1e-9)


@quick
@given(functions(), st.floats(0.51, 8))
def test_tail_bounds(case, weight):
    table, means = case
    spectrum = npo.Spectrum(table, means)
    weights = all_points(len(means)) @ np.log2(1 / np.sqrt(means * (1 - means)))
    tail = spectrum.tail(weight)
    assert tail == pytest.approx((spectrum.coefficients[weights >= weight - 1e-12] ** 2).sum())
    assert tail <= 1.2 * spectrum.average_sensitivity() / weight + 1e-9  # Theorem 3.11
    assert tail <= 1.062 * spectrum.influence_norm() * math.sqrt(len(means)) / weight + 1e-9  # Theorem 3.12


@quick
@given(functions())
def test_monotone_influences_are_first_degree_coefficients(case):
    table, means = case
    ranks = np.arange(len(table))
    table = (table & (np.bitwise_count(ranks) > len(means) // 2))[None] & (ranks[:, None] & ranks == ranks)
    table = table.any(axis=1)
    spectrum = npo.Spectrum(table, means)
    singles = spectrum.coefficients[1 << np.arange(len(means))[::-1]]
    assert singles == pytest.approx(-2 * np.sqrt(means * (1 - means)) * true_influences(table, means), abs=1e-9)
    assert spectrum.influence_norm() <= 1 + 1e-9


@pytest.mark.parametrize("inputs", [3, 7, 15])
def test_majority(inputs):
    sizes, half = all_points(inputs).sum(axis=1), inputs // 2

    def closed_form(size):
        k = size // 2
        return size % 2 * (-1) ** (k + 1) * math.comb(half, k) / math.comb(2 * half, 2 * k) * central

    central = math.comb(2 * half, half) / 4**half
    spectrum = npo.Spectrum(sizes > half)
    assert np.allclose(spectrum.coefficients, np.array([closed_form(size) for size in range(inputs + 1)])[sizes])
    assert spectrum.influences() == pytest.approx([central] * inputs)


def test_parity():
    spectrum = npo.Spectrum(all_points(14)[:, [0, 3, 13]].sum(axis=1) % 2)
    assert spectrum.heavy(1e-9).terms() == {(0, 3, 13): -1}
    assert spectrum.average_sensitivity() == 3


def test_tribes():
    width, count = 3, 4
    spectrum, sets = npo.Spectrum(table_of(tribes(width, count))), all_points(width * count)
    touched, fails = sets.reshape(-1, count, width).any(axis=2).sum(axis=1), 1 - 2**-width
    expected = -2 * (-1.0) ** (sets.sum(axis=1) + touched) * 2.0 ** (-width * touched) * fails ** (count - touched)
    expected[0] += 1
    assert np.allclose(spectrum.coefficients, expected)
    assert spectrum.influences() == pytest.approx([2 ** (1 - width) * fails ** (count - 1)] * 12)


@quick
@given(functions())
def test_tree_depth(case):
    @cache
    def least(values):
        if len(set(values)) == 1:
            return 0
        cube = np.reshape(values, (2,) * (len(values).bit_length() - 1))
        return 1 + min(max(least(tuple(cube.take(b, axis).flat)) for b in (0, 1)) for axis in range(cube.ndim))

    assert tree_depth(case[0]) == least(tuple(case[0]))


def test_restrictions_keep_the_expected_weight_and_obey_the_switching_lemma():
    rng, target, rate = np.random.default_rng(0), tribes(2, 6), 0.05
    tables = [random_restriction(function_of(target), Product(12), rate, rng)[1] for _ in range(1500)]
    weights = npo.Spectrum(table_of(target)).weight_by_degree()
    constant = np.mean([npo.Spectrum(table).coefficients[0] ** 2 for table in tables])
    assert constant == pytest.approx(weights @ (1 - rate) ** np.arange(13), abs=0.02)
    assert 0 < np.mean([tree_depth(table) > 1 for table in tables]) <= 5 * rate * 2


def test_the_tree_rule_leaves_a_light_tail():
    rng = np.random.default_rng(0)
    for _ in range(5):
        spectrum = npo.Spectrum(table_of(concepts.decision_list(rng, 14, 13)))
        assert 0 < spectrum.tail(degrees.tree_degree(14, 0.2) + 1) <= 0.1


@pytest.mark.parametrize(("bias", "noise"), [(0.5, 0), (0.5, 0.2), ([0.2, 0.3, 0.5, 0.6, 0.7, 0.9], 0.1)])
def test_sampled_figures_lie_within_their_radii(bias, noise):
    rng, target, distribution = np.random.default_rng(0), tribes(2, 3), Product(6, bias)
    spectrum, points = npo.Spectrum(table_of(target), bias), distribution.draw(rng, 100_001)
    sets = light_sets(distribution, 3, 100)
    assert {tuple(row) for row in sets} == {tuple(row) for row in all_points(6) if row @ distribution.weights <= 3}
    labels = function_of(target)(points) ^ (rng.random(len(points)) < noise)
    fit = estimate_coefficients(sets, points, labels, distribution, noise)
    radii = coefficient_radii(sets, len(points), distribution, 0.01, noise)
    assert (abs(fit.coefficients - spectrum.coefficients[sets @ (1 << np.arange(6)[::-1])]) <= radii).all()
    influences, radius = estimate_influences(function_of(target), points, 0.01)
    assert influences == pytest.approx(spectrum.influences(), abs=radius)
    assert max(radii.max(), radius) < 0.08


@quick
@given(functions())
def test_the_sign_circuit_follows_the_polynomial(case):
    table, means = case
    spectrum = npo.Spectrum(table, means)
    kept = np.where(abs(spectrum.coefficients) >= 0.21, spectrum.coefficients, 0)
    polynomial, values = spectrum.heavy(0.21), kept @ basis(means)
    assert polynomial.evaluate(all_points(len(means))) == pytest.approx(values, abs=1e-9)
    clear = abs(values) > 0.1
    assert (table_of(polynomial.sign()) == (values > 0))[clear].all()
    assert (table_of(spectrum.heavy(0).sign()) == table).all()


def test_the_randomised_circuit_has_the_chances_of_fact_4_2():
    rng = np.random.default_rng(0)
    polynomial = Polynomial(np.eye(3, dtype=bool), np.array([0.5, -0.3, 0.1]), Product(3))
    g = polynomial.evaluate(all_points(3))
    false = 1 - np.mean([table_of(polynomial.randomised(rng)) for _ in range(600)], axis=0)
    assert false == pytest.approx((1 - g) ** 2 / (2 * (1 + g**2)), abs=0.06)


@pytest.mark.parametrize("seed", range(2))
def test_the_search_finds_every_heavy_coefficient(seed):
    rng = np.random.default_rng(seed)
    target = full_tree(rng, 70, 4)
    truth = {tuple(int(name[1:]) for name in names): c for names, c in npo.spectrum(target)[0].coefficients.items()}
    found = heavy_coefficients(function_of(target), 70, 1 / 8, 0.01, rng).terms()
    assert found == pytest.approx(truth, abs=1 / 64)


def test_a_wide_function_is_sampled():
    def target(points):
        return points[:, :30].sum(axis=1) % 2 == 1

    (summary,) = npo.spectrum(target, inputs=40, vectorized=True, threshold=0.5)
    assert summary.coefficients == {tuple(f"x{i}" for i in range(30)): -1}
    assert (summary.average_sensitivity, summary.delta) == (30, 0.05)
    (biased,) = npo.spectrum(lambda points: points[:, 7], inputs=30, vectorized=True, bias=0.2, threshold=0.2)
    assert biased.coefficients == pytest.approx({("x7",): -0.8, (): -0.6}, abs=biased.coefficient_radius)


def test_bad_input():
    for call in (
        lambda: npo.Spectrum([0, 1, 1]),
        lambda: npo.Spectrum([0, 1], 1),
        lambda: npo.Spectrum([0, 1], math.nan),
        lambda: npo.Spectrum([0, 1], [0.2, 0.3]),
        lambda: tree_depth(np.zeros(1 << 16)),
        lambda: npo.spectrum(tribes(5, 6), threshold=0.001),
    ):
        with pytest.raises(UsageError):
            call()
