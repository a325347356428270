import pytest

from nporacle.circuits import FALSE, Circuit
from nporacle.formats import write_circuit
from tests.support import run_cli

FILES = {
    "one.bench": "INPUT(a)\nINPUT(b)\nOUTPUT(y)\nOUTPUT(z)\nn = NOT(b)\ny = AND(a, n)\nz = XOR(a, b)\n",
    "reordered.pla": ".i 2\n.o 2\n.ilb b a\n.ob z y\n01 11\n10 10\n",
    "renamed.formula": "u = p & ~q\nv = p ^ q\n",
    "cyclic.bench": "OUTPUT(y)\ny = NOT(y)\n",
}


@pytest.fixture
def check(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return lambda *arguments: run_cli("check", *arguments, cwd=tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [
        ("one.bench", "reordered.pla"),
        ("one.bench", "renamed.formula", "--by-position"),
        ("a & (a | b)", "a", "--solver", "glucose4"),
    ],
)
def test_equivalent(check, arguments):
    result = check(*arguments)
    assert (result.returncode, result.stdout) == (0, "equivalent\n")


def test_position_overrides_names(check):
    assert check("one.bench", "reordered.pla", "--by-position").returncode == 1


def test_the_one_counterexample_among_2_to_the_40(check):
    result = check(" & ".join(f"{'~' * (i % 2)}x{i}" for i in range(40)), "0")
    point = " ".join(f"x{i}={1 - i % 2}" for i in range(40))
    assert result.returncode == 1
    assert result.stdout == f"not equivalent\ncounterexample: {point}\noutput f is 1 in A and 0 in B\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("one.bench", "renamed.formula"), "--by-position"),
        (("one.bench", "a & b"), "2 outputs"),
        (("one.bench", "cyclic.bench"), "cyclic.bench:2: combinational cycle"),
        (("one.bench", "one.bnch"), "No such file"),
        (("a", "a", "--solver", "nonesuch"), "unknown solver"),
    ],
)
def test_bad_input(check, arguments, message):
    result = check(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_timeout_is_undecided(check, tmp_path):
    holes = 16
    circuit = Circuit()
    pigeons = [circuit.add_inputs(holes) for _ in range(holes + 1)]
    clashes = [circuit.and_(p[hole], q[hole]) for hole in range(holes) for p in pigeons for q in pigeons if p < q]
    circuit.add_output(circuit.and_(circuit.all_(map(circuit.any_, pigeons)), circuit.any_(clashes) ^ 1))
    write_circuit(circuit, tmp_path / "pigeons.aig")
    circuit.outputs = [FALSE]
    write_circuit(circuit, tmp_path / "false.aig")
    result = check("pigeons.aig", "false.aig", "--timeout", 1)
    assert (result.returncode, result.stdout) == (3, "undecided: the time limit was reached\n")
