"""Everyday datapaths as black boxes, each judged by ABC against its source.

Usage: python benchmarks/datapaths.py [--seeds N] [--learner NAME] [--csv FILE] [MODULE...]

Yosys turns each module of datapaths.v into a netlist, and the learner sees only a function that simulates it, with
unnamed ports.
"""

import argparse
import csv
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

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
        seconds, verdict = time.process_time() - start, ""
        if result.learned:
            compare = f"cec -n {folder}/source.aig {npo.write_circuit(result.circuit, folder / 'learned.aig')}"
            verdict = subprocess.run(["berkeley-abc", "-c", compare], capture_output=True, text=True, check=True).stdout
        yield {
            "module": module,
            "inputs": len(target.inputs),
            "seed": seed,
            "status": result.status.value,
            "equivalent": "Networks are equivalent" in verdict,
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
    options, rows, writer = parser.parse_args(), [], None
    for module in options.modules or re.findall(r"^module (\w+)", options.source.read_text(), re.MULTILINE):
        with TemporaryDirectory() as folder:
            for row in measure(options.source, module, options.learner, options.seeds, Path(folder)):
                if writer is None:
                    (writer := csv.DictWriter(options.csv, row, lineterminator="\n")).writeheader()
                writer.writerow(row)
                options.csv.flush()
                rows.append(row)
    answers = median(row["membership"] + row["checks"] for row in rows)
    print(f"{sum(row['equivalent'] for row in rows)} of {len(rows)} equivalent; median of {answers:,.0f} answers")


if __name__ == "__main__":
    main()
