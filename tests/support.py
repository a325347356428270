"""Helpers that tests in several folders share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nporacle.circuits import Circuit, all_points

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
ABC = shutil.which("berkeley-abc") or shutil.which("abc")

CASES = ROOT / "tests" / "cases"


def needs(is_present, what):
    """Skip a test that lacks something from outside the project. In CI it runs anyway, and so fails."""
    return pytest.mark.skipif(not is_present and not os.environ.get("CI"), reason=f"{what} is absent")


def needs_tool(name):
    return needs(shutil.which(name), name)


needs_data = needs(DATA.is_dir(), "the folder of public benchmark circuits")
needs_abc = needs(ABC, "ABC")


def random_circuit(rng, inputs, gates, outputs=1):
    circuit = Circuit(inputs)
    signals = list(circuit.inputs)

    def pick(pool):
        return pool[rng.integers(len(pool))] ^ int(rng.integers(2))

    for _ in range(gates):
        gate = circuit.xor if rng.random() < 0.25 else circuit.and_
        signals.append(gate(pick(signals), pick(signals)))
    circuit.add_outputs(pick(signals[-outputs - 1 :]) for _ in range(outputs))
    return circuit


def truth_table(circuit):
    return circuit.simulate(all_points(len(circuit.inputs))).tolist()


def abc_equivalent(first, second):
    """ABC's verdict on two files, with ports matched by position."""
    command = [ABC, "-c", f"cec -n {first} {second}"]
    return "Networks are equivalent" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def run_cli(*arguments, **options):
    """Run the command line in a process of its own."""
    command = [sys.executable, "-m", "nporacle", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
