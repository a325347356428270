"""A written result can stand in for its original: the same ports, buses and latches."""

import subprocess

import pytest

from nporacle.circuits import FALSE, Circuit
from nporacle.errors import InputError
from nporacle.formats import WRITABLE, check_output_path, read_circuit, write_circuit
from tests.formats.test_dialects import partial_table
from tests.support import ABC, CASES, DATA, needs_abc, needs_data, needs_tool, truth_table

LATCHES = (
    ".model m\n.inputs ck a\n.outputs y q\n.latch d q {} 1\n.latch q r {} 0\n.latch r s {}\n"
    ".names a s d\n10 1\n.names r a y\n11 0\n.names ck a gated\n11 1\n.end\n"
)


def rebuilt(original):
    """As a learner returns it: the function and the names, and then the interface."""
    copy = Circuit(original.input_names, original.name)
    for signal, name in zip(copy.include(original, copy.inputs), original.output_names, strict=True):
        copy.add_output(signal, name)
    copy.adopt_interface(original)
    return copy


def test_verilog_keeps_order_ranges_and_escaped_scalars(read, tmp_path):
    original = read(
        ".v",
        "module m(y, a, \\b[0] , \\b[1] , c); output [0:1] y; input [5:4] a; input \\b[0] , \\b[1] ; input [0:0] c;\n"
        "assign y = a ^ {\\b[0] , \\b[1] } & {c, c}; endmodule",
    )
    written = write_circuit(rebuilt(original), tmp_path / "out.v")
    assert (
        "output [0:1] y;\n  input [5:4] a;\n  input \\b[0] ;\n  input \\b[1] ;\n  input [0:0] c;" in written.read_text()
    )
    assert read_circuit(written).interface == original.interface
    assert truth_table(read_circuit(written)) == truth_table(original)
    assert "output [0:0] y;\n  input [5:4] a;" in write_circuit(original.cone([1]), written).read_text()


@needs_tool("iverilog")
def test_bit_names_form_buses_and_keywords_are_escaped(tmp_path):
    circuit = Circuit(["a[0]", "a[1]", "gap[0]", "gap[2]", "bool", "wone", "wreal"])
    circuit.add_output(circuit.all_(circuit.inputs), "y[0]")
    text = write_circuit(circuit, tmp_path / "out.v").read_text()
    assert "input [1:0] a;\n  input \\gap[0] ;" in text
    subprocess.run(["iverilog", "-o", tmp_path / "out", tmp_path / "out.v"], check=True)


@pytest.mark.parametrize(
    ("suffix", "clocks"),
    [
        *((suffix, ["", "", ""]) for suffix in (".bench", ".blif", ".aag", ".aig")),
        (".blif", ["fe ck", "re gated", "al q"]),
        (".blif", ["re outside", "ah a", "re NIL"]),
    ],
)
def test_latches_return(read, tmp_path, suffix, clocks):
    original = read(".blif", LATCHES.format(*clocks))
    assert [latch.initial for latch in original.interface.latches] == [True, False, None]
    copy = read_circuit(write_circuit(rebuilt(original), tmp_path / f"out{suffix}"))
    assert (copy.interface, copy.output_names) == (original.interface, original.output_names)
    assert truth_table(copy) == truth_table(original)


def test_latches_stay_cut_in_part_of_a_circuit(read, tmp_path):
    part = read(".blif", LATCHES.format("", "", "")).cone([2, 3, 4])
    assert ".outputs q_next r_next s_next" in write_circuit(part, tmp_path / "out.blif").read_text()


@pytest.mark.parametrize(
    ("clock", "cause"),
    [("fe ck", "falling clock edge"), ("re gated", "gated clock"), ("re a", "second clock"), ("ah ck", "level")],
)
def test_what_a_format_cannot_hold_is_named(read, tmp_path, clock, cause):
    original = read(".blif", LATCHES.format("re ck", clock, "re ck"))
    with pytest.raises(InputError, match=f"{cause}.* 'r'"):
        check_output_path(tmp_path / "out.aig", original)


@needs_abc
@needs_data
@pytest.mark.parametrize("suffix", [".bench", ".blif", ".aig"])
def test_abc_finds_the_same_machine(tmp_path, suffix):
    source = DATA / "iscas89/s298.bench"
    circuit = rebuilt(read_circuit(source))

    def is_same():
        command = [ABC, "-c", f"dsec {source} {write_circuit(circuit, tmp_path / f'out{suffix}')}"]
        return "Networks are equivalent" in subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stdout

    assert is_same()
    circuit.outputs[circuit.output_names.index("G10_next")] = FALSE
    assert not is_same()


@pytest.mark.parametrize("suffix", [".pla", ".blif"])
@pytest.mark.parametrize("name", ["bcd.pla", "samples.pla"])
def test_a_partial_function_stays_partial(tmp_path, name, suffix):
    original = read_circuit(CASES / "files" / name)
    assert partial_table(read_circuit(write_circuit(original, tmp_path / f"out{suffix}"))) == partial_table(original)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_comment_stays_a_comment(read, tmp_path, suffix):
    circuit = read(".formula", "y = a & b")
    written = write_circuit(circuit, tmp_path / f"out{suffix}", comment="partial:\n1 of 2 \\")
    assert b"partial: 1 of 2" in written.read_bytes()
    assert suffix == ".dot" or truth_table(read_circuit(written)) == truth_table(circuit)
