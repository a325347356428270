from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nporacle.circuits import Circuit, all_points
from nporacle.diagrams import Diagram
from nporacle.diagrams.collapse import collapse
from nporacle.diagrams.sifting import Sifter, sift
from nporacle.diagrams.store import Full, Store
from nporacle.ledger import BudgetSpent, Ledger
from tests.support import random_circuit

seeds = st.integers(0, 2**32)


def table_of(circuit):
    return circuit.simulate(all_points(len(circuit.inputs)))


def in_order(circuit, order, **options):
    store, roots = collapse(circuit, order, 1 << 16, Ledger(), **options)
    return store.diagram(roots)


def equality(bits):
    circuit = Circuit(2 * bits)
    circuit.add_output(circuit.any_(map(circuit.xor, circuit.inputs[:bits], circuit.inputs[bits:])))
    return circuit


@given(seeds)
def test_every_operation_keeps_the_functions(seed):
    rng = np.random.default_rng(seed)
    circuit, points, flips = random_circuit(rng, 7, 40, 3), all_points(7), rng.random(7) < 0.5
    table, order = table_of(circuit), rng.permutation(7).tolist()
    diagram = in_order(circuit, order)
    store = Store(range(7), 10_000, Ledger())
    moved = store.diagram(store.add(diagram))
    for same in (
        diagram,
        moved,
        diagram.trimmed(),
        diagram.trimmed().padded(order),
        sift(diagram, Ledger(), (1, 2, 3)),
    ):
        assert (same.evaluate(points) == table).all()
        assert (table_of(same.circuit(7)) == table).all()
    assert (diagram.flipped(flips).evaluate(points ^ flips) == table).all()
    assert moved.nodes == Diagram.of_table(table).nodes


@given(seeds)
def test_layers_hold_the_distinct_cofactors_up_to_negation(seed):
    table = table_of(random_circuit(np.random.default_rng(seed), 6, 30))
    for level, layer in enumerate(Diagram.of_table(table).layers):
        cofactors = table.reshape(1 << level, -1)
        assert len(layer) == len({(row ^ row[0]).tobytes() for row in cofactors})


@given(seeds)
def test_linear_sifting_keeps_the_functions_of_the_substituted_variables(seed):
    rng = np.random.default_rng(seed)
    table, points = rng.random((256, 2)) < 0.5, all_points(8)
    sifter = Sifter(Diagram.of_table(table), Ledger())
    sifter.converge(10**9, linear=True)
    for changed, other in sifter.substitutions:
        points[:, changed] ^= points[:, other]
    assert (sifter.diagram().evaluate(points) == table).all()


def test_sifting_pairs_the_bits_of_a_comparator_and_substitutions_join_them():
    diagram = in_order(equality(9), range(18))
    assert diagram.decisions > 1500
    sifter = Sifter(diagram, Ledger())
    sifter.converge(10**9)
    assert sifter.diagram().decisions == 3 * 9 - 1
    sifter.converge(10**9, linear=True)
    assert sifter.diagram().decisions == 9


def test_blocks_may_move_through_layers_that_grow_very_wide():
    order = [variable for bit in range(10) for variable in (bit, 10 + bit)]
    diagram = sift(in_order(equality(10), order), Ledger(), (5, 7, 9, 11))
    assert diagram.decisions == 29


@pytest.mark.parametrize(("inputs", "nodes"), [(3, 5), (4, 9), (5, 16), (6, 23)])
def test_least_sizes_of_the_hidden_weighted_bit(inputs, nodes):
    """OEIS A137202 counts both sinks and has no negated edges, so a node counts once for each sign it is met with."""
    points, sizes = all_points(inputs), []
    for order in permutations(range(inputs)):
        x = np.column_stack([np.zeros(len(points), np.bool_), points[:, order]])
        diagram = Diagram.of_table(x[np.arange(len(x)), x.sum(axis=1), None])
        edges, size = set(diagram.roots.tolist()), 2
        for layer in diagram.layers:
            size += sum(layer[edge >> 1, 0] != layer[edge >> 1, 1] for edge in edges)
            edges = {child ^ (edge & 1) for edge in edges for child in layer[edge >> 1].tolist()}
        sizes.append(size)
    assert min(sizes) == nodes


def test_collapsing_reorders_where_the_given_order_is_hopeless():
    with pytest.raises(Full):
        in_order(equality(24), range(48))
    assert sift(in_order(equality(24), range(48), reorder=True), Ledger()).decisions < 200


def test_a_long_operation_heeds_the_deadline():
    with pytest.raises(BudgetSpent):
        collapse(equality(24), range(48), 1 << 22, Ledger(1e-9))


@given(seeds)
def test_satisfying_words_satisfy(seed):
    rng = np.random.default_rng(seed)
    circuit = random_circuit(rng, 9, 30)
    store, (root,) = collapse(circuit, rng.permutation(9).tolist(), 10_000, Ledger())
    assert (root != 0) == table_of(circuit).any()
    if root:
        words = store.satisfying_words(root, 9, rng).view(np.uint64)
        assert circuit.simulate_words(words[:, None]).tolist() == [[2**64 - 1]]
