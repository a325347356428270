"""Approximate model counting by XOR hashing (Stockmeyer 1983; Chakraborty, Meel and Vardi 2016)."""

import math
from dataclasses import dataclass
from itertools import count, islice
from statistics import median_low

import numpy as np

from nporacle.circuits import Bits
from nporacle.errors import UsageError
from nporacle.formats.dimacs import Formula
from nporacle.oracle import Oracles
from nporacle.sampling.cells import Report, cleaned, list_models, load, models, projection, random_hash, unreported
from nporacle.sampling.tails import log_binomial_tail

__all__ = ["Count", "count_models", "first_small_cell"]

# With cells as large as `_cell_limit`, one estimate misses the tolerance with at most this probability.
_ESTIMATE_FAILS = 0.36
_MANY_XORS = 50
_SLOW = "; so many long XORs are slow to solve, and a `c ind` line with fewer variables would shorten them"


@dataclass(frozen=True)
class Count:
    """A number of models, and whether they were all listed."""

    count: int
    exact: bool


def count_models(
    formula: Formula,
    oracles: Oracles,
    rng: np.random.Generator,
    epsilon: float = 0.8,
    delta: float = 0.2,
    report: Report = unreported,
) -> Count:
    """With probability 1 - δ, the number of projected models to within a factor 1 + ε. Small counts are exact."""
    if not (0.01 <= epsilon < math.inf and 0 < delta < 1):
        raise UsageError("counting needs an epsilon of at least 0.01, and a delta between 0 and 1")
    limit, formula = _cell_limit(epsilon), cleaned(formula)
    if (listed := list_models(formula, oracles, limit - 1)) is not None:
        return Count(len(listed), exact=True)
    rounds = next(
        odd for odd in count(1, 2) if log_binomial_tail(odd, odd // 2 + 1, _ESTIMATE_FAILS) <= math.log(delta)
    )
    level = 1
    estimates: list[int] = []
    for _ in range(rounds):
        level, size = first_small_cell(
            formula,
            oracles,
            rng,
            limit,
            level,
            lambda stage: report(f"estimate {len(estimates) + 1} of {rounds}, {stage}"),
        )
        estimates.append(size << level)
    return Count(median_low(estimates), exact=False)


def _cell_limit(epsilon: float) -> int:
    return math.ceil(1 + 9.84 * (1 + epsilon / (1 + epsilon)) * (1 + 1 / epsilon) ** 2)


def first_small_cell(
    formula: Formula, oracles: Oracles, rng: np.random.Generator, limit: int, guess: int, report: Report = unreported
) -> tuple[int, int]:
    """Among nested cells, the first with fewer than `limit` models: its number of XORs and its size."""
    variables = projection(formula)
    numbers = np.array(variables)
    rows = random_hash(rng, 0, len(variables))
    switches: list[int] = []  # an XOR binds when its switch is assumed false
    found: list[Bits] = []

    with load(formula, oracles, hashed=True) as oracle:

        def size_at(level: int) -> int:
            nonlocal rows
            report(f"a cell of {level:,} XORs over {len(variables):,} variables" + _SLOW * (level > _MANY_XORS))
            for row in random_hash(rng, max(level - len(rows), 0), len(variables)):
                switches.append(oracle.new_variable())
                oracle.add_xor([*numbers[row[:-1]].tolist(), switches[-1]], bool(row[-1]))
                rows = np.vstack([rows, row])
            # Models found for other levels are blocked, so they are counted here by hand.
            parities = np.array(found, np.uint8).reshape(-1, len(variables)) @ rows[:level, :-1].T.astype(np.uint8)
            known = int((parities & 1 == rows[:level, -1]).all(axis=1).sum())
            fresh = models(oracle, variables, "count", [-switch for switch in switches[:level]])
            new = list(islice(fresh, max(limit - known, 0)))
            found.extend(new)
            return known + len(new)

        # So many XORs leave a cell empty, but for a chance of 2^-64.
        large, small, small_size = 0, len(variables) + 64, 0
        level, step = guess, 1
        while small - large > 1:
            if (size := size_at(level)) < limit:
                small, small_size, level = level, size, level - step
            else:
                large, level = level, level + step
            step *= 2
            if not large < level < small:
                level = (large + small) // 2
    return small, small_size
