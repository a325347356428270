"""Many near-uniform models at about one NP query each, by pooling whole cells.

Cells are listed, and dropped if over T models, until the pool holds n; the samples are drawn from the pool. Every
model falls in a cell with the same probability, and the cell is then dropped with probability at most q. The pool
ends between n and n + T. So by Wald's identity no model is over (1 + T/n) / (1 - q) times likelier than another.
Samples from one cell are not independent, so δ-Halving cannot use this.
"""

import math
from itertools import islice

import numpy as np

from nporacle.circuits import Bits
from nporacle.formats.dimacs import Formula
from nporacle.oracle import Oracles
from nporacle.sampling.cells import Report, cleaned, list_models, models, open_cell, projection, unreported
from nporacle.sampling.counting import first_small_cell
from nporacle.sampling.hashing import HashSampler

__all__ = ["sample_models"]

_LARGEST_CELL = 256
# A pilot stops at a cell of under T/2 models. By Cantelli's inequality, such cells hold over 0.8 T on average with
# probability at most _PILOT_FAILS, and otherwise one is dropped with probability at most _DROPPED.
_PILOT_FAILS = 0.042
_DROPPED = 0.073
_MOST_LISTED = 10_000


def sample_models(
    formula: Formula,
    count: int,
    oracles: Oracles,
    rng: np.random.Generator,
    tolerance: float = 1.0,
    independent: bool = False,
    risk: float = 0.002,
    report: Report = unreported,
) -> Bits:
    """Projected models, one a row; no rows if there is none.

    Except with probability `risk`, every model's chance in every row is within a factor 1 + ε of uniform.
    """
    isolating, formula = HashSampler(oracles, rng, tolerance), cleaned(formula)
    listed = list_models(formula, oracles, _LARGEST_CELL // 2)
    if listed is None:
        level, size = first_small_cell(formula, oracles, rng, _LARGEST_CELL // 2, guess=1, report=report)
        if size << level <= min(count, _MOST_LISTED):
            listed = list_models(formula, oracles, 2 * min(count, _MOST_LISTED))
    if listed is not None:
        return rng.choice(listed, count) if len(listed) else listed

    slack = (1 + tolerance) * (1 - _DROPPED) - 1
    # Isolating a sample takes 1 + 1/ε cells or more, and each costs as much as listing several models.
    if independent or slack <= 0 or _LARGEST_CELL / slack > 10 * count * (1 + 1 / tolerance):
        report(f"isolating each of {count:,} samples in a cell of its own")
        return isolating.draw(formula, count, risk)
    for _ in range(math.ceil(math.log(risk) / math.log(_PILOT_FAILS)) - 1):
        level = max(level, first_small_cell(formula, oracles, rng, _LARGEST_CELL // 2, guess=level, report=report)[0])
    pool = pool_cells(formula, oracles, rng, level, max(count, math.ceil(_LARGEST_CELL / slack)), report)
    return rng.choice(pool, count, replace=False)


def pool_cells(
    formula: Formula, oracles: Oracles, rng: np.random.Generator, level: int, least: int, report: Report = unreported
) -> Bits:
    variables = projection(formula)
    pool: list[Bits] = []
    while len(pool) < least:
        report(f"{len(pool):,} of {least:,} models pooled, from cells of {level:,} XORs")
        with open_cell(formula, oracles, rng, level) as oracle:
            cell = list(islice(models(oracle, variables, "sample"), _LARGEST_CELL + 1))
        if len(cell) <= _LARGEST_CELL:
            pool += cell
    return np.array(pool)
