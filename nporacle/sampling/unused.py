"""Variables that no constraint mentions. Each doubles the count and is a coin in a sample, so no solver need see it."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from nporacle.circuits import Bits, random_points
from nporacle.formats.dimacs import Formula

__all__ = ["UsedPart"]


class UsedPart:
    """`formula` is the original over the variables that it uses, renumbered. `free` projected ones were left out.

    >>> part = UsedPart(Formula(9, [[3, -7]]))
    >>> part.formula.clauses, part.free
    ([[1, -2]], 7)
    """

    def __init__(self, original: Formula) -> None:
        used = sorted({abs(literal) for literal in chain(*original.clauses, *original.xors)})
        numbers = {sign * variable: sign * number for number, variable in enumerate(used, 1) for sign in (1, -1)}
        shown = original.projection
        self.variables = (
            np.arange(1, original.variables + 1, dtype=np.int32) if shown is None else np.array(shown, np.int32)
        )
        """The original's projected variables."""
        kept = used if shown is None else [variable for variable in shown if variable in numbers]
        self._columns = np.searchsorted(self.variables, np.array(kept, np.int32))
        self.free = len(self.variables) - len(kept)
        self.formula = Formula(
            len(used),
            [[numbers[literal] for literal in clause] for clause in original.clauses],
            [[numbers[literal] for literal in xor] for xor in original.xors],
            [numbers[variable] for variable in kept],
        )

    def completed(self, models: Bits, rng: np.random.Generator) -> Iterator[Bits]:
        """For each model of `formula`, one of the original over `variables`."""
        for model in models:
            values = random_points(rng, 1, len(self.variables))[0] if self.free else model
            values[self._columns] = model
            yield values
