"""Real circuits as black boxes, against the line of the ICCAD 2019 contest. Prints CSV.

Usage: python benchmarks/contest.py DATA FILE... [--answers N] [--timeout SECONDS] [--seed N]

A run may have so many answers in all, checks included. Its worst output is then scored on 100,000 fresh inputs, half
of them biased; one that was not learned scores 0.
"""

import argparse
from pathlib import Path

import numpy as np
from reach import load, shuffled

import nporacle as npo

TESTS, CHECKS = 100_000, 16_384


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--answers", type=int, default=300_000)
    parser.add_argument("--timeout", type=float, default=120)
    parser.add_argument("--seed", type=int, default=1, help="for the shuffle")
    options, rng = parser.parse_intermixed_args(), np.random.default_rng(1)
    print("file,outputs,learned,answers,seconds,worst_accuracy")
    for file in options.files:
        target = shuffled(load(options.data, file), options.seed)
        inputs, limits = len(target.inputs), {"membership": options.answers * 3 // 4, "check": options.answers // 4}
        result = npo.learn(
            target.simulate, inputs=inputs, vectorized=True, checks=CHECKS, max_queries=limits, timeout=options.timeout
        )
        points = rng.random((TESTS, inputs)) < rng.choice([0.5, 0.5, 0.5, 0.5, 0.1, 0.25, 0.75, 0.9], (TESTS, 1))
        learned, answers = len(result.circuit.outputs), result.queries.membership + result.queries.check
        is_whole = learned == len(target.outputs)
        worst = (result.circuit.simulate(points) == target.simulate(points)).mean(axis=0).min() if is_whole else 0
        print(f"{file},{len(target.outputs)},{learned},{answers},{result.seconds:.1f},{worst:.5f}", flush=True)


if __name__ == "__main__":
    main()
