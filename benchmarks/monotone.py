"""The figures for Monotone Theory and the journal in docs/results.md, as Markdown tables.

python benchmarks/monotone.py two-sided | terms | adversary | journal
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import common
import numpy as np

import nporacle as npo
from nporacle.circuits import random_points
from nporacle.families.monotone import random_cascade, random_monotone_dnf, random_read_once
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.proving.miter import find_difference
from nporacle.targets.function import FunctionTarget
from nporacle.targets.journal import JournalledTarget
from nporacle.teachers.lower_bound import LowerBoundAdversary


def row(*cells):
    common.row(*(f"{c:,}" if isinstance(c, int) else f"{c:.1f}" if isinstance(c, float) else c for c in cells))


def header(titles):
    common.header(*titles.split(", "))


def timed(target, **options):
    start = time.process_time()
    result = npo.learn(target, timeout=60, **options)
    return result, f"{result.seconds:.1f} ({time.process_time() - start:.1f})"


def two_sided():
    header("Target, Search, Terms, Clauses, Membership, Bound, NP, Bound, Status, Seconds (CPU)")
    families = {
        "read-once": lambda rng: random_read_once(rng, 100, 1000),
        "cascade": lambda rng: random_cascade(rng, 100, 13, 270, 6),
    }
    for name, family in families.items():
        for seed in range(3):
            target = family(np.random.default_rng(seed))
            for search in ("model", "bits"):
                result, seconds = timed(target, learner="two-sided", search=search)
                with Oracles(None, Ledger()) as oracles:
                    is_wrong = find_difference(target, result.circuit, oracles, np.random.default_rng(0)) is not None
                if is_wrong or result.queries.equivalence:
                    raise SystemExit(f"{name} {seed}: a wrong circuit, or an equivalence query")
                sizes, asked, bounds = result.outputs[0].details, result.queries, result.bounds
                counts = asked.membership, bounds["membership"], asked.np, bounds["np"]
                row(f"{name} {seed}", search, sizes["terms"], sizes["clauses"], *counts, result.status, seconds)


def terms():
    header("Inputs, Terms, Width, Equivalence, Membership, Status, Seconds (CPU)")
    for shape in ((30, 2000, 8), (100, 3000, 5), (100, 5000, 8)):
        result, seconds = timed(random_monotone_dnf(np.random.default_rng(0), *shape), learner="monotone")
        row(*shape, result.queries.equivalence, result.queries.membership, result.status, seconds)


def adversary():
    header("n, k, (n/k)^k − 1, Membership, Functions left, Status, Seconds (CPU)")
    for shape in ((12, 3), (20, 4), (25, 5)):
        target = LowerBoundAdversary(*shape)
        result, seconds = timed(target, learner="two-sided")
        row(*shape, target.bound, result.queries.membership, target.remaining, result.status, seconds)


def journal():
    header("Run, Answers, Replayed, Megabytes, Seconds")
    with TemporaryDirectory() as folder:
        path = Path(folder, "answers")
        for run in ("first", "second"):
            target = JournalledTarget(FunctionTarget(lambda x: x[:, 0], 100, vectorized=True), path, key="benchmark")
            rng, start = np.random.default_rng(0), time.monotonic()
            target.open(Ledger())
            for _ in range(100):
                target.evaluate(random_points(rng, 50_000, 100))
            target.close()
            row(run, 5_000_001, target.replayed, path.stat().st_size / 1e6, time.monotonic() - start)


if __name__ == "__main__":
    tables = {"two-sided": two_sided, "terms": terms, "adversary": adversary, "journal": journal}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
