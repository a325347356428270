"""Refusing an argument of the wrong type at the door, where the message can still name it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from inspect import Parameter, signature
from numbers import Integral, Real
from os import PathLike
from types import UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from nporacle.errors import UsageError

__all__ = ["checked"]

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")
# What also does for a type.
_ALIKE: dict[Any, Any] = {int: Integral, float: Real, bool: (Integral, np.bool_), Sequence: (Sequence, np.ndarray, set)}


def checked(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """Raise `UsageError` for a call that does not fit the function's signature and annotations."""
    declared = signature(function)

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Returned:
        try:
            given = declared.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise UsageError(f"{function.__qualname__}: {error}") from None
        for name, value in given.items():
            if isinstance(value, str | PathLike) and "\0" in str(value):
                raise UsageError(f"`{name}` cannot hold a NUL character")
            if not _fits(value, hint := declared.parameters[name].annotation):
                wanted = (
                    getattr(hint, "__name__", None) if isinstance(hint, type) else re.sub(r"(\w+\.)+", "", str(hint))
                )
                raise UsageError(f"`{name}` must be {wanted}, not {value!r:.60}")
        return function(*arguments, **keywords)

    return call


def _fits(value: Any, hint: Any) -> bool:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind in (Any, Parameter.empty) or not isinstance(kind, type):
        return True
    if not isinstance(value, _ALIKE.get(kind, kind)):
        return False
    if kind is Mapping:
        return all(_fits(key, parts[0]) and _fits(item, parts[1]) for key, item in value.items())
    return kind is not Sequence or all(_fits(item, parts[0]) or isinstance(item, PathLike) for item in value)
