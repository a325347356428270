"""Polishing beside aigverse and the ABC inside pyosys, and collapsing into decision diagrams beside OxiDD. Prints CSV.

Usage: python benchmarks/peers/polishers.py DATA [FILE...]

DATA holds sets/reach.txt, the default files. Each circuit is turned into diagrams and back, as a learned one would
be, but with no annealing. All three polishers start from that circuit. The peers get as long as nporacle took, and ABC
at least a second. Sizes are AND gates after ABC's `strash; dc2`.
"""

import argparse
import math
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pyosys
from aigverse import algorithms, io
from oxidd.bcdd import BCDDManager

sys.path.append(str(Path(__file__).parents[1]))
from common import write_csv
from reach import load, reach_files, size

import nporacle as npo
from nporacle.circuits import Circuit, Node
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.sifting import sift
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.synthesis import Function, synthesise
from nporacle.synthesis.polishing import polished

NODES = 1 << 22
ABC = Path(pyosys.__file__).with_name("yosys-abc")


def diagram_of(cone: Circuit):
    store, roots = collapse(cone, depth_first_order(cone), NODES, Ledger(), reorder=True)
    return sift(store.diagram(roots).trimmed(), Ledger()).trimmed()


def by_aigverse(given: Path, written: Path, seconds: float) -> None:
    """Its three optimisers in turn, with don't-cares and neutral moves, keeping the least."""
    best = network = io.read_aiger_into_aig(given)
    deadline = time.process_time() + seconds
    while True:
        network = algorithms.aig_resubstitution(network, max_pis=8, max_inserts=2, use_dont_cares=True)
        network = algorithms.sop_refactoring(network, allow_zero_gain=True, use_reconvergence_cut=True)
        network = algorithms.cleanup_dangling(algorithms.aig_cut_rewriting(network, allow_zero_gain=True))
        best = min(best, network, key=lambda one: one.num_gates)
        if time.process_time() > deadline:
            return io.write_aiger(best, written)


def by_abc(given: Path, written: Path, seconds: float) -> None:
    commands = f"&r {given}; &deepsyn -T {math.ceil(seconds)}; &w {written}"
    subprocess.run([ABC, "-q", commands], check=True, capture_output=True)


def by_oxidd(circuit: Circuit, order: list[int]) -> None:
    manager = BCDDManager(NODES, NODES >> 4, 1)
    values = [manager.false()] * len(circuit.kinds)
    for variable, level in zip(order, manager.add_vars(len(order)), strict=True):
        values[circuit.inputs[variable] >> 1] = manager.var(level)
    for node in circuit.gates_under(circuit.outputs):
        a, b = (~values[one >> 1] if one & 1 else values[one >> 1] for one in (circuit.left[node], circuit.right[node]))
        values[node] = a & b if circuit.kinds[node] is Node.AND else a ^ b


def timed(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


def measure(data: Path, file: str, folder: Path) -> dict[str, object]:
    target, rng = load(data, file), np.random.default_rng(0)
    diagrams = [diagram_of(target.cone([output])) for output in range(len(target.outputs))]
    with Oracles(None, Ledger()) as oracles, patch("nporacle.synthesis.pipeline.polished", lambda circuit, *_: circuit):
        start = synthesise([Function(one, one.circuit(len(target.inputs))) for one in diagrams], oracles, rng)
    given, written = npo.write_circuit(start, folder / "given.aig"), folder / "written.aig"
    ours, seconds = timed(polished, start, Ledger(), rng)
    row = {"file": file, "original": size(npo.write_circuit(target, written)), "start": size(given)}
    row |= {"seconds": round(seconds, 2), "nporacle": size(npo.write_circuit(ours, written))}
    for name, polisher in ("aigverse", by_aigverse), ("abc", by_abc):
        polisher(given, written, seconds)
        row[name] = size(written)
    # The widest output, in the order that sifting found. OxiDD has no sifting of its own.
    widest = max(range(len(diagrams)), key=lambda output: diagrams[output].nodes)
    cone = target.cone([widest])
    order = list(dict.fromkeys([*diagrams[widest].order, *depth_first_order(cone)]))
    row["collapse_ms"] = round(1000 * timed(collapse, cone, order, NODES >> 4, Ledger())[1], 2)
    return row | {"oxidd_ms": round(1000 * timed(by_oxidd, cone, order)[1], 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("files", nargs="*")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        files = options.files or reach_files(options.data)
        rows = write_csv((measure(options.data, file, Path(folder)) for file in files), sys.stdout)
    for name in "start", "nporacle", "aigverse", "abc":
        ratios = [row[name] / row["original"] for row in rows]
        print(f"{name}: median {median(ratios):.2f}, geometric mean {geometric_mean(ratios):.2f}", file=sys.stderr)


if __name__ == "__main__":
    main()
