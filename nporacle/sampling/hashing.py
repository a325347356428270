"""Near-uniform sampling with an NP oracle (Jerrum, Valiant and Vazirani 1986), by isolating models in XOR cells.

An attempt cuts the N models with m fresh XORs and asks once for any model of the cell. Let μ = N / 2^m ≤ 1.

- A given model is in the cell with probability 2^-m, and alone there with probability at least 2^-m (1 - μ).
- The cell is not empty with probability between μ - μ²/2 and μ.

So whichever model the solver prefers, each comes out with probability between (1 - μ) / N and 1 / (N (1 - μ/2)).
What remains is to know that μ is small, and the share of empty cells is itself the evidence for that.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from nporacle.circuits import Bits
from nporacle.errors import UsageError
from nporacle.formats.dimacs import Formula
from nporacle.oracle import Oracles, Verdict
from nporacle.sampling.cells import cleaned, open_cell, projection

__all__ = ["HashSampler", "OutOfReach", "any_model_of_cell"]

# Shares of the hit rate at the largest μ allowed. The level moves to keep the real rate between these two.
_TOO_FULL, _TOO_EMPTY = 0.75, 0.35
# The hit rates, as such shares, that the sequential test weighs against "μ is too large".
_ALTERNATIVES = (0.85, 0.7, 0.55, 0.4, 0.2)
_BATCH = 6


class OutOfReach(Exception):
    """A cell was too hard for the budget of conflicts."""


@dataclass
class _Level:
    tries: int = 0
    hits: list[Bits] = field(default_factory=list)


class HashSampler:
    """Draws independent models, each with a probability within a factor 1 + ε of uniform.

    With `two_sided` off, only the upper bound holds. That is all δ-Halving needs, at half the cost. A draw starts from
    one XOR fewer than the last, since a version space shrinks. If a cell takes the solver over `conflicts`, the whole
    draw is given up with `OutOfReach`: to skip only that cell would bias the samples.
    """

    def __init__(
        self,
        oracles: Oracles,
        rng: np.random.Generator,
        tolerance: float,
        two_sided: bool = True,
        conflicts: int | None = None,
    ) -> None:
        if not 0.01 <= tolerance < math.inf:
            raise UsageError(f"the sampler's epsilon must be at least 0.01, not {tolerance}")
        self._oracles, self._rng, self._conflicts = oracles, rng, conflicts
        self._most_per_cell = tolerance / (1 + tolerance) if two_sided else min(2 * tolerance / (1 + tolerance), 1)
        self._crowded_rate = self._most_per_cell - self._most_per_cell**2 / 2
        self._level: int | None = None
        self.log2_count = math.inf
        """A rough estimate, left by the last draw."""

    def draw(self, formula: Formula, count: int, risk: float) -> Bits:
        """`count` models of a satisfiable formula. The tolerance fails to hold with probability at most `risk`."""
        formula = cleaned(formula)
        width = len(projection(formula))
        deepest = width + math.ceil(-math.log2(self._most_per_cell)) + 2
        level = self._search(formula, deepest) if self._level is None else max(self._level - 1, 1)
        levels: defaultdict[int, _Level] = defaultdict(_Level)
        safe_from = deepest + 1
        while True:
            here = levels[level]
            here.tries += _BATCH
            here.hits += [model for _ in range(_BATCH) if (model := self._attempt(formula, level)) is not None]
            if self._evidence(here) >= deepest / risk:
                safe_from = min(safe_from, level)
            # These choices look at hits and misses, never at the models, so the models stay independent.
            usable = [model for depth in sorted(levels) if depth >= safe_from for model in levels[depth].hits]
            if len(usable) >= max(count, 1):
                rate = (len(here.hits) + 0.5) / (here.tries + 1)
                self._level, self.log2_count = level, max(level + math.log2(-math.log1p(-rate)), 0)
                return np.array(usable[:count], np.bool_).reshape(count, width)
            level = min(max(level + self._step(here), 1), deepest)

    def _attempt(self, formula: Formula, level: int) -> Bits | None:
        return any_model_of_cell(formula, self._oracles, self._rng, level, self._conflicts)

    def _search(self, formula: Formula, deepest: int) -> int:
        """Roughly where cells turn empty, approached from the full side."""
        full, empty = 0, deepest
        while empty - full > 1:
            level = min(2 * full + 1, (full + empty) // 2)
            full, empty = (full, level) if self._attempt(formula, level) is None else (level, empty)
        return min(empty + round(-math.log2(self._most_per_cell)), deepest)

    def _evidence(self, level: _Level) -> float:
        """A likelihood ratio against "μ is too large". If μ is, it ever reaches k with probability at most 1/k."""
        hits, misses = len(level.hits), level.tries - len(level.hits)
        crowded = self._crowded_rate
        logs = [hits * math.log(s) + misses * math.log((1 - s * crowded) / (1 - crowded)) for s in _ALTERNATIVES]
        return sum(math.exp(min(log, 700)) for log in logs) / len(logs)

    def _step(self, level: _Level) -> int:
        most, least = (share * self._crowded_rate * level.tries for share in (_TOO_FULL, _TOO_EMPTY))
        if len(level.hits) > most + math.sqrt(most):
            return 1
        return -1 if len(level.hits) < least - math.sqrt(least) else 0


def any_model_of_cell(
    formula: Formula, oracles: Oracles, rng: np.random.Generator, level: int, conflicts: int | None = None
) -> Bits | None:
    with open_cell(formula, oracles, rng, level) as oracle:
        answer = oracle.solve(purpose="sample", conflicts=conflicts)
    if answer.verdict is Verdict.UNKNOWN:
        raise OutOfReach
    return None if answer.model is None else answer.model.values(projection(formula))
