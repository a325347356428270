"""Learning from recorded rows, beside scikit-learn's decision tree, and the time to load a large table.

python benchmarks/observations.py DATA/iwls2020 [--seed N] [--csv FILE]
python benchmarks/observations.py --load
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from nporacle import Circuit
from nporacle.api.fitting import learn_from_observations
from nporacle.api.observations import Observations

LOAD = """
import resource, sys, time
from nporacle.api.observations import Observations
print(Observations.read(sys.argv[1], "y"), end=": ")
print(f"{time.process_time():.1f} s of CPU, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB", end=", ")
"""


def tree_circuit(model: DecisionTreeClassifier, inputs: int) -> Circuit:
    """A multiplexer a node, with constants folded and equal subtrees shared, as nporacle builds its own trees."""
    tree, circuit, signals = model.tree_, Circuit(inputs), {}
    for node in reversed(range(tree.node_count)):
        low, high = tree.children_left[node], tree.children_right[node]
        if low < 0:
            signals[node] = int(model.classes_[tree.value[node].argmax()])
        else:
            signals[node] = circuit.mux(circuit.inputs[tree.feature[node]], signals[high], signals[low])
    circuit.add_output(signals[0])
    return circuit


def compare(path: Path, seed: int) -> dict[str, object]:
    """Both learn from the training file alone, with default settings."""
    train, test = Observations.read(path), Observations.read(str(path).replace(".train.", ".test.")).table
    start = time.process_time()
    result = learn_from_observations(train, seed=seed)
    seconds = time.process_time() - start
    model = DecisionTreeClassifier(random_state=seed).fit(train.table.points, train.table.labels[:, 0])
    row: dict[str, object] = {"set": path.name.partition(".")[0], "seed": seed}
    for name, circuit in (("nporacle", result.circuit), ("tree", tree_circuit(model, test.points.shape[1]))):
        accuracy = 100 * float(np.mean(circuit.simulate(test.points) == test.labels))
        row |= {f"{name}_accuracy": round(accuracy, 2), f"{name}_gates": circuit.gates}
    found = result.outputs[0]
    epsilon = found.approximation and round(found.approximation.epsilon, 4)
    return row | {"learner": found.details["learner"], "epsilon": epsilon, "cpu_seconds": round(seconds, 1)}


def load(rows: int = 1_000_000, columns: int = 64) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder) / "rows.csv", np.random.default_rng(0)
        with path.open("wb") as file:
            file.write(",".join([*(f"x{i}" for i in range(columns - 1)), "y\n"]).encode())
            for _ in range(100):
                text = np.full((rows // 100, 2 * columns), ord(","), np.uint8)
                text[:, ::2], text[:, -1] = rng.integers(48, 50, (len(text), columns)), ord("\n")
                file.write(text.tobytes())
        start = time.monotonic()
        subprocess.run([sys.executable, "-c", LOAD, path], check=True)
        print(f"{time.monotonic() - start:.1f} s in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, nargs="+", default=[0])
    parser.add_argument("--csv", type=Path)
    parser.add_argument("--load", action="store_true")
    options = parser.parse_args()
    if options.load:
        load()
    if options.folder:
        rows = [compare(path, seed) for seed in options.seed for path in sorted(options.folder.glob("*.train.pla"))]
        with options.csv.open("w") if options.csv else sys.stdout as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
