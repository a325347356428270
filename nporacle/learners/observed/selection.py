"""Trying the learners on some rows, and choosing among their hypotheses on others."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nporacle.circuits import Circuit
from nporacle.learners.observed.base import Method, Offer, Rows
from nporacle.learners.observed.exact import parities, small_concepts, symmetric_functions
from nporacle.learners.observed.spectral import polynomials
from nporacle.learners.observed.trees import trees
from nporacle.oracle import Oracles

__all__ = ["FEWEST_ROWS_TO_SPLIT", "METHODS", "best_hypothesis"]

METHODS: dict[str, Method] = {
    "parity": parities,
    "symmetric": symmetric_functions,
    "consistent": small_concepts,
    "tree": trees,
    "lmn": polynomials,
}
"""In the order tried. The first to make no mistake ends the search."""

FEWEST_ROWS_TO_SPLIT = 100
"""Of fewer rows, a part is too small to judge by, and is missed by the learner."""

_JUDGING_SHARE = 0.2
# More would slow the trials and hardly change the choice. The hypothesis chosen is then fitted to every row.
_MOST_TRIAL_ROWS, _MOST_TRIAL_BITS = 1 << 15, 1 << 24
# The smallest hypothesis wins among those within this many standard errors of the best.
_TOLERATED_ERRORS = 0.5


class _Trial(NamedTuple):
    mistakes: int
    gates: int
    method: str
    offer: Offer


def best_hypothesis(
    rows: Rows, methods: Sequence[str], is_complete: bool, oracles: Oracles, report: Callable[[str], None]
) -> tuple[Circuit | None, dict[str, Any]]:
    """The hypothesis and its details. If the rows are few or `is_complete`, it is the smallest that fits them best."""
    taught = judging = rows
    if len(rows) >= FEWEST_ROWS_TO_SPLIT and not is_complete:
        judged = min(int(_JUDGING_SHARE * len(rows)), _MOST_TRIAL_ROWS)
        judging, taught = rows[:judged], rows[judged:][: min(_MOST_TRIAL_ROWS, _MOST_TRIAL_BITS // (rows.inputs + 1))]
    trials: list[_Trial] = []
    for method in methods:
        report(method)
        for offer in METHODS[method](taught, oracles):
            trials.append(_Trial(len(judging.mistakes(offer.circuit)), offer.circuit.gates, method, offer))
        flawless = [trial for trial in trials if not trial.mistakes and not len(rows.mistakes(trial.offer.circuit))]
        # Where nothing is held out, a hypothesis may fit by chance, so a smaller one is still sought.
        if flawless and (judging is not rows or method == methods[-1]):
            best = min(flawless, key=lambda trial: trial.gates)
            return best.offer.circuit, {"learner": best.method, **best.offer.details}
    while trials:
        least = min(trial.mistakes for trial in trials)
        close = [trial for trial in trials if trial.mistakes <= least + _TOLERATED_ERRORS * math.sqrt(least)]
        best = min(close, key=lambda trial: (trial.gates, trial.mistakes))
        if (circuit := best.offer.circuit if taught is rows else best.offer.refit(rows)) is not None:
            return circuit, {"learner": best.method, **best.offer.details}
        trials.remove(best)
    return None, {"learner": methods[-1]}
