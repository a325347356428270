"""`nporacle sample`: near-uniform models of a DIMACS formula."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from nporacle.cli.options import Seed, Solver, Timeout
from nporacle.cli.ticker import TickingLedger
from nporacle.formats.dimacs import read_dimacs
from nporacle.oracle import Oracles
from nporacle.sampling.formulas import sample_models
from nporacle.sampling.unused import UsedPart

# They are all held in memory before any is printed.
MAX_SAMPLES = 10_000_000
# A very wide model is printed in pieces, to bound the text in memory.
_LITERALS_PER_WRITE = 1 << 16


def sample(
    path: Annotated[Path, typer.Argument(metavar="FORMULA.cnf", help="`c ind` and `c p show` lines project it.")],
    samples: Annotated[int, typer.Option("-n", "--samples", min=1, max=MAX_SAMPLES, metavar="N")] = 1,
    epsilon: Annotated[float, typer.Option(metavar="E", help="Each model is within a factor 1 + E of uniform.")] = 1.0,
    independent: Annotated[
        bool, typer.Option("--independent/--pooled", help="A fresh cell for every sample, or many from each: quicker.")
    ] = True,
    solver: Solver = None,
    seed: Seed = 0,
    timeout: Timeout = None,
) -> None:
    """Print near-uniform models, one a line. Exits with 1 if there is none, and with 3 at a timeout."""
    ledger, rng = TickingLedger(timeout), np.random.default_rng(seed)
    with Oracles(solver, ledger) as oracles:
        part = UsedPart(read_dimacs(path))
        models = sample_models(part.formula, samples, oracles, rng, epsilon, independent, report=ledger.report)
    if not len(models):
        sys.exit(f"nporacle: {path} is unsatisfiable")
    for model in part.completed(models, rng):
        for start in range(0, len(model), _LITERALS_PER_WRITE):
            piece = slice(start, start + _LITERALS_PER_WRITE)
            print(" ".join(map(str, (part.variables[piece] * np.where(model[piece], 1, -1)).tolist())), end=" ")
        print(0)
