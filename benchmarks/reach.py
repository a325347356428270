"""`nporacle learn`, with no hints, on real circuits whose inputs are shuffled and renamed.

Usage: python benchmarks/reach.py DATA [--timeout SECONDS] [--seed N] [FILE...]

DATA holds sets/reach.txt, the default files. Each run is a process of its own, and ABC confirms its result. Sizes are
AND gates after ABC's `strash; dc2`. Memory is the peak of the largest process.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

import nporacle as npo
from nporacle.circuits import Circuit

ABC_SECONDS = 120


def reach_files(data: Path) -> list[str]:
    return (data / "sets" / "reach.txt").read_text().split()


def shuffled(circuit: Circuit, seed: int) -> Circuit:
    copy = Circuit(len(circuit.inputs))
    copy.add_outputs(copy.include(circuit, np.random.default_rng(seed).permutation(copy.inputs).tolist()))
    return copy


def abc(commands: str, seconds: float = ABC_SECONDS) -> str:
    try:
        return subprocess.run(["berkeley-abc", "-c", commands], capture_output=True, text=True, timeout=seconds).stdout
    except subprocess.TimeoutExpired:
        return ""


def size(path: Path) -> int:
    return int(re.findall(r"and =\s*(\d+)", abc(f"read {path}; strash; dc2; print_stats"))[0])


def confirmation(target: Circuit, learned: Circuit, folder: Path) -> str:
    """The method by which ABC proves the circuits equal: `cec` or, output by output, its decision diagrams."""
    first, second = npo.write_circuit(target, folder / "a.aig"), npo.write_circuit(learned, folder / "b.aig")
    if "Networks are equivalent" in (verdict := abc(f"cec -n {first} {second}", 10)):
        return "cec"
    if "NOT EQUIVALENT" in verdict:
        sys.exit("ABC finds a difference")
    for position in range(len(target.outputs)):
        first, second = (
            npo.write_circuit(c.cone([position]), path) for c, path in ((target, first), (learned, second))
        )
        by_diagram = abc(f"miter -n {first} {second}; collapse; strash; iprove", 30)
        if "UNSATISFIABLE" not in by_diagram and "Networks are equivalent" not in abc(f"cec -n {first} {second}"):
            return f"NOT CONFIRMED (output {position})"
    return "collapse"


def measure(target: Circuit, timeout: float, folder: Path) -> tuple[list[str], float | None]:
    """A row of the table, and the ratio of sizes if every output was proved."""
    given, written = npo.write_circuit(target, folder / "target.blif"), folder / "learned.aig"
    command = [sys.executable, "-m", "nporacle", "learn", given, "-o", written, "--json", "--timeout", str(timeout)]
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        record = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.monotonic() - start
    proved = [position for position, output in enumerate(record["outputs"]) if output["status"] == "proved"]
    row = [f"{len(proved)}/{len(target.outputs)}", f"{seconds:.1f}", f"{usage.ru_utime + usage.ru_stime:.1f}"]
    row += [f"{usage.ru_maxrss >> 10}", f"{record['queries']['membership']:,}", f"{record['queries']['equivalence']:,}"]
    if not proved:
        return row, None
    part = target.cone(proved)
    ours, theirs = size(written), size(npo.write_circuit(part, folder / "part.aig"))
    row += [f"{record['gates']:,} / {part.gates:,}", f"{ours:,} / {theirs:,}", f"{ours / max(theirs, 1):.2f}"]
    row.append(confirmation(part, npo.read_circuit(written), folder))
    return row, ours / max(theirs, 1) if record["status"] == "proved" else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1, help="for the shuffle")
    options = parser.parse_intermixed_args()
    files, ratios = options.files or reach_files(options.data), []
    print("| File | Outputs | Seconds | CPU | MB | Membership | Equivalence | Gates | After dc2 | Ratio | ABC |")
    print("|---" + "|--:" * 9 + "|---|")
    for file in files:
        with TemporaryDirectory() as folder:
            target = shuffled(npo.read_circuit(options.data / file), options.seed)
            row, ratio = measure(target, options.timeout, Path(folder))
        ratios += [] if ratio is None else [ratio]
        print("|", " | ".join([file, *row]), "|", flush=True)
    print(f"\n{len(ratios)} of {len(files)} whole" + (f"; median ratio {median(ratios):.2f}" if ratios else ""))


if __name__ == "__main__":
    main()
