"""Random targets from the classes of sections 5.3 and 5.4 of Tamon 1996. Each has one output."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Literal

import numpy as np

from nporacle.circuits import FALSE, TRUE, Circuit, Signal, random_points
from nporacle.circuits.arithmetic import at_least, count_true
from nporacle.circuits.tables import from_table
from nporacle.diagrams.branching import Branch, BranchingProgram
from nporacle.errors import UsageError

__all__ = ["combination", "mod_of_mods", "mod_of_thresholds", "permutation_program", "width_two_program"]


def mod_of_mods(rng: np.random.Generator, inputs: int, gates: int, p: int = 2, q: int = 3) -> Circuit:
    """MOD_p of MOD_q gates, each on about half of the inputs, some negated (Theorem 5.11). Learn it over GF(p)."""
    circuit = Circuit(inputs)
    circuit.add_output(_mod(circuit, [_mod(circuit, _literals(rng, circuit), q) for _ in range(gates)], p))
    return circuit


def mod_of_thresholds(rng: np.random.Generator, inputs: int, gates: int, p: int = 2, weight: int = 3) -> Circuit:
    """MOD_p of balanced threshold gates with integer weights up to `weight` (Corollary 5.13). Learn it over GF(p)."""
    circuit, thresholds = Circuit(inputs), []
    for _ in range(gates):
        votes = [literal for literal in _literals(rng, circuit) for _ in range(rng.integers(1, weight + 1))]
        thresholds.append(at_least(circuit, count_true(circuit, votes), (len(votes) + 1) // 2))
    circuit.add_output(_mod(circuit, thresholds, p))
    return circuit


def permutation_program(
    rng: np.random.Generator, inputs: int, length: int, group: Literal["S3", "A4"] = "S3"
) -> Circuit:
    """Whether a product of permutations is not the identity. Learn S3 over GF(3), and A4 over GF(2)."""
    if group not in ("S3", "A4"):
        raise UsageError(f"the group must be S3 or A4, not {group!r}")
    elements = [
        element
        for element in permutations(range(int(group[1])))
        if group == "S3" or sum(a > b for a, b in combinations(element, 2)) % 2 == 0
    ]
    instructions = []
    for variable in rng.integers(inputs, size=length).tolist():
        low, high = rng.choice(len(elements), 2, replace=False)
        instructions.append((variable, elements[low], elements[high]))
    return BranchingProgram.of_permutations(instructions).circuit(inputs)


def combination(rng: np.random.Generator, parts: Sequence[Circuit]) -> Circuit:
    """A random Boolean function of the outputs of a few circuits over the same inputs (Theorem 5.17)."""
    circuit = Circuit(len(parts[0].inputs))
    signals = [signal for part in parts for signal in circuit.include(part, circuit.inputs)]
    table = random_points(rng, 1, 1 << len(signals))[0]
    table[-1] = not table[0]
    circuit.add_output(from_table(circuit, signals, table))
    return circuit


def width_two_program(rng: np.random.Generator, inputs: int, length: int, sinks: int = 2) -> Circuit:
    """A branching program of width 2 with `length` layers of branches (Theorem 5.5)."""
    if not 2 <= sinks <= length + 1:
        raise UsageError(f"a program of length {length} and width 2 has from 2 to {length + 1} sinks, not {sinks}")
    early = set((1 + rng.choice(length - 1, sinks - 2, replace=False)).tolist())
    layers: list[list[Branch | bool]] = []
    for depth in range(length):
        variable, low = int(rng.integers(inputs)), int(rng.integers(2))
        # Most layers permute the two states, so that the early ones still matter at the end.
        other = Branch(variable if rng.random() < 0.75 else int(rng.integers(inputs)), 1 - low, low)
        layers.append([Branch(variable, low, 1 - low), bool(rng.integers(2)) if depth in early else other])
    return BranchingProgram([*layers, [False, True]]).circuit(inputs)


def _literals(rng: np.random.Generator, circuit: Circuit) -> list[Signal]:
    chosen = rng.permutation(circuit.inputs)[: (len(circuit.inputs) + 1) // 2]
    return (chosen ^ rng.integers(2, size=len(chosen))).tolist()


def _mod(circuit: Circuit, signals: Sequence[Signal], modulus: int) -> Signal:
    """Whether the number of true signals is a multiple of `modulus`."""
    if modulus < 2:
        raise UsageError(f"a modulus must be at least 2, not {modulus}")
    residues = [TRUE] + [FALSE] * (modulus - 1)
    for signal in signals:
        residues = [circuit.mux(signal, residues[r - 1], residues[r]) for r in range(modulus)]
    return residues[0]
