"""Users' parts on the command line and by entry point. docs/extending.md passes each kind as an object."""

import json

import pytest

import nporacle as npo
from nporacle.errors import UsageError
from tests.support import ROOT, run_cli

PARTS = """
import nporacle as npo

def announce(*_):
    raise npo.NporacleError("mine was called")

class Amplifier(npo.Amplifier):
    least = log_error = build = announce

class Sampler(npo.Sampler):
    draw = announce

class Strategy(npo.Strategy):
    run = announce

class Teacher(npo.Examiner):
    __init__ = lambda self, classroom: None
    examine = announce
"""
HALVING = ["--learner", "halving", "--class", "dnf:2"]


@pytest.mark.parametrize(
    "options",
    [
        ["--set", "strategy=mine:Strategy"],
        [*HALVING, "--teacher", "mine:Teacher"],
        [*HALVING, "--sampler", "mine:Sampler"],
        [*HALVING, "--set", "amplifier=mine:Amplifier"],
    ],
)
def test_each_kind_is_loaded_and_used(options, tmp_path):
    (tmp_path / "mine.py").write_text(PARTS)
    run = run_cli("learn", "a & b | c", *options, cwd=tmp_path)
    assert (run.returncode, "mine was called" in run.stderr, "Traceback" in run.stderr) == (2, True, False)


def test_the_example_learner_keeps_its_bound():
    run = run_cli("learn", "a & ~b & c", "--learner", "examples.my_learner:LEARNER", "--json", cwd=ROOT)
    record = json.loads(run.stdout)
    assert (record["status"], record["gates"], record["queries"]["membership"]) == ("proved", 2, 0)
    assert record["queries"]["equivalence"] <= record["bounds"]["equivalence"] == 5


def test_an_installed_package_registers_a_learner(tmp_path, monkeypatch):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[nporacle.learners]\none-term = my_learner:LEARNER\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    assert npo.learn("a | b", learner="one-term").status == "no-concept"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "no_such_module:X"}, "cannot load learner"),
        ({"learner": "math:pi"}, "not an instance of"),
        ({"strategy": npo.Strategy}, "does not define run"),
        ({"teacher": lambda classroom: 3}, "not an nporacle.Examiner"),
    ],
)
def test_a_wrong_part_is_named(options, message):
    with pytest.raises(UsageError, match=message):
        npo.learn("a & b", **options)
