"""δ-Halving's figures in docs/results.md. Times are CPU seconds, so other load does not move them.

python benchmarks/halving.py speed [CAP] | reach [LADDER...] | solvers | teachers | minterm
python benchmarks/halving.py files DATA      DATA holds sets/halving.txt
python benchmarks/halving.py locks DATA      DATA holds locked/dac12/c880_enc10.bench and its kin
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

import nporacle as npo
from nporacle.families import concepts
from nporacle.families.least_circuits import least_circuit

SEEDS = 10
Family = Callable[[np.random.Generator], npo.Circuit]


def dnf(inputs: int, terms: int) -> tuple[str, Family, str]:
    return f"{terms}-term DNF, {inputs} inputs", lambda rng: concepts.dnf(rng, inputs, terms, 4), f"dnf:{terms}"


def circuit(inputs: int, gates: int) -> tuple[str, Family, str]:
    return f"{gates} gates, {inputs} inputs", lambda rng: least_circuit(rng, inputs, gates), f"circuit:{gates}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def run(target: npo.Circuit | Path, cap: float, **options: object) -> tuple[npo.Result, float]:
    start = sum(os.times()[:4])
    return npo.learn(target, **{"learner": "halving", "cpu_timeout": cap, **options}), sum(os.times()[:4]) - start


def medians(case: tuple[str, Family, str | None], cap: float, seeds: int = SEEDS, **options: object) -> list[str]:
    """Runs proved, then seconds, NP queries and equivalence queries.

    Once over half the seeds hit the cap, the median is at least the least of those, so the rest are skipped.
    """
    runs: list[tuple[npo.Result, float]] = []
    for seed in range(seeds):
        runs.append(run(case[1](np.random.default_rng(seed)), cap, concept_class=case[2], seed=seed, **options))
        capped = [(result, seconds) for result, seconds in runs if result.status != "proved"]
        if len(capped) > seeds // 2:
            least = min(result.queries.np for result, _ in capped)
            return [f"{len(runs) - len(capped)} of {len(runs)}", f"> {cap}", f"> {least:,}", ""]
    asked = [median(getattr(result.queries, kind) for result, _ in runs) for kind in ("np", "equivalence")]
    seconds = median(seconds for _, seconds in runs)
    return [
        f"{seeds - len(capped)} of {seeds}",
        f"{seconds:.2g}" if seconds < 10 else f"{seconds:.0f}",
        *(f"{n:,g}" for n in asked),
    ]


def speed(cap: str = "300") -> None:
    header("Class", "Sampler", "Proved", "Seconds", "NP queries", "Equivalence queries")
    for sampler in ("auto", "hashing", "textbook"):
        for case in (dnf(12, 3), circuit(5, 4)):
            row(case[0], sampler, *medians(case, int(cap), sampler=sampler))


def reach(*names: str) -> None:
    """Climbs each ladder until a run passes 120 s. A rung has one seed, but for the first of two ladders."""
    ladders = {
        "dnf": ("auto", SEEDS, [dnf(16, 4), dnf(16, 5), dnf(20, 5), dnf(24, 5), dnf(24, 6)]),
        "walk": ("walk", SEEDS, [dnf(64, 8), dnf(64, 12), dnf(64, 16), dnf(64, 24), dnf(64, 32)]),
        "circuit": ("auto", 1, [circuit(5, 5), circuit(5, 6)]),
        "hashing": ("hashing", 1, [dnf(16, 4)]),
    }
    header("Sampler", "Class", "Proved", "Seconds", "NP queries", "Equivalence queries")
    for sampler, first_seeds, ladder in map(ladders.__getitem__, names or ladders):
        for rung, case in enumerate(ladder):
            cells = medians(case, 120, 1 if rung else first_seeds, sampler=sampler)
            row(sampler, case[0], *cells)
            if cells[1].startswith(">"):
                break


def solvers() -> None:
    header("Sampler", "Solver", "Proved", "Seconds", "NP queries", "Equivalence queries")
    for sampler, solver in (("auto", "cadical195"), ("auto", "cryptominisat"), ("hashing", "cadical195")):
        row(
            sampler, solver, *medians(dnf(12, 3), 60, SEEDS if sampler == "auto" else 1, sampler=sampler, solver=solver)
        )


def teachers() -> None:
    cases: list[tuple[str, Family, str]] = [
        ("one minterm, 10 inputs", lambda rng: concepts.point(rng, 10), "dnf:1"),
        dnf(8, 2),
        ("2-clause CNF, 8 inputs", lambda rng: negated(concepts.dnf(rng, 8, 2, 4)), "cnf:2"),
        circuit(5, 3),
        ("4-leaf tree, 8 inputs", lambda rng: concepts.tree(rng, 8, 4), "tree:4"),
        ("4-rule list, 8 inputs", lambda rng: concepts.decision_list(rng, 8, 4), "list:4"),
        ("threshold, 6 inputs", lambda rng: concepts.threshold(rng, 6, 2), "threshold:2"),
    ]
    kinds = ("random", "first", "adversarial")
    header("Class", *kinds)
    for case in cases:
        pairs = (
            [medians(case, 60, learner=name, teacher=kind)[3] for name in ("halving", "consistent")] for kind in kinds
        )
        row(case[0], *(" / ".join(pair) for pair in pairs))


def negated(target: npo.Circuit) -> npo.Circuit:
    target.outputs[0] ^= 1
    return target


def minterm() -> None:
    header("Learner", "Proved", "Least", "Median", "Most", "Bound")
    for learner in ("halving", "exact-halving", "consistent"):
        options = {"learner": learner, "concept_class": "dnf:1", "teacher": "adversarial"}
        results = [run(concepts.point(np.random.default_rng(s), 10), 60, seed=s, **options)[0] for s in range(20)]
        asked, proved = [r.queries.equivalence for r in results], sum(r.status == "proved" for r in results)
        row(learner, f"{proved} of 20", min(asked), median(asked), max(asked), results[0].bounds["equivalence"])


def files(data: str) -> None:
    header("File", "Class", "Status", "Seconds", "Equivalence queries", "Bound", "NP queries")
    listed = [(name, "dnf") for name in Path(data, "sets", "halving.txt").read_text().split()]
    for name, spec in [("iscas85/c17.bench", "circuit"), *listed]:
        result, seconds = run(Path(data, name), 120, concept_class=spec)
        asked = result.queries
        row(name, spec, result.status, f"{seconds:.1f}", asked.equivalence, result.bounds["equivalence"], asked.np)


def locks(data: str) -> None:
    header("File", "Proved", "Seconds", "NP queries", "Equivalence queries")
    folder = Path(data, "locked")
    original = npo.read_circuit(folder / "original" / "c880.bench")
    for name in ("c880_enc10", "c880_enc25"):
        sketch = folder / "dac12" / f"{name}.bench"
        row(name, *medians((name, lambda rng: original, None), 120, sketch=sketch, sampler="hashing"))


if __name__ == "__main__":
    commands = {command.__name__: command for command in (speed, reach, solvers, teachers, minterm, files, locks)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    npo.learn("a & b", learner="halving")  # compiles the kernels before any clock starts
    npo.learn("a & b", learner="halving", concept_class="circuit")
    npo.learn("a & b", learner="halving", sampler="walk")
    npo.learn("a & b", learner="halving", listing=False)
    commands[sys.argv[1]](*sys.argv[2:])
