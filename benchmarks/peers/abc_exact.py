"""The class `circuit` beside ABC's exact synthesis: the fewest two-input gates for a function, and the CPU time.

python benchmarks/peers/abc_exact.py

ABC is handed the truth table, and its start-up is not counted. `consistent` sees only counterexamples, and grows the
class until a circuit fits. Each size is tried in turn by both, so the gate counts must agree.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import count, islice
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

import nporacle as npo
from nporacle.circuits import all_points
from nporacle.families import concepts
from nporacle.runtime.clock import cpu_seconds

ABC = shutil.which("berkeley-abc") or shutil.which("abc")
CAP = 20
SHAPES = ((4, 8), (4, 12), (5, 8), (5, 10), (6, 9))
"""Inputs, and the gates of the random circuit that makes the function."""
EACH = 3


def abc(command: str) -> tuple[str, float]:
    # ABC leaves each solution in the current directory.
    with TemporaryDirectory() as folder:
        start = cpu_seconds(with_living=False)
        run = subprocess.run([ABC, "-c", command], cwd=folder, capture_output=True, text=True, timeout=CAP, check=True)
        return run.stdout, cpu_seconds(with_living=False) - start


def functions(inputs: int, gates: int) -> Iterator[tuple[npo.Circuit, str]]:
    """Those that read every input, as ABC requires, each with its truth table in ABC's hexadecimal."""
    for seed in count():
        target = concepts.circuit(np.random.default_rng(seed), inputs, gates)
        table = target.simulate(all_points(inputs)[:, ::-1])[:, 0]
        if npo.Spectrum(table).influences().min() > 1e-9:
            yield target, f"{sum(1 << row for row in np.flatnonzero(table).tolist()):0{len(table) // 4}X}"


def by_twoexact(inputs: int, table: str, startup: float) -> tuple[int, float]:
    total = 0.0
    for gates in count(inputs - 1):
        output, seconds = abc(f"twoexact -g -I {inputs} -N {gates} {table}")
        total += max(seconds - startup, 1e-3)
        if "Realization" in output:
            return gates, total
        if "no solution" not in output:
            sys.exit(f"ABC's answer was not understood:\n{output}")


def by_exact(inputs: int, table: str, startup: float) -> tuple[int, float]:
    output, seconds = abc(f"exact -C 0 {table}; print_stats")
    # A function that is true at zero ends in an inverter, which is no gate.
    return int(re.findall(r"nd =\s*(\d+)", output)[0]) - int(table, 16) % 2, max(seconds - startup, 1e-3)


def ours(target: npo.Circuit) -> tuple[int, float] | None:
    start = cpu_seconds(with_living=False)
    result = npo.learn(target, learner="consistent", concept_class="circuit", timeout=CAP)
    return (result.circuit.gates, cpu_seconds(with_living=False) - start) if result.learned else None


def main() -> None:
    if ABC is None:
        sys.exit("ABC is not installed")
    startup, ratios = min(abc("quit")[1] for _ in range(5)), []
    ours(npo.parse_formula("a ^ b & c"))  # loads the compiled kernels
    print("| Inputs | Table | Gates | `twoexact -g`, s | `exact`, s | nporacle, s |\n|--:|---|--:|--:|--:|--:|")
    for inputs, gates in SHAPES:
        for target, table in islice(functions(inputs, gates), EACH):
            runs: list[tuple[int, float] | None] = []
            for peer in (by_twoexact, by_exact):
                try:
                    runs.append(peer(inputs, table, startup))
                except subprocess.TimeoutExpired:
                    runs.append(None)
            runs.append(ours(target))
            if len(sizes := {run[0] for run in runs if run}) > 1:
                sys.exit(f"the least sizes of {table} disagree: {runs}")
            cells = [f"{run[1]:.3f}" if run else f"> {CAP}" for run in runs]
            print(f"| {inputs} | {table} | {min(sizes, default='')} |", " | ".join(cells), "|", flush=True)
            times = [run[1] if run else CAP for run in runs]
            ratios.append(times[-1] / min(times[:-1]))
    print(f"\nnporacle takes {geometric_mean(ratios):.2f} times as long as ABC's faster command (geometric mean).")


if __name__ == "__main__":
    main()
