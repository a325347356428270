import sys

import numpy as np
import pytest

import nporacle as npo
from tests.support import run_cli


def test_words_are_least_significant_bit_first():
    result = npo.learn(lambda a, b: (a + b, a < b), inputs={"a": 3, "b": 2}, returns={"s": 4, "less": 1})
    assert result.circuit.input_names == ["a[0]", "a[1]", "a[2]", "b[0]", "b[1]"]
    assert result.circuit.simulate(np.array([[0, 1, 0, 1, 1]], bool)).tolist() == [[1, 0, 1, 0, 1]]


@pytest.mark.parametrize(
    ("function", "inputs", "returns", "message"),
    [
        (lambda a, b: a + b, {"a": 4, "b": 4}, {"y": 4}, "y"),
        (lambda a: (a, a), {"a": 4}, {"y": 4}, "y"),
        (lambda a: a, {"a": 0}, {"y": 4}, "a"),
        (lambda a: a, "a:4,a:4", {"y": 4}, "twice|repeat"),
    ],
)
def test_words_that_do_not_fit_are_refused(function, inputs, returns, message):
    with pytest.raises(npo.NporacleError, match=message):
        npo.learn(function, inputs=inputs, returns=returns)


def test_a_program_must_write_the_words_that_were_named():
    box = f"{sys.executable} -c 'import sys; [print(line[:3]) for line in sys.stdin]'"
    run = run_cli("learn", "--program", box, "--inputs", "a:4", "--returns", "y:4")
    assert (run.returncode, "y:4" in run.stderr) == (2, True)
