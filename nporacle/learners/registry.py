"""The learners' names. A module is imported only when its learner is asked for."""

from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from typing import Any

from pydantic import TypeAdapter, ValidationError

from nporacle.errors import UsageError, unknown_name
from nporacle.learners import algebraic, fourier, monotone
from nporacle.learners.base import Learner

__all__ = ["DEFAULT_LEARNER", "LEARNERS", "find_learner", "make_parameters", "parameter_names"]

DEFAULT_LEARNER = "auto"

LEARNERS = {
    "auto": "auto",
    "halving": "halving",
    "exact-halving": "exact_halving",
    "consistent": "consistent",
    "occam": "occam",
    "splitter": "splitter",
    "distinguishing": "distinguishing",
    **{name: f"monotone.{module}" for name, module in monotone.LEARNERS.items()},
    **{name: f"algebraic.{module}" for name, module in algebraic.LEARNERS.items()},
    **{name: f"fourier.{module}" for name, module in fourier.LEARNERS.items()},
}


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise unknown_name("learner", name, LEARNERS)
    return import_module(f"nporacle.learners.{LEARNERS[name]}").LEARNER


def parameter_names(name: str) -> list[str]:
    return [field.name for field in fields(find_learner(name).parameters)]


def make_parameters(name: str, values: Mapping[str, Any]) -> Any:
    """The learner's parameters, from values or their spellings. One that it would ignore is refused."""
    known = parameter_names(name)
    for key in values:
        if key not in known:
            if not known:
                raise UsageError(f"the learner {name} has no parameters, so {key!r} does not apply")
            raise unknown_name(f"parameter of the learner {name}", key, known)
    try:
        return TypeAdapter(find_learner(name).parameters).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{name}: {first['loc'][0]} = {first['input']!r}: {first['msg']}") from None
