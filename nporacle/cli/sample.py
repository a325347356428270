"""`nporacle sample`: near-uniform models of a DIMACS formula."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from nporacle.cli.options import Seed, Solver, Timeout
from nporacle.formats.dimacs import read_dimacs
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.sampling.cells import projection
from nporacle.sampling.pooling import sample_models

MAX_SAMPLES = 10_000_000


def sample(
    path: Annotated[Path, typer.Argument(metavar="FORMULA.cnf", help="`c ind` and `c p show` lines project it.")],
    samples: Annotated[int, typer.Option("-n", "--samples", min=1, max=MAX_SAMPLES, metavar="N")] = 1,
    epsilon: Annotated[float, typer.Option(metavar="E", help="Each model is within a factor 1 + E of uniform.")] = 1.0,
    independent: Annotated[bool, typer.Option("--independent", help="A fresh cell for every sample; slower.")] = False,
    solver: Solver = None,
    seed: Seed = 0,
    timeout: Timeout = None,
) -> None:
    """Print near-uniform models, one a line. Exits with 1 if there is none."""
    with Oracles(solver, Ledger(timeout)) as oracles:
        formula = read_dimacs(path)
        models = sample_models(formula, samples, oracles, np.random.default_rng(seed), epsilon, independent)
    if not len(models):
        sys.exit(f"nporacle: {path} is unsatisfiable")
    variables = np.array(projection(formula), np.int64)
    for model in models:
        print(*np.where(model, variables, -variables).tolist(), 0)
