"""The families' names, as suites spell them."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any

import numpy as np

from nporacle.circuits import Circuit
from nporacle.errors import UsageError, unknown_name
from nporacle.families import algebraic, concepts, fourier, monotone
from nporacle.families.least_circuits import least_circuit
from nporacle.families.sizes import is_varied, needs_every_leaf, needs_every_term

__all__ = ["FAMILIES", "family_parameters", "make_member", "shuffle_inputs"]

# Far above what any learner reaches, and still built in seconds.
_LARGEST = 100_000
# If so many draws in a row are smaller than they claim, nearly all are.
_ATTEMPTS = 200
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
    """The keys that a suite gives it."""
    if family not in FAMILIES:
        raise unknown_name("family", family, FAMILIES)
    return {name: parameter for name, parameter in signature(FAMILIES[family]).parameters.items() if name != "rng"}


def make_member(family: str, values: Mapping[str, Any], seed: int, exact_size: bool = True) -> Circuit:
    """The same arguments give the same circuit. Unless `exact_size` is off, it is no simpler than they claim.

    >>> make_member("point", {"inputs": 6}, seed=0).gates
    5
    """
    for name, parameter in family_parameters(family).items():
        if name not in values and parameter.default is Parameter.empty:
            raise UsageError(f"the family {family} needs a value for {name}")
        value, largest = values.get(name, parameter.default), _DEEPEST if name == "depth" else _LARGEST
        if parameter.annotation is int and not (type(value) is int and 1 <= value <= largest):
            raise UsageError(f"{name} must be a whole number from 1 to {largest:,}, not {value!r}")
    rng = np.random.default_rng(seed)
    for _ in range(_ATTEMPTS):
        if (target := _draw(family, rng, values) if exact_size else FAMILIES[family](rng, **values)) is not None:
            return target
    given = ", ".join(f"{name} = {value}" for name, value in values.items())
    raise UsageError(
        f"with {given}, members of the family {family} are smaller than that; `exact_size = false` allows it"
    )


def _draw(family: str, rng: np.random.Generator, values: Mapping[str, Any]) -> Circuit | None:
    """None for a member that is too simple. A family that is not named here has its size by construction."""
    if family == "circuit":
        return least_circuit(rng, **values)
    if family in ("dnf", "cnf"):
        size = values["terms" if family == "dnf" else "clauses"]
        target, terms = concepts.dnf_with_terms(rng, values["inputs"], size, values["width"])
        is_whole = needs_every_term(target, terms)
        target.outputs[0] ^= family == "cnf"
        return target if is_whole else None
    target = FAMILIES[family](rng, **values)
    if family in ("tree", "full-tree"):
        return target if needs_every_leaf(target, values.get("leaves") or 1 << values["depth"]) else None
    may_be_constant = family == "threshold" or FAMILIES[family].__module__ == algebraic.__name__
    return target if not may_be_constant or is_varied(target) else None


def shuffle_inputs(rng: np.random.Generator, circuit: Circuit) -> Circuit:
    """The same function with its inputs in a random order, and its ports renamed."""
    copy = Circuit(len(circuit.inputs))
    inputs = rng.permutation(copy.inputs).tolist()
    copy.add_outputs(copy.include(circuit, inputs))
    copy.care = None if circuit.care is None else copy.include(circuit, inputs, circuit.care)
    return copy
