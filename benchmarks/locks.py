"""Public locked circuits from the command line, each result confirmed by ABC. Prints a CSV row a file.

python benchmarks/locks.py DATA [--most-bits N] [--only GLOB] [--command PROGRAM] [-- OPTIONS OF learn]

DATA holds locked/SCHEME/NAME_enc*.bench and locked/original/NAME.bench. Times include start-up. `error` is the share
of 2^20 random inputs on which some output is wrong, measured here.
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import abc_equivalent

import nporacle as npo
from nporacle.runtime.clock import cpu_seconds

TIMEOUT = 60
ERROR_WORDS = 1 << 14


def error(result: Path, original: Path) -> float:
    ours, theirs = npo.read_circuit(result), npo.read_circuit(original)
    words = np.random.default_rng(0).integers(1 << 64, size=(len(ours.inputs), ERROR_WORDS), dtype=np.uint64)
    wrong = np.bitwise_or.reduce(ours.simulate_words(words) ^ theirs.simulate_words(words))
    return float(np.bitwise_count(wrong).sum()) / (64 * ERROR_WORDS)


def run(command: list[str], sketch: Path, options: list[str]) -> list[object]:
    original = sketch.parents[1] / "original" / f"{sketch.stem.partition('_')[0]}.bench"
    with TemporaryDirectory() as folder:
        out = Path(folder, "result.blif")
        arguments = ["learn", original, "--sketch", sketch, "--timeout", str(TIMEOUT), "--json", "-o", out, *options]
        start, cpu = time.monotonic(), cpu_seconds()
        ended = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
        seconds, cpu = time.monotonic() - start, cpu_seconds() - cpu
        if not ended.stdout:
            sys.exit(ended.stderr)
        record = json.loads(ended.stdout)
        confirmed = out.exists() and abc_equivalent(out, original)
        wrong = 0 if confirmed else f"{error(out, original):.2g}" if out.exists() else ""
    counts = [record["queries"][kind] for kind in ("membership", "equivalence", "np", "check")]
    return [record["status"], confirmed, wrong, f"{seconds:.2f}", f"{cpu:.2f}", *counts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--most-bits", type=int, default=sys.maxsize)
    parser.add_argument("--only", default="[!s]*/*", help="by default, all but sarlock")
    parser.add_argument("--command", default=f"{sys.executable} -m nporacle")
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:own])
    print("file,key_bits,status,confirmed,error,seconds,cpu_seconds,membership,equivalence,np,check")
    for sketch in sorted((given.data / "locked").glob(given.only)):
        if 0 < (bits := sketch.read_text().count("INPUT(keyinput")) <= given.most_bits:
            cells = run(shlex.split(given.command), sketch, sys.argv[own + 1 :])
            print(f"{sketch.parent.name}/{sketch.stem}", bits, *cells, sep=",", flush=True)


if __name__ == "__main__":
    main()
