"""What a solver call returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NoReturn

import numpy as np

from nporacle.circuits import Bits

__all__ = ["Answer", "Model", "Verdict"]


class Verdict(Enum):
    """UNKNOWN means that a budget ran out, and says nothing of the formula."""

    SATISFIABLE = "satisfiable"
    UNSATISFIABLE = "unsatisfiable"
    UNKNOWN = "unknown"

    def __bool__(self) -> NoReturn:
        raise TypeError("a verdict has three values: compare it with one of them")


class Model:
    """A satisfying assignment. Variable `v` is true if `signs[v - 1]` is positive, and false if that is missing.

    >>> Model([1, -2]).values([1, 2, -2, 3]).tolist()
    [True, False, True, False]
    """

    __slots__ = ("_signs",)

    def __init__(self, signs: Sequence[int]) -> None:
        self._signs = signs

    def values(self, literals: Iterable[int]) -> Bits:
        # Callers want a few of many variables, so the solver's own list is never converted whole.
        signs, known = self._signs, len(self._signs)
        wanted = literals.tolist() if isinstance(literals, np.ndarray) else literals
        return np.array(
            [(v <= known and signs[v - 1] > 0) if v > 0 else (-v > known or signs[-v - 1] <= 0) for v in wanted],
            np.bool_,
        )


@dataclass(frozen=True, slots=True)
class Answer:
    """A verdict, and a model exactly when the verdict is SATISFIABLE."""

    verdict: Verdict
    model: Model | None = None

    def __bool__(self) -> NoReturn:
        raise TypeError("an answer has no truth value: look at its verdict")
