"""`nporacle count`: the number of models of a DIMACS formula."""

import json
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from nporacle.cli.options import AsJson, Seed, Solver, Timeout
from nporacle.formats.dimacs import read_dimacs
from nporacle.ledger import Ledger
from nporacle.oracle import Oracles
from nporacle.sampling.counting import count_models


def count(
    path: Annotated[Path, typer.Argument(metavar="FORMULA.cnf", help="`c ind` and `c p show` lines project it.")],
    epsilon: Annotated[float, typer.Option(metavar="E", help="The count is within a factor 1 + E...")] = 0.8,
    delta: Annotated[float, typer.Option(metavar="D", help="...except with probability D.")] = 0.2,
    solver: Solver = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Count a formula's models: exactly if they are few, else approximately."""
    ledger = Ledger(timeout)
    with Oracles(solver, ledger) as oracles:
        found = count_models(read_dimacs(path), oracles, np.random.default_rng(seed), epsilon, delta)
    sys.set_int_max_str_digits(0)
    if as_json:
        promise = {} if found.exact else {"epsilon": epsilon, "delta": delta}
        print(json.dumps({"count": found.count, "exact": found.exact, **promise, "queries": {"np": ledger.queries.np}}))
    else:
        print(found.count)
        promise_text = "exact" if found.exact else f"within a factor {1 + epsilon:g} with probability {1 - delta:g}"
        print(f"{promise_text}; {ledger.queries.np:,} NP queries", file=sys.stderr)
