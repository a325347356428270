"""Random members of the concept classes."""

from collections.abc import Sequence

import numpy as np

from nporacle.circuits import FALSE, TRUE, Circuit, Signal
from nporacle.circuits.arithmetic import add, at_least, constant
from nporacle.errors import UsageError

__all__ = [
    "circuit",
    "decision_list",
    "dnf",
    "dnf_with_terms",
    "parity",
    "point",
    "threshold",
    "threshold_circuit",
    "tree",
]


def dnf(rng: np.random.Generator, inputs: int, terms: int, width: int) -> Circuit:
    """Each term has exactly `width` literals."""
    return dnf_with_terms(rng, inputs, terms, width)[0]


def dnf_with_terms(rng: np.random.Generator, inputs: int, terms: int, width: int) -> tuple[Circuit, list[list[Signal]]]:
    """As `dnf`, and the literals of each term."""
    target = Circuit(inputs)
    chosen = [_literals(rng, target, width) for _ in range(terms)]
    target.add_output(target.any_(map(target.all_, chosen)))
    return target, chosen


def point(rng: np.random.Generator, inputs: int) -> Circuit:
    """True on one input alone."""
    return dnf(rng, inputs, 1, inputs)


def parity(rng: np.random.Generator, inputs: int, width: int) -> Circuit:
    """The XOR of `width` literals."""
    target = Circuit(inputs)
    target.add_output(target.parity(_literals(rng, target, width)))
    return target


def circuit(rng: np.random.Generator, inputs: int, gates: int) -> Circuit:
    """Exactly `gates` gates, all of which feed the output. A smaller circuit may exist."""
    if inputs < 2:
        raise UsageError("a random circuit needs at least 2 inputs")
    target = Circuit(inputs)
    signals = list(target.inputs)
    unread: list[Signal] = []
    while len(signals) < inputs + gates:
        # A gate joins two loose ends into one, so the last gates have to be spent on that.
        forced = min(max(len(unread) + 1 - (inputs + gates - len(signals)), 0), len(unread), 2)
        pair = rng.choice(unread, forced, replace=False).tolist()
        pair += rng.choice([signal for signal in signals if signal not in pair], 2 - forced, replace=False).tolist()
        a, b = (signal ^ int(rng.integers(2)) for signal in pair)
        gate = (target.xor(a, b) if rng.random() < 0.2 else target.and_(a, b)) & ~1
        if gate not in signals:
            unread = [signal for signal in unread if signal not in pair] + [gate]
            signals.append(gate)
    target.add_output(signals[-1] ^ int(rng.integers(2)))
    return target


def tree(rng: np.random.Generator, inputs: int, leaves: int) -> Circuit:
    """Grown by splitting a random leaf on a random unused input. The two leaves of a split differ."""
    if leaves > 1 << min(inputs, 64):
        raise UsageError(f"a tree on {inputs} inputs cannot have {leaves} leaves")
    target = Circuit(inputs)
    paths: list[tuple[list[Signal], int]] = [([], int(rng.integers(2)))]
    while len(paths) < leaves:
        path, _ = paths.pop(rng.choice([index for index, (path, _) in enumerate(paths) if len(path) < inputs]))
        test = int(rng.choice([x for x in target.inputs if x not in path and x ^ 1 not in path])) ^ int(rng.integers(2))
        paths += [([*path, test], 1), ([*path, test ^ 1], 0)]
    target.add_output(target.any_(target.all_(path) for path, label in paths if label))
    return target


def decision_list(rng: np.random.Generator, inputs: int, rules: int) -> Circuit:
    """Each rule tests another input, and the last differs from the default, so all are needed."""
    target = Circuit(inputs)
    value = default = int(rng.integers(2))
    for literal in _literals(rng, target, rules):
        value = target.mux(literal, default ^ 1 if value in (FALSE, TRUE) else int(rng.integers(2)), value)
    target.add_output(value)
    return target


def threshold(rng: np.random.Generator, inputs: int, weight: int) -> Circuit:
    """Weights uniform from -`weight` to `weight`, and the threshold that makes about half the inputs true."""
    weights = rng.integers(-weight, weight + 1, inputs).tolist()
    return threshold_circuit(weights, sum(weights) // 2 + 1)


def threshold_circuit(weights: Sequence[int], level: int) -> Circuit:
    """The function [w·x ≥ level]."""
    target = Circuit(len(weights))
    summands = (
        [target.and_(x ^ (weight < 0), bit) for bit in constant(abs(weight))]
        for x, weight in zip(target.inputs, weights, strict=True)
    )
    target.add_output(at_least(target, add(target, summands), level - sum(min(weight, 0) for weight in weights)))
    return target


def _literals(rng: np.random.Generator, target: Circuit, count: int) -> list[Signal]:
    if count > len(target.inputs):
        raise UsageError(f"{count} different inputs cannot be chosen from {len(target.inputs)}")
    return (rng.choice(target.inputs, count, replace=False) ^ rng.integers(2, size=count)).tolist()
