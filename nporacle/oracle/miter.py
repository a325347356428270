"""Deciding whether two circuits are equivalent."""

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.circuits.clauses import Encoder
from nporacle.errors import UsageError
from nporacle.oracle.adapter import Oracles
from nporacle.oracle.answers import Verdict
from nporacle.oracle.sweeping import random_words, sweep

__all__ = ["find_difference"]

_SIMULATED_WORDS = 32
# What a plain miter is given before sweeping is judged worth its many calls.
_PLAIN_CONFLICTS = 1_000
# A solver with no conflict budget cannot try that, so it sweeps whatever is larger than this.
_PLAIN_GATES = 300


def find_difference(a: Circuit, b: Circuit, oracles: Oracles, rng: np.random.Generator) -> Bits | None:
    """An input on which the circuits differ, or None if they are proved equivalent. Ports match by position.

    Cheap means come first: random simulation, structural hashing, a short SAT call, and only then SAT sweeping.
    Raises `BudgetSpent` at the deadline of the oracles' ledger.
    """
    for ports, first, second in (("inputs", a.inputs, b.inputs), ("outputs", a.outputs, b.outputs)):
        if len(first) != len(second):
            raise UsageError(f"a circuit with {len(first)} {ports} cannot be compared with one that has {len(second)}")
    if (point := _simulated_difference(a, b, rng)) is not None:
        return point
    miter = Circuit(len(a.inputs))
    miter.add_outputs(map(miter.xor, miter.include(a, miter.inputs), miter.include(b, miter.inputs)))
    if not any(miter.outputs):
        return None
    if oracles.abilities().conflict_budget or miter.gates <= _PLAIN_GATES:
        outcome = _satisfy(miter, [miter.any_(miter.outputs)], oracles, _PLAIN_CONFLICTS)
        if outcome is not Verdict.UNKNOWN:
            return None if isinstance(outcome, Verdict) else outcome
    swept = sweep(miter, oracles, rng)
    outcome = _satisfy(swept, swept.outputs, oracles, None) if isinstance(swept, Circuit) else swept
    return None if isinstance(outcome, Verdict) else outcome


def _simulated_difference(a: Circuit, b: Circuit, rng: np.random.Generator) -> Bits | None:
    """The first of some random inputs that tells the circuits apart: uniform among all that do."""
    words = random_words(rng, len(a.inputs), _SIMULATED_WORDS)
    differences = np.bitwise_or.reduce(a.simulate_words(words) ^ b.simulate_words(words), axis=0)
    for column in np.flatnonzero(differences):
        word = int(differences[column])
        return words[:, column] & np.uint64(word & -word) != 0
    return None


def _satisfy(circuit: Circuit, signals: list[Signal], oracles: Oracles, conflicts: int | None) -> Bits | Verdict:
    """An input that makes one of the signals true, or the verdict that stands in its place."""
    with oracles.open() as oracle:
        encoder = Encoder(circuit, oracle)
        inputs = encoder.literals(circuit.inputs)
        for signal in dict.fromkeys(signals):
            if signal == FALSE:
                continue
            literal = encoder.literal(signal)
            answer = oracle.solve([literal], purpose="miter", conflicts=conflicts)
            if answer.model is not None:
                return answer.model.values(inputs)
            if answer.verdict is Verdict.UNKNOWN:
                return answer.verdict
            oracle.add_clause([-literal])
    return Verdict.UNSATISFIABLE
