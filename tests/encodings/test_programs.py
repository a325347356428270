"""The class of straight-line programs, against brute force."""

from itertools import product

import numpy as np
import pytest

import nporacle as npo
from nporacle.circuits import all_points
from nporacle.encodings import Universal, VersionSpace
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.sampling.cells import list_models


def by_brute_force(words, width, operations):
    mask, found = (1 << width) - 1, set()
    points = all_points(words * width).reshape(-1, words, width) @ (1 << np.arange(width))
    states = {frozenset(map(tuple, points.T.tolist()))}
    for _ in range(operations):
        earlier, states = states, set()
        for values in earlier:
            arrays = [np.array(value) for value in values]
            operands = [*arrays, *(np.full(len(points), constant) for constant in range(mask + 1))]
            results = [a + b for a, b in product(arrays, operands)]
            results += [r for a, b in product(arrays, operands) for r in (a - b, b - a, a & b, a | b, a ^ b)]
            results += [r for a in arrays for k in range(width) for r in (~a, -a, a << k, a >> k)]
            for result in {tuple((result & mask).tolist()) for result in results}:
                found.add(result)
                states.add(values | {result})
    return found


@pytest.mark.parametrize(("words", "width", "operations"), [(1, 3, 1), (1, 3, 2), (2, 2, 2), (1, 2, 3)])
def test_it_holds_exactly_the_programs_of_its_size(words, width, operations):
    names = [f"{word}[{place}]" for word in "ab"[:words] for place in range(width)]
    programs = npo.Programs(operations).for_ports(names, [f"y[{place}]" for place in range(width)])
    universal, points = Universal(programs, len(names)), all_points(len(names))
    with Oracles(None, Ledger()) as oracles:
        members = list_models(VersionSpace(universal, oracles).formula(), oracles, 100_000)
    tables = universal.table(members, points).transpose(1, 0, 2)
    assert set(map(tuple, (tables @ (1 << np.arange(width))).tolist())) == by_brute_force(words, width, operations)
    for member, table in list(zip(members, tables, strict=True))[:: len(members) // 100 + 1]:
        assert (universal.concept(member).simulate(points) == table).all()


@pytest.mark.parametrize("learner", ["auto", "splitter", "distinguishing", "halving"])
def test_a_device_gives_up_its_formula(learner):
    result = npo.learn(
        lambda x: x & (x - 1), inputs={"x": 5}, returns={"y": 5}, concept_class="program:2", learner=learner
    )
    assert result.status == "proved"
    assert result.queries.membership < 32
    assert result.formulas == ["y = x & (x - 1)"]


def test_words_come_from_bus_names_or_else_from_the_width_of_the_result():
    named = npo.Programs(1).for_ports(["c0", "b[1]", "a[0]", "c1", "b[0]", "a[1]"], ["y[1]", "y[0]"])
    assert named.ports == (((0,), (4, 1), (2, 5), (3,)), ((1, 0),))
    assert npo.Programs(1).for_ports(["x0", "x1", "x2", "x3"], ["y0", "y1"]).ports == (((0, 1), (2, 3)), ((0, 1),))
