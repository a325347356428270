"""Hidden 32-bit programs, identified in the class `program:3` and compared with their source by SAT.

Usage: python benchmarks/programs.py [--learner NAME] [--seed N] [EXPRESSION...]
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import abc_equivalent

import nporacle as npo

PROGRAMS = (
    "x & (x - 1)",
    "x & -x",
    "x ^ (x - 1)",
    "~x & (x + 1)",
    "x ^ (x >> 1)",
    "(x ^ 0x5bd1e995) + 0x1b873593",
    "(x << 5) - x + y",
    "(x & y) + (x ^ y)",
    "x ^ ((x ^ y) & 0x00ff0f33)",
    "(x | y) - (x >> 3)",
)


def is_equivalent(text: str, words: list[str], circuit: npo.Circuit) -> bool:
    with TemporaryDirectory() as folder:
        source, learned = Path(folder, "source.v"), npo.write_circuit(circuit, Path(folder, "learned.blif"))
        verilog = text.replace("0x", "32'h")
        source.write_text(
            f"module m(input [31:0] {', '.join(words)}, output [31:0] z); assign z = {verilog}; endmodule"
        )
        subprocess.run(
            ["yosys", "-q", "-p", f"read_verilog {source}; synth; aigmap; write_blif {folder}/s.blif"], check=True
        )
        return abc_equivalent(Path(folder, "s.blif"), learned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=60)
    options = parser.parse_args()
    print("program,status,equivalent,membership,np,checks,seconds,formula")
    for text in options.programs:
        words, start = ["x", "y"][: 1 + ("y" in text)], time.monotonic()
        result = npo.learn(
            eval(f"lambda {', '.join(words)}: ({text}) & 0xFFFFFFFF"),
            inputs=dict.fromkeys(words, 32),
            returns={"z": 32},
            vectorized=True,
            concept_class="program:3",
            learner=options.learner,
            seed=options.seed,
            timeout=options.timeout,
        )
        seconds, asked = time.monotonic() - start, result.queries
        is_right = result.learned and is_equivalent(text, words, result.circuit)
        row = [text, result.status.value, is_right, asked.membership, asked.np, asked.check, f"{seconds:.1f}"]
        print(*row, " ".join(result.formulas), sep=",", flush=True)


if __name__ == "__main__":
    main()
