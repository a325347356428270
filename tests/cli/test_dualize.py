import json

import pytest
import typer
from typer.testing import CliRunner

from nporacle.cli.dualize import dualize
from nporacle.errors import TargetError, UsageError


def run(*arguments):
    app = typer.Typer()
    app.command()(dualize)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("formula", "dnf", "cnf"),
    [("a & b | c", "c | a & b", "(a | c) & (b | c)"), ("a & ~a", "0", "0"), ("a | ~a", "1", "1")],
)
def test_both_forms_are_printed(formula, dnf, cnf):
    done = run(formula)
    assert [line.partition(" ")[2] for line in done.stdout.splitlines()[:2]] == [f"DNF: {dnf}", f"CNF: {cnf}"]
    assert done.exit_code == 0


def test_a_program_as_json():
    record = json.loads(run("--program", "cut -c2", "--inputs", "3", "--search", "bits", "--json").stdout)
    assert record["outputs"][0]["dnf"] == record["outputs"][0]["cnf"] == [["x1"]]
    assert record["queries"]["equivalence"] == 0


def test_bad_targets():
    with pytest.raises(TargetError, match="not monotone"):
        run("a ^ b")
    with pytest.raises(UsageError, match="--inputs"):
        run("--program", "cat")
