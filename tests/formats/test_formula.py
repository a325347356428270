from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nporacle.errors import InputError, UsageError
from nporacle.formats import load_circuit, parse_formula
from tests.support import truth_table

FORMULAS = st.recursive(
    st.sampled_from("abc01"),
    lambda inner: st.one_of(
        inner.map("~{}".format), inner.map("({})".format), st.tuples(inner, st.sampled_from("&|^"), inner).map(" ".join)
    ),
)


@settings(derandomize=True, deadline=None)
@given(FORMULAS)
def test_precedence_is_pythons(text):
    circuit = parse_formula(text)
    points = product((0, 1), repeat=len(circuit.inputs))
    expected = [[bool(eval(text, dict(zip(circuit.input_names, point, strict=True))) & 1)] for point in points]
    assert truth_table(circuit) == expected


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a -> b -> c", "~a | ~b | c"),
        ("a <-> b | c", "~(a ^ (b | c))"),
        ("a AND not b or false", "a & ~b"),
        ("!a && b || c", "~a & b | c"),
        ("a ? b : c ? d : 0", "a & b | ~a & c & d"),
    ],
)
def test_other_spellings(text, same):
    assert truth_table(load_circuit(text)) == truth_table(parse_formula(same))


def test_the_output_name_avoids_the_variables():
    assert parse_formula("f & g").output_names == ["f_1"]


@pytest.mark.parametrize("text", ["", "a &", "a b", "(a", "a)", "a + b", "a ? b", "a : b", "2 & a", "a & b # c"])
def test_malformed(text):
    with pytest.raises(UsageError, match="in the formula"):
        parse_formula(text)


@pytest.mark.parametrize("name", ["c17.bnch", "dir/c17", "c17", "my-circuit", "a&b.blif", "~/c17", "xor5", "and"])
def test_a_missing_file_is_never_a_formula(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        load_circuit(name)
