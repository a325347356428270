"""`obdd` and `auto` beside AALpy's learners, with the same teacher and the same shuffled order of the inputs.

Usage: python benchmarks/peers/aalpy_learners.py DATA RESULTS.json [--cap SECONDS] [--learners NAME,...] [FILE...]

DATA holds sets/reach.txt, the default files. Runs that RESULTS.json already holds are not repeated. Times are
processor seconds. AALpy is given every advantage: words shorter than the inputs are answered free, repeated words
are not counted, its automaton need be right only on whole inputs, and turning that into a circuit is not timed.
"""

import argparse
import json
import signal
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from aalpy import SUL, Oracle, run_KV, run_Lstar
from aalpy.learning_algs import run_Lsharp

import nporacle as npo
from nporacle.circuits import Circuit
from nporacle.diagrams import Diagram
from nporacle.ledger import BudgetSpent, Ledger
from nporacle.oracle import Oracles
from nporacle.runtime.clock import cpu_seconds
from nporacle.runtime.files import write_atomically
from nporacle.spectra.product import Product
from nporacle.targets.target import CircuitTarget
from nporacle.teachers.asking import CountedTarget
from nporacle.teachers.assembly import Classroom
from nporacle.teachers.cache import CachedTeacher
from nporacle.teachers.counted import CountedTeacher
from nporacle.teachers.interface import Accepted
from nporacle.teachers.sampled import Checking

sys.path.insert(0, str(Path(__file__).parent.parent))
from reach import reach_files, shuffled

# A DFA is learned for each output, and a Moore machine for all at once.
PEERS = {
    "kv": (run_KV, "dfa"),
    "kv-moore": (run_KV, "moore"),
    "lstar": (run_Lstar, "dfa"),
    "lsharp": (run_Lsharp, "dfa"),
}
OURS = {"obdd-given": {"learner": "obdd", "order": "given"}, "obdd": {"learner": "obdd"}, "auto": {}}


def give_up(*_: object) -> None:
    raise BudgetSpent


class Stopwatch:
    def __init__(self, cap: float) -> None:
        self.start, self.cap = time.process_time(), cap

    def read(self) -> float:
        if (seconds := time.process_time() - self.start) > self.cap:
            raise BudgetSpent
        return seconds


class Words(SUL):
    """A word's value is the target's on its first letters, once it has enough."""

    def __init__(self, teacher, outputs, is_dfa, stopwatch):
        super().__init__()
        self.teacher, self.outputs, self.is_dfa, self.stopwatch = teacher, list(outputs), is_dfa, stopwatch
        self.pre()

    def pre(self):
        self.word, self.value = [], False if self.is_dfa else (False,) * len(self.outputs)

    def post(self):
        self.stopwatch.read()

    def step(self, letter):
        if letter is not None:
            self.word.append(letter)
            if len(self.word) == self.teacher.inputs:
                values = self.teacher.membership(np.array([self.word], np.bool_))[0, self.outputs].tolist()
                self.value = values[0] if self.is_dfa else tuple(values)
        return self.value


class Examiner(Oracle):
    def __init__(self, words):
        super().__init__([0, 1], words)
        self.words = words

    def find_cex(self, hypothesis):
        words, before = self.words, time.process_time()
        circuit = self.unrolled(hypothesis)
        words.stopwatch.start += time.process_time() - before
        answer = words.teacher.equivalence(circuit, words.outputs)
        return None if isinstance(answer, Accepted) else tuple(map(int, answer.point))

    def unrolled(self, hypothesis):
        inputs, states, levels, children = self.words.teacher.inputs, [hypothesis.initial_state], [0], []
        for level in range(1, inputs + 1):
            places = {}
            for state in states:
                children.append([len(levels) + places.setdefault(state.transitions[a], len(places)) for a in (0, 1)])
            states = list(places)
            levels += [level] * len(states)
        nodes, circuit = np.array(children + [[0, 0]] * len(states)), None
        values = np.array([[state.is_accepting] if self.words.is_dfa else state.output for state in states])
        for column in values.T:
            signs = np.append(np.zeros(len(children), np.int64), column)
            diagram = Diagram.of_graph(range(inputs), np.array(levels), 2 * nodes + signs[nodes], np.array([0]))
            if circuit is None:
                circuit = diagram.circuit(inputs)
            else:
                circuit.add_outputs(diagram.build(circuit, circuit.inputs))
        return circuit


def run_peer(name: str, circuit: Circuit, cap: float) -> dict | None:
    (learn, kind), ledger, rng, target = PEERS[name], Ledger(), np.random.default_rng(0), CircuitTarget(circuit)
    outputs, stopwatch = range(len(circuit.outputs)), Stopwatch(cap)
    uniform = Product(len(circuit.inputs), 0.5)
    with Oracles(None, ledger, "teacher_np") as oracles:
        room = Classroom(CountedTarget(target, ledger), len(outputs), None, Checking(), oracles, rng, uniform)
        teacher = CachedTeacher(CountedTeacher(room.source, room.exact(), room.checker, rng, uniform))
        try:
            # Some learners think for minutes between two queries.
            signal.signal(signal.SIGPROF, give_up)
            signal.setitimer(signal.ITIMER_PROF, 2 * cap)
            for group in [[output] for output in outputs] if kind == "dfa" else [outputs]:
                words = Words(teacher, group, kind == "dfa", stopwatch)
                learn([0, 1], words, Examiner(words), kind, print_level=0)
            seconds = stopwatch.read()
        except BudgetSpent:
            return None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return {"seconds": seconds, "membership": ledger.queries.membership}


def run_ours(name: str, circuit: Circuit, cap: float) -> dict | None:
    start = cpu_seconds(with_living=False)
    result = npo.learn(circuit, timeout=10 * cap, **OURS[name])
    return (
        {"seconds": cpu_seconds(with_living=False) - start, "membership": result.queries.membership}
        if result.learned
        else None
    )


def report(runs: dict) -> None:
    """Each file that a peer finished, against the least time and the fewest queries of any peer."""
    ratios: dict[str, list] = {name: [] for name in OURS}
    print("| File | AALpy, s | queries |", " | ".join(f"`{name}`, s | queries" for name in OURS), "|")
    print("|---" + "|--:" * (2 + 2 * len(OURS)) + "|")
    for file, results in runs.items():
        if peers := [results[name] for name in PEERS if results.get(name)]:
            best = {key: min(peer[key] for peer in peers) for key in peers[0]}
            cells = [best, *(results.get(name) for name in OURS)]
            print(f"| {file} |", *(f"{c['seconds']:.3f} | {c['membership']:,} |" if c else "| |" for c in cells))
            for name in filter(results.get, OURS):
                ratios[name].append([best[key] / results[name][key] for key in ("seconds", "membership")])
    for name, rows in ratios.items():
        if rows:
            speed, queries = map(geometric_mean, zip(*rows, strict=True))
            print(f"{name}, {len(rows)} files: {speed:.1f} times as fast, with {1 / queries:.2f} of the queries")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--cap", type=float, default=10)
    parser.add_argument("--learners", default=",".join(["kv", *OURS]))
    options = parser.parse_intermixed_args()
    runs = json.loads(options.results.read_text())["runs"] if options.results.exists() else {}
    npo.learn(Path(__file__).parents[2] / "examples" / "alu.bench")  # loads every compiled kernel
    for file in options.files or reach_files(options.data):
        circuit, results = shuffled(npo.read_circuit(options.data / file), 1), runs.setdefault(file, {})
        for name in options.learners.split(","):
            if name not in results and (name in PEERS or any(map(results.get, PEERS))):
                results[name] = (run_peer if name in PEERS else run_ours)(name, circuit, options.cap)
                print(file, name, results[name], file=sys.stderr)
        write_atomically(options.results, json.dumps({"format": 1, "runs": runs}).encode())
    report(runs)


if __name__ == "__main__":
    main()
