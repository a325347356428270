"""`splitter` beside `distinguishing`: membership queries on sketches, decision trees and thresholds.

Usage: python benchmarks/membership.py DATA [SEEDS]      DATA holds iscas85/c432.bench and its kin.
"""

import math
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import common
import numpy as np

import nporacle as npo
from nporacle.circuits import Circuit, all_points, random_points
from nporacle.encodings import Example, Universal, VersionSpace, parse_class
from nporacle.encodings.rivals import Rivals
from nporacle.encodings.sketch import Sketch
from nporacle.families import concepts
from nporacle.families.locking import insert_unknown_gates
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.sampling.counting import count_models
from nporacle.sampling.rejection import RejectionSampler

LEARNERS = ("splitter", "distinguishing")
TIMEOUT = 120


def confirm(result: npo.Result, target: Circuit) -> None:
    with TemporaryDirectory() as folder:
        files = [npo.write_circuit(c, Path(folder, f"{i}.aig")) for i, c in enumerate([result.circuit, target])]
        if not common.abc_equivalent(*files, by_position=True):
            sys.exit(f"ABC does not confirm {result}")


def log2_listed_functions(spec: str, inputs: int) -> float:
    universal = Universal(parse_class(spec), inputs)
    with Oracles(None, Ledger()) as oracles:
        members = RejectionSampler(VersionSpace(universal, oracles), np.random.default_rng(0)).members()
    if members is None:
        sys.exit(f"{spec} is too large to list")
    tables = np.packbits(universal.table(members, all_points(inputs))[:, :, 0].T, axis=1)
    return math.log2(len({table.tobytes() for table in tables}))


def log2_sketch_functions(sketch: Circuit, inputs: int, rng: np.random.Generator) -> float:
    """An estimate: all keys, over the number that give the same function as a random one."""
    universal = Universal(Sketch(sketch, range(inputs)), inputs)
    key = random_points(rng, 1, universal.bits)[0]
    concept = universal.concept(key)
    with Oracles(None, Ledger()) as oracles:
        space = VersionSpace(universal, oracles)
        rivals = Rivals(space)
        while (rival := rivals.find(key)) is not None:
            space.add(Example(rival.point, concept.simulate([rival.point])[0]))
        return universal.bits - math.log2(count_models(space.formula(), oracles, rng).count)


def row(name: str, runs: list[tuple[Circuit, dict]], lower_bound: float) -> None:
    cells = [name, f"{lower_bound:.1f}"]
    for learner in LEARNERS:
        results = [npo.learn(t, learner=learner, seed=seed, timeout=TIMEOUT, **o) for seed, (t, o) in enumerate(runs)]
        for result, (target, _) in zip(results, runs, strict=True):
            confirm(result, target)
        cells += [f"{mean(r.queries.membership for r in results):.1f}", f"{max(r.seconds for r in results):.1f}"]
    common.row(*cells)


def main(data: Path, seeds: int) -> None:
    common.header("Target", "Counting bound", "`splitter`", "Slowest (s)", "`distinguishing`", "Slowest (s)")
    generators = [np.random.default_rng(seed) for seed in range(seeds)]
    for name, spec, family in (
        ("4-leaf trees, 12 inputs", "tree:4", lambda rng: concepts.tree(rng, 12, 4)),
        ("5-leaf trees, 8 inputs", "tree:5", lambda rng: concepts.tree(rng, 8, 5)),
        ("thresholds, 5 inputs, weights to 3", "threshold:3", lambda rng: concepts.threshold(rng, 5, 3)),
        ("thresholds, 7 inputs, weights to 2", "threshold:2", lambda rng: concepts.threshold(rng, 7, 2)),
    ):
        runs = [(family(rng), {"concept_class": spec}) for rng in generators]
        row(name, runs, log2_listed_functions(spec, len(runs[0][0].inputs)))
    for name in ("c432", "c499", "c880", "c1355", "c1908"):
        target = npo.read_circuit(data / "iscas85" / f"{name}.bench")
        for keys in (32, 64):
            sketches = [insert_unknown_gates(rng, target, keys) for rng in generators]
            bits = mean(log2_sketch_functions(s, len(target.inputs), generators[0]) for s in sketches)
            row(
                f"{name}, {keys} unknown gates", [(target, {"sketch": s}) for s in sketches], bits / len(target.outputs)
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10)
