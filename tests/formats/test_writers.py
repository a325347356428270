import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nporacle.circuits import FALSE, TRUE, Circuit
from nporacle.errors import InputError
from nporacle.formats import check_output_path, parse_formula, read_circuit, write_circuit
from tests.support import DATA, abc_equivalent, needs_abc, needs_data, random_circuit, truth_table

SUFFIXES = [".bench", ".blif", ".v", ".pla", ".aag", ".aig"]
AWKWARD = [
    "n5",
    "n6",
    "n1_not",
    "1GAT(0)",
    "a b",
    "a_b",
    "x\n.end",
    "#",
    "a\\",
    "wire",
    "a//b",
    "é",
    "OUTPUT1",
    "",
    "$true",
    "a|b",
    "a[0]",
    "a",
    "bool",
]


def sample(seed):
    """Its outputs include constants, an input and a repeat."""
    circuit = random_circuit(np.random.default_rng(seed), inputs=4, gates=15, outputs=2)
    circuit.add_outputs([TRUE, FALSE, circuit.inputs[0], circuit.inputs[1] ^ 1, circuit.outputs[0]])
    return circuit


def write_minterms(circuit, path):
    """A reference file that owes nothing to the writers."""
    rows = [f"{x:04b} {''.join(str(int(bit)) for bit in row)}" for x, row in enumerate(truth_table(circuit))]
    path.write_text("\n".join([".i 4", f".o {len(circuit.outputs)}", *rows, ".e\n"]))
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), min_size=11, max_size=11))
def test_function_and_any_names_survive(tmp_path, suffix, seed, names):
    circuit = sample(seed)
    circuit.name, circuit.input_names, circuit.output_names = names[0], names[:4], names[4:]
    copy = read_circuit(write_circuit(circuit, tmp_path / f"out{suffix}"))
    assert copy.input_names + copy.output_names == names
    assert truth_table(copy) == truth_table(circuit)


@needs_abc
@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix != ".aag"])
@pytest.mark.parametrize("first_name", [0, 5])
def test_abc_reads_the_same_function(tmp_path, suffix, first_name):
    circuit = sample(first_name)
    circuit.input_names, circuit.output_names = AWKWARD[first_name:][:4], AWKWARD[first_name + 4 :][:7]
    written = write_circuit(circuit, tmp_path / f"out{suffix}")
    assert abc_equivalent(write_minterms(circuit, tmp_path / "reference.pla"), written)
    circuit.outputs[0] ^= 1
    assert not abc_equivalent(write_minterms(circuit, tmp_path / "reference.pla"), written)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_circuit_without_inputs(tmp_path, suffix):
    assert truth_table(read_circuit(write_circuit(parse_formula("1"), tmp_path / f"one{suffix}"))) == [[True]]


def test_too_many_cubes_go_to_aiger_and_overwrite_nothing(tmp_path):
    parity = Circuit(60)
    parity.add_output(parity.parity(parity.inputs))
    (tmp_path / "out.aig").write_text("precious")
    written = write_circuit(parity, tmp_path / "out.pla")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out-2.aig", "out.aig"]
    assert (tmp_path / "out.aig").read_text() == "precious"
    assert read_circuit(written).simulate(np.tri(60)).ravel().tolist() == [True, False] * 30


@needs_data
@needs_abc
def test_a_real_pla_does_not_grow(tmp_path):
    written = write_circuit(read_circuit(DATA / "pla/5xp1.pla"), tmp_path / "out.pla")
    assert sum(line[0] in "01-" for line in written.read_text().splitlines()) <= 75
    assert abc_equivalent(DATA / "pla/5xp1.pla", written)


@pytest.mark.parametrize(
    ("name", "cause"), [("out.cnf", "cannot be written"), ("out", "no suffix"), ("absent/out.blif", "does not exist")]
)
def test_bad_output_paths(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output_path(tmp_path / name)
