"""The families' names, as suites spell them."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any

import numpy as np

from nporacle.circuits import Circuit
from nporacle.errors import UsageError, unknown_name
from nporacle.families import algebraic, concepts, fourier, monotone

__all__ = ["FAMILIES", "family_parameters", "make_member", "shuffle_inputs"]

_LARGEST = 100_000
# A full tree doubles with each level.
_DEEPEST = 20


def _cnf(rng: np.random.Generator, inputs: int, clauses: int, width: int) -> Circuit:
    target = concepts.dnf(rng, inputs, clauses, width)
    target.outputs[0] ^= 1
    return target


def _tribes(rng: np.random.Generator, width: int, count: int) -> Circuit:
    return fourier.tribes(width, count)


FAMILIES: dict[str, Callable[..., Circuit]] = {
    "dnf": concepts.dnf,
    "cnf": _cnf,
    "tree": concepts.tree,
    "full-tree": fourier.full_tree,
    "list": concepts.decision_list,
    "circuit": concepts.circuit,
    "threshold": concepts.threshold,
    "point": concepts.point,
    "parity": concepts.parity,
    "tribes": _tribes,
    "monotone-dnf": monotone.random_monotone_dnf,
    "read-once": monotone.random_read_once,
    "cascade": monotone.random_cascade,
    "branching-program": algebraic.width_two_program,
    "monotone-program": fourier.monotone_width_two,
    "permutation-program": algebraic.permutation_program,
    "mod-of-mods": algebraic.mod_of_mods,
    "mod-of-thresholds": algebraic.mod_of_thresholds,
}


def family_parameters(family: str) -> dict[str, Parameter]:
    if family not in FAMILIES:
        raise unknown_name("family", family, FAMILIES)
    return {name: parameter for name, parameter in signature(FAMILIES[family]).parameters.items() if name != "rng"}


def make_member(family: str, values: Mapping[str, Any], seed: int) -> Circuit:
    """The same arguments give the same circuit.

    >>> make_member("point", {"inputs": 6}, seed=0).gates
    5
    """
    for name, parameter in family_parameters(family).items():
        if name not in values and parameter.default is Parameter.empty:
            raise UsageError(f"the family {family} needs a value for {name}")
        value, largest = values.get(name, parameter.default), _DEEPEST if name == "depth" else _LARGEST
        if parameter.annotation is int and not (type(value) is int and 1 <= value <= largest):
            raise UsageError(f"{name} must be a whole number from 1 to {largest:,}, not {value!r}")
    return FAMILIES[family](np.random.default_rng(seed), **values)


def shuffle_inputs(rng: np.random.Generator, circuit: Circuit) -> Circuit:
    """The same function with its inputs in a random order, and its ports renamed."""
    copy = Circuit(len(circuit.inputs))
    copy.add_outputs(copy.include(circuit, rng.permutation(copy.inputs).tolist()))
    return copy
