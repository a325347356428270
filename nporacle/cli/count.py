"""`nporacle count`: the number of models of a DIMACS formula."""

import decimal
import json
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from nporacle.cli.options import AsJson, Seed, Solver, Timeout
from nporacle.cli.ticker import TickingLedger
from nporacle.formats.dimacs import read_dimacs
from nporacle.oracle import Oracles
from nporacle.sampling.counting import count_models
from nporacle.sampling.unused import UsedPart


def count(
    path: Annotated[Path, typer.Argument(metavar="FORMULA.cnf", help="`c ind` and `c p show` lines project it.")],
    epsilon: Annotated[float, typer.Option(metavar="E", help="The count is within a factor 1 + E...")] = 0.8,
    delta: Annotated[float, typer.Option(metavar="D", help="...except with probability D.")] = 0.2,
    solver: Solver = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Count a formula's models: exactly if they are few, else approximately. A timeout exits with 3."""
    ledger = TickingLedger(timeout)
    with Oracles(solver, ledger) as oracles:
        part = UsedPart(read_dimacs(path))
        found = count_models(part.formula, oracles, np.random.default_rng(seed), epsilon, delta, ledger.report)
    # Python's integers take minutes to print millions of digits.
    with decimal.localcontext(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX):
        digits = str(found.count * decimal.Decimal(2) ** part.free)
    if as_json:
        promise = {} if found.exact else {"epsilon": epsilon, "delta": delta}
        rest = json.dumps({"exact": found.exact, **promise, "queries": {"np": ledger.queries.np}})
        print(f'{{"count": {digits}, {rest[1:]}')
    else:
        print(digits)
        promise_text = "exact" if found.exact else f"within a factor {1 + epsilon:g} with probability {1 - delta:g}"
        unused = f"; a factor 2^{part.free:,} is from variables in no clause" * bool(part.free and found.count)
        print(f"{promise_text}; {ledger.queries.np:,} NP queries{unused}", file=sys.stderr)
