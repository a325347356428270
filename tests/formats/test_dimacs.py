import pytest

from nporacle.errors import InputError
from nporacle.formats.dimacs import Formula, read_dimacs


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("p cnf 2 0", Formula(2)),
        ("p cnf 1 1\n0\n", Formula(1, [[]])),
        ("c ind 0\np cnf 1 0", Formula(1, projection=[])),
        ("c ind is short for independent\np cnf 1 0", Formula(1)),
        ("p  cnf 3 1 \n 1 -2\n3 0\n2 0\n%\n0\n", Formula(3, [[1, -2, 3], [2]])),
        (
            "c ind 3 1 0\np cnf 4 2\np cnf 4 2\nc p show 4 1 0\nx1 -2 0\nx 3 0",
            Formula(4, [], [[1, -2], [3]], [1, 3, 4]),
        ),
    ],
)
def test_reads(tmp_path, text, formula):
    (tmp_path / "f.cnf").write_text(text)
    assert read_dimacs(tmp_path / "f.cnf") == formula


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("1 2 0", 1, "p cnf"),
        ("c only", None, "no `p cnf"),
        ("p cnf 99999999999 1", 1, "limit"),
        ("p cnf 2 1\np cnf 3 1", 2, "contradicts"),
        ("p cnf 2 1\n1 -3 0", 2, "variable 3"),
        ("p cnf 2 1\n1 b 0", 2, "whole numbers"),
        ("p cnf 2 1\n1 2", 2, "truncated"),
        ("p cnf 2 2\n1 2 0", None, "promises 2"),
        ("p cnf 2 1\nx1 2", 2, "end with 0"),
        ("c ind 3 0\np cnf 2 0", 1, "variable 3"),
    ],
)
def test_refuses(tmp_path, text, line, cause):
    (tmp_path / "f.cnf").write_text(text)
    with pytest.raises(InputError, match=cause) as error:
        read_dimacs(tmp_path / "f.cnf")
    assert error.value.line == line
