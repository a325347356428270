"""Seeded monotone functions, for tests and benchmarks."""

from math import comb

import numpy as np

from nporacle.circuits import Circuit, Signal
from nporacle.errors import UsageError

__all__ = ["random_cascade", "random_monotone_dnf", "random_read_once"]

# Formulas drawn before a size is taken to be out of reach.
_ATTEMPTS = 10_000


def random_monotone_dnf(rng: np.random.Generator, inputs: int, terms: int, width: int) -> Circuit:
    """Distinct terms of one width, so this is the minimal DNF."""
    circuit = Circuit(inputs)
    circuit.add_output(_dnf(rng, circuit, circuit.inputs, terms, width))
    return circuit


def random_cascade(rng: np.random.Generator, inputs: int, core: int, terms: int, width: int) -> Circuit:
    """A random DNF on `core` inputs, then an AND or an OR with each other input: one clause or one term more."""
    if core > inputs:
        raise UsageError(f"a core of {core} inputs does not fit in {inputs}")
    circuit = Circuit(inputs)
    signals = rng.permutation(circuit.inputs).tolist()
    root = _dnf(rng, circuit, signals[:core], terms, width)
    for signal in signals[core:]:
        root = (circuit.and_ if rng.integers(2) else circuit.or_)(root, signal)
    circuit.add_output(root)
    return circuit


def random_read_once(rng: np.random.Generator, inputs: int, size: int) -> Circuit:
    """A formula that reads each input once. Its terms and clauses number `size` within 10%, a fifth or more each."""
    for _ in range(_ATTEMPTS):
        circuit = Circuit(inputs)
        signals = rng.permutation(circuit.inputs).tolist()
        root, sizes, branching = signals.pop(), [1, 1], rng.random() / 4
        while signals:
            # A branch of b inputs adds to one form's size, and multiplies the other's by b.
            branch = [signals.pop() for _ in range(min(len(signals), rng.geometric(1 - branching)))]
            is_and = int(rng.integers(2))
            root = circuit.and_(root, circuit.any_(branch)) if is_and else circuit.or_(root, circuit.all_(branch))
            sizes[is_and] += 1
            sizes[1 - is_and] *= len(branch)
        if abs(sum(sizes) - size) <= size / 10 and min(sizes) >= size / 5:
            circuit.add_output(root)
            return circuit
    raise UsageError(f"found no read-once formula on {inputs} inputs with about {size} terms and clauses")


def _dnf(rng: np.random.Generator, circuit: Circuit, signals: list[Signal], terms: int, width: int) -> Signal:
    if terms > comb(len(signals), width):
        raise UsageError(f"{len(signals)} inputs do not give {terms} terms of width {width}")
    chosen: dict[tuple[Signal, ...], None] = {}
    while len(chosen) < terms:
        chosen[tuple(sorted(rng.choice(signals, width, replace=False).tolist()))] = None
    return circuit.any_(map(circuit.all_, chosen))
