"""Everyday datapaths as black boxes, each judged by ABC against its source.

Usage: python benchmarks/datapaths.py [--seeds N] [--learner NAME] [--csv FILE] [MODULE...]

Yosys turns each module of datapaths.v into a netlist, and the learner sees only a function that simulates it, with
unnamed ports.
"""

import argparse
import re
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import abc_equivalent, write_csv

import nporacle as npo


def measure(source: Path, module: str, learner: str, seeds: int, folder: Path):
    script = f"read_verilog {source}; synth -flatten -top {module}; aigmap; write_aiger {folder}/source.aig"
    subprocess.run(["yosys", "-q", "-p", script], check=True)
    target = npo.read_circuit(folder / "source.aig")
    for seed in range(seeds):
        start = time.process_time()
        result = npo.learn(
            target.simulate, inputs=len(target.inputs), vectorized=True, learner=learner, seed=seed, timeout=120
        )
        seconds, is_right = time.process_time() - start, False
        if result.learned:
            learned = npo.write_circuit(result.circuit, folder / "learned.aig")
            is_right = abc_equivalent(folder / "source.aig", learned, by_position=True)
        yield {
            "module": module,
            "inputs": len(target.inputs),
            "seed": seed,
            "status": result.status.value,
            "equivalent": is_right,
            "epsilon": round(result.approximation.epsilon, 7) if result.approximation else None,
            "membership": result.queries.membership,
            "checks": result.queries.check,
            "gates": result.circuit.gates,
            "cpu_seconds": round(seconds, 1),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--source", type=Path, default=Path(__file__).with_suffix(".v"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--csv", type=argparse.FileType("w"), default=sys.stdout)
    options = parser.parse_args()
    modules = options.modules or re.findall(r"^module (\w+)", options.source.read_text(), re.MULTILINE)
    with TemporaryDirectory() as folder:
        runs = (measure(options.source, module, options.learner, options.seeds, Path(folder)) for module in modules)
        rows = write_csv(chain.from_iterable(runs), options.csv)
    answers = median(row["membership"] + row["checks"] for row in rows)
    print(f"{sum(row['equivalent'] for row in rows)} of {len(rows)} equivalent; median of {answers:,.0f} answers")


if __name__ == "__main__":
    main()
