"""Deciding whether two circuits are equivalent."""

from collections.abc import Iterator

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.circuits.clauses import Encoder
from nporacle.diagrams import OrderedCircuit
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.store import Full
from nporacle.errors import UsageError
from nporacle.ledger import Ledger
from nporacle.oracle.adapter import Oracles
from nporacle.oracle.answers import Verdict
from nporacle.proving.sweeping import random_words, sweep

__all__ = ["find_difference", "miter_of", "satisfy"]

_SIMULATED_WORDS = 32
# What a plain miter is given before sweeping is judged worth its many calls.
_PLAIN_CONFLICTS = 1_000
# A solver with no conflict budget cannot try that, so it sweeps whatever is larger than this.
_PLAIN_GATES = 300
_FIRST_NODES, _HINTED_NODES, _MOST_NODES = 1 << 12, 1 << 19, 1 << 22
# Diagram nodes and conflicts that take times of one order.
_BUDGETS = ((1 << 18, 10_000), (_MOST_NODES, 200_000))


def find_difference(a: Circuit, b: Circuit, oracles: Oracles, rng: np.random.Generator) -> Bits | None:
    """An input on which the circuits differ, or None if they are proved equivalent. Ports match by position.

    Cheap means come first: random simulation, structural hashing and a short SAT call. Then come SAT sweeping, which
    suits circuits that are alike inside, and decision diagrams and SAT in turn, with growing budgets. An
    `OrderedCircuit` has its diagram tried early. Raises `BudgetSpent` at the deadline of the oracles' ledger.
    """
    for ports, first, second in (("inputs", a.inputs, b.inputs), ("outputs", a.outputs, b.outputs)):
        if len(first) != len(second):
            raise UsageError(f"a circuit with {len(first)} {ports} cannot be compared with one that has {len(second)}")
    if (point := _simulated_difference(a, b, rng)) is not None:
        return point
    miter = miter_of(a, b)
    if not any(miter.outputs):
        return None
    hint = next((circuit.order for circuit in (b, a) if isinstance(circuit, OrderedCircuit)), None)
    outcome = next(found for found in _attempts(miter, hint, oracles, rng) if found is not Verdict.UNKNOWN)
    return None if isinstance(outcome, Verdict) else outcome


def miter_of(a: Circuit, b: Circuit) -> Circuit:
    """For each output, whether the circuits differ on it."""
    miter = Circuit(len(a.inputs))
    miter.add_outputs(map(miter.xor, miter.include(a, miter.inputs), miter.include(b, miter.inputs)))
    return miter


def _attempts(
    miter: Circuit, hint: list[int] | None, oracles: Oracles, rng: np.random.Generator
) -> Iterator[Bits | Verdict]:
    """Ways to make an output of the miter true, from the cheapest to one that cannot give up."""
    ledger, can_give_up = oracles.ledger, oracles.abilities().conflict_budget
    order = list(dict.fromkeys([*(hint or []), *depth_first_order(miter)]))
    capacity = _FIRST_NODES + 16 * len(miter.kinds)
    if hint is not None:
        yield _collapsed(miter, order, capacity, ledger, rng)
    if can_give_up or miter.gates <= _PLAIN_GATES:
        yield satisfy(miter, [miter.any_(miter.outputs)], oracles, _PLAIN_CONFLICTS)
    if hint is not None:
        yield _collapsed(miter, order, min(_HINTED_NODES + 16 * capacity, _MOST_NODES), ledger, rng)
    else:
        swept = sweep(miter, oracles, rng)
        if not isinstance(swept, Circuit):
            yield swept
            return
        miter = swept
    for nodes, conflicts in _BUDGETS:
        if can_give_up:
            yield satisfy(miter, miter.outputs, oracles, conflicts)
        yield _collapsed(miter, order, nodes, ledger, rng, reorder=True)
    yield satisfy(miter, miter.outputs, oracles, None)


def _collapsed(
    miter: Circuit, order: list[int], capacity: int, ledger: Ledger, rng: np.random.Generator, reorder: bool = False
) -> Bits | Verdict:
    try:
        store, edges = collapse(miter, order, capacity, ledger, reorder)
    except Full:
        return Verdict.UNKNOWN
    if not edges.any():
        return Verdict.UNSATISFIABLE
    return store.satisfying_words(int(edges.max()), len(miter.inputs), rng) & 1 == 1


def _simulated_difference(a: Circuit, b: Circuit, rng: np.random.Generator) -> Bits | None:
    """The first of some random inputs that tells the circuits apart: uniform among all that do."""
    words = random_words(rng, len(a.inputs), _SIMULATED_WORDS)
    differences = np.bitwise_or.reduce(a.simulate_words(words) ^ b.simulate_words(words), axis=0)
    for column in np.flatnonzero(differences):
        word = int(differences[column])
        return words[:, column] & np.uint64(word & -word) != 0
    return None


def satisfy(circuit: Circuit, signals: list[Signal], oracles: Oracles, conflicts: int | None) -> Bits | Verdict:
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
