"""The Fourier learners' figures in docs/results.md, as Markdown tables.

python benchmarks/fourier.py heavy | classes
python benchmarks/fourier.py circuits DATA_FOLDER
"""

import argparse
import time
from pathlib import Path

import common
import numpy as np

import nporacle as npo
from nporacle.circuits import all_points, random_points
from nporacle.families import concepts
from nporacle.families.fourier import full_tree, monotone_width_two, tribes

# The last output of each, as a rule that knows nothing of the results.
CIRCUITS = [
    *("iscas85/c17.bench", "iscas85/c432.bench", "iscas85/c499.bench", "iscas85/c880.bench", "mcnc/9symml.blif"),
    *("mcnc/alu2.blif", "mcnc/cm150a.blif", "mcnc/comp.blif", "mcnc/my_adder.blif", "mcnc/t481.blif"),
]
CIRCUIT_SECONDS = 10


def print_table(titles, rows):
    common.header(*titles)
    for cells in rows:
        common.row(*cells)


def run(target, learner, **options):
    start = time.process_time()
    return npo.learn(target, learner=learner, **options), time.process_time() - start


def true_error(result, target):
    """Over every input if there are at most 2^18, and otherwise over that many random ones."""
    inputs = len(target.inputs)
    points = all_points(inputs) if inputs <= 18 else random_points(np.random.default_rng(12345), 1 << 18, inputs)
    return np.mean(result.circuit.simulate(points) != target.simulate(points))


def asked(result):
    return result.queries.membership + result.queries.example


def heavy():
    runs, complete, counts = [], 0, []
    for seed in range(20):
        target = concepts.tree(np.random.default_rng(seed), 64, 16)
        truth = {tuple(int(name[1:]) for name in names) for names in npo.spectrum(target)[0].coefficients}
        runs.append(run(target, "km", threshold=1 / 16, seed=seed))
        complete += truth <= {tuple(entry["inputs"]) for entry in runs[-1][0].outputs[0].details["heavy"]}
        counts.append(len(truth))
    cells = [f"{complete} of 20", f"{min(counts)} to {max(counts)}", *worst(runs)]
    print_table(["All found", "Heavy coefficients", "Most queries", "Most seconds (CPU)"], [cells])


def worst(runs):
    seconds = f"{max(result.seconds for result, _ in runs):.1f} ({max(cpu for _, cpu in runs):.1f})"
    return f"{max(asked(result) for result, _ in runs):,}", seconds


def classes():
    families = {
        "8-term width-4 DNF, 30 inputs": lambda rng: concepts.dnf(rng, 30, 8, 4),
        "width-2 program, 4 sinks, 30 inputs": lambda rng: monotone_width_two(rng, 30, 4, 2, 12),
        "depth-4 tree, 16 inputs": lambda rng: full_tree(rng, 16, 4),
        "5 tribes of 4": lambda rng: tribes(4, 5),
    }
    dnf, program, tree, tribe = families
    cases = [(dnf, "sieve", {}), (dnf, "mansour", {}), (program, "sieve", {}), (tree, "lmn", {"degree": 1})]
    cases += [(tree, "lmn", {}), (tree, "lmn", {"noise": 0.1}), (tribe, "influence-tree", {})]

    def row(family, learner, options):
        targets = [families[family](np.random.default_rng(seed)) for seed in range(10)]
        runs = [run(target, learner, seed=seed, timeout=60, **options) for seed, target in enumerate(targets)]
        errors = [
            true_error(result, target) if result.learned else result.outputs[0].details["least_error"]
            for (result, _), target in zip(runs, targets, strict=True)
        ]
        name = " ".join([f"`{learner}`", *(f"{key}={value}" for key, value in options.items())])
        learned = sum(result.learned for result, _ in runs)
        return family, name, f"{learned} of 10", f"{min(errors):.3f} to {max(errors):.3f}", *worst(runs)

    titles = ["Target", "Learner", "Certified", "Error", "Most queries", "Most seconds (CPU)"]
    print_table(titles, (row(*case) for case in cases))


def circuits(data):
    learners = ["lmn", "influence-tree", "km", "mansour", "sieve", "cdnf", "obdd"]

    def cell(target, learner):
        result, cpu = run(target, learner, timeout=CIRCUIT_SECONDS)
        count = asked(result) + result.queries.equivalence
        queries = f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.0f}k" if count >= 1e4 else f"{count:,}"
        if not result.learned:
            least = result.outputs[0].details.get("least_error")
            error = "*budget*" if least is None else f"*budget* ({least:.1%})"
        else:
            error = "proved" if result.status == "proved" else f"{true_error(result, target):.1%}"
        return f"{queries}, {cpu:.1f} s, {error}"

    def row(path):
        whole = npo.read_circuit(data / path)
        target = whole.cone([len(whole.outputs) - 1])
        name = f"{Path(path).stem} `{target.output_names[0]}`"
        return name, len(target.inputs), *(cell(target, learner) for learner in learners)

    for learner in learners:  # so that no cell pays for loading compiled code
        npo.learn(tribes(3, 6), learner=learner)
    print_table(["Output", "Inputs", *(f"`{learner}`" for learner in learners)], map(row, CIRCUITS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["heavy", "classes", "circuits"])
    parser.add_argument("data", nargs="?", type=Path)
    arguments = parser.parse_args()
    if arguments.table != "circuits":
        {"heavy": heavy, "classes": classes}[arguments.table]()
    elif arguments.data is None:
        parser.error("circuits needs the data folder")
    else:
        circuits(arguments.data)
