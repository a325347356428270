"""A Python function as a target."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from nporacle.circuits import Bits, bit_string
from nporacle.errors import TargetError
from nporacle.targets.black_box import BlackBox
from nporacle.targets.identity import function_identity

__all__ = ["FunctionTarget"]

_ROWS_PER_CALL = 1 << 16


class FunctionTarget(BlackBox):
    """`function` maps a tuple of 0s and 1s to a bit, or to a sequence of bits.

    If `vectorized`, it maps a Boolean array with one input a row to an array with one bit, or one row, for each.
    """

    def __init__(self, function: Callable[[Any], Any], inputs: int | Sequence[str], vectorized: bool = False) -> None:
        super().__init__(inputs)
        self._function, self._vectorized = function, vectorized

    def identity(self) -> dict[str, str]:
        return function_identity(self._function)

    def stream(self, points: Bits) -> Iterator[Bits]:
        step = _ROWS_PER_CALL if self._vectorized else 1
        for start in range(0, len(points), step):
            self._ledger.check_deadline()
            yield self._call(points[start : start + step])

    def _call(self, points: Bits) -> Bits:
        try:
            returned = self._function(points.copy() if self._vectorized else tuple(points[0].tobytes()))
            answers = np.asarray(returned if self._vectorized else [returned])
        except Exception as error:
            raise TargetError(f"{self._on(points)} raised {type(error).__name__}: {error}") from error
        if answers.dtype != np.bool_ and not (answers.dtype.kind in "iuf" and ((answers == 0) | (answers == 1)).all()):
            raise TargetError(f"{self._on(points)} returned {returned!r:.80}, where only 0, 1, False and True will do")
        if answers.ndim not in (1, 2) or len(answers) != len(points) or not answers.size:
            raise TargetError(
                f"{self._on(points)} returned shape {np.shape(returned)}, not a bit or a row for each input"
            )
        answers = answers.reshape(len(points), -1)
        if self.output_names and answers.shape[1] != len(self.output_names):
            raise TargetError(
                f"{self._on(points)} returned {answers.shape[1]} bits, but {len(self.output_names)} before"
            )
        return answers.astype(np.bool_)

    def _on(self, points: Bits) -> str:
        asked = f"{len(points)} inputs" if len(points) > 1 else f"input {bit_string(points[0])}"
        return f"the function, on {asked},"
