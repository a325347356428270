"""A bad argument gets a message that names it, and never a traceback from deep inside."""

import json
from dataclasses import dataclass

import pytest

import nporacle as npo
from tests.support import run_cli


@dataclass(frozen=True)
class Picky:
    size: int = 1

    def __post_init__(self):
        if self.size < 0:
            raise ValueError("no size is negative")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: npo.learn(npo.Observations([[0], [1]], [0, 1]), seed=-1), "seed"),
        (lambda: npo.learn("a & b", learner=npo.Learner(lambda *_: iter(()), Picky), size=-1), ": no size is negative"),
        (lambda: npo.learn("a & b", epsilon="small"), "epsilon = 'small'"),
        (lambda: npo.learn("a & b", check_epsilon=1e-320), "epsilon"),
        (lambda: npo.learn("a & b", learner="occam", epsilon=1e-320), "epsilon"),
        (lambda: npo.learn("a & b", journal="a\0b"), "`journal`"),
        (lambda: npo.learn("a\0b.csv"), "`target`"),
        (lambda: npo.learn("a & b", tests=[[0, [1]]]), "rows of 2 bits"),
        (lambda: npo.learn("a & b", tests=["01"]), "rows of 2 bits"),
        (lambda: npo.dualize("a & b", learner="cdnf"), "`learner`"),
        (lambda: npo.DNF(2, width=1.5), "width"),
        (lambda: npo.CNF(2, width="3"), "width"),
        (lambda: npo.LowerBoundAdversary("4", 2), "`inputs`"),
        (lambda: npo.Spectrum([[0, 1], [1]]), "truth table"),
    ],
)
def test_it_is_refused_by_name(call, message):
    with pytest.raises(npo.NporacleError, match=message):
        call()


def test_set_gives_the_tests_their_accuracy():
    options = ["--learner", "obdd", "--teacher", "pac", "--set", "epsilon=0.1", "--set", "delta=0.2", "--json"]
    record = json.loads(run_cli("learn", "a & b", *options).stdout)
    assert (record["epsilon"], record["delta"]) == (pytest.approx(0.1, abs=0.01), 0.2)


def test_a_query_may_cost_next_to_nothing():
    assert npo.learn("a & b", learner="unlock", query_cost=1e-320).status == "proved"
