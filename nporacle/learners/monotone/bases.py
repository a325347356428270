"""Bases (Definition 6.10), and what follows when the target turns out not to have the one promised."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nporacle.circuits import Bits, bit_string
from nporacle.errors import TargetError, UsageError
from nporacle.learners.base import Context
from nporacle.learners.monotone.side import Side
from nporacle.learners.monotone.universal_sets import universal_set

__all__ = ["Basis", "BasisParameters", "parse_basis"]

_WITNESSES_SHOWN = 4


@dataclass(frozen=True)
class BasisParameters:
    """What the user may set."""

    basis: str = "monotone"
    """`monotone`; `unate`; `unate:BITS`, with 1 for each input that lowers the output; or `cnf:K` (also `dnf:K`)."""


class Basis:
    """Points for the side below the target. Their complements serve the side above."""

    is_fixed = True
    """Whether the user's choice alone decides the points."""

    def __init__(self, points: Bits, below: str, above: str | None = None) -> None:
        self._points = points
        self._classes = {True: below, False: above or below}

    def points(self, value: bool) -> Bits:
        return self._points ^ (not value)

    def class_name(self, *values: bool) -> str:
        """The functions that these sides are sure to learn."""
        return " and ".join(dict.fromkeys(self._classes[value] for value in values))

    def refute(self, side: Side, point: Bits, output: int) -> None:
        """`side` covers `point` wrongly. Raises `TargetError` with the witness, unless the basis can be mended."""
        witnesses = list(dict.fromkeys(bit_string(extension.point_under(point)) for extension in side.extensions))
        shown = ", ".join(witnesses[:_WITNESSES_SHOWN])
        if len(witnesses) > _WITNESSES_SHOWN:
            shown += f" and {len(witnesses) - _WITNESSES_SHOWN} more"
        raise TargetError(
            f"output {output} of the target is not {self._classes[side.value]}: it is {side.value:d} on {shown}, "
            f"but {not side.value:d} on {bit_string(point)}; the learner cdnf needs no such promise"
        )


class _UnateBasis(Basis):
    """The unate functions share no small basis, but each has one of a single point. That is found input by input."""

    is_fixed = False

    def __init__(self, inputs: int) -> None:
        super().__init__(np.zeros((1, inputs), np.bool_), "unate")
        self._edges: dict[int, str] = {}

    def refute(self, side: Side, point: Bits, output: int) -> None:
        """Bisect between the two points that disagree, to find an input whose direction is wrong."""
        near, far = side.extensions[0].point_under(point), point
        while len(between := np.flatnonzero(near != far)) > 1:
            middle = near.copy()
            middle[between[: len(between) // 2]] ^= True
            near, far = (middle, far) if side.holds(middle[None])[0] else (near, middle)
        if not len(between):
            raise TargetError(f"the target contradicts itself on input {bit_string(point)}")
        position = int(between[0])
        edge = f"{side.value:d} on {bit_string(near)} and {not side.value:d} on {bit_string(far)}"
        if position in self._edges:
            raise TargetError(
                f"output {output} of the target is not unate in input {position}: it is {self._edges[position]}, "
                f"but {edge}; the learner cdnf needs no such promise"
            )
        self._edges[position] = edge
        self._points[0, position] = True


def parse_basis(spec: str, context: Context) -> Callable[[], Basis]:
    """What makes a fresh basis for each output."""
    inputs, spec = context.teacher.inputs, spec.strip().lower()
    if spec == "unate":
        return lambda: _UnateBasis(inputs)
    if spec == "monotone":
        basis = Basis(np.zeros((1, inputs), np.bool_), spec)
    elif match := re.fullmatch(r"unate:([01]+)", spec):
        if len(match[1]) != inputs:
            raise UsageError(f"the basis {spec} has {len(match[1])} bits, but the target has {inputs} inputs")
        basis = Basis(np.array([[bit == "1" for bit in match[1]]]), spec)
    elif match := re.fullmatch(r"(?:cnf|dnf):([1-9][0-9]{0,5})", spec):
        basis = Basis(universal_set(inputs, int(match[1]), context.ledger), f"{match[1]}-CNF", f"{match[1]}-DNF")
    else:
        raise UsageError(f"unknown basis {spec!r} (known: monotone, unate, unate:BITS, cnf:K, dnf:K)")
    return lambda: basis
