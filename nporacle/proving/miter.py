"""Deciding whether two circuits are equivalent."""

from collections.abc import Iterator

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.circuits.clauses import Encoder
from nporacle.circuits.word_circuit import WordCircuit
from nporacle.diagrams import OrderedCircuit
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.store import Full
from nporacle.errors import UsageError
from nporacle.ledger import Ledger
from nporacle.oracle.adapter import Oracles
from nporacle.oracle.answers import Verdict
from nporacle.proving.exhaustion import exhaust
from nporacle.proving.rewriting import word_polynomial
from nporacle.proving.sweeping import random_words, sweep

__all__ = ["find_difference", "miter_of", "satisfy", "search_difference"]

_SIMULATED_WORDS = 32
# What a plain miter is given before sweeping is judged worth its many calls.
_PLAIN_CONFLICTS = 1_000
# A solver with no conflict budget cannot try that, so it sweeps whatever is larger than this.
_PLAIN_GATES = 300
_FIRST_NODES, _HINTED_NODES, _MOST_NODES = 1 << 12, 1 << 19, 1 << 22
# Diagram nodes and conflicts that take times of one order.
_BUDGETS = ((1 << 18, 10_000), (_MOST_NODES, 200_000))
_LAST_CONFLICTS = 1_000_000
# Gate evaluations, each on 2,048 inputs: a fraction of a second, and about a minute.
_BRIEF_SIMULATION, _MOST_SIMULATION = 1 << 24, 6 << 30
# A formula has been fitted and tested by other means, so its proof gets seconds: nodes, and conflicts times gates.
_WORD_NODES, _WORD_EFFORT = 1 << 21, 200_000_000


def find_difference(a: Circuit, b: Circuit, oracles: Oracles, rng: np.random.Generator) -> Bits | None:
    """An input on which the circuits differ, or None if they are proved equivalent. Ports match by position.

    It goes on until it knows, or raises `BudgetSpent` at the deadline of the oracles' ledger.
    """
    outcome = search_difference(a, b, oracles, rng, None)
    return None if isinstance(outcome, Verdict) else outcome


def search_difference(
    a: Circuit, b: Circuit, oracles: Oracles, rng: np.random.Generator, conflicts: int | None = _LAST_CONFLICTS
) -> Bits | Verdict:
    """An input on which they differ, UNSATISFIABLE if there is none, or UNKNOWN after a last SAT call of `conflicts`.

    Cheap means come first: random simulation, structural hashing and a short SAT call. Then come SAT sweeping, which
    suits circuits that are alike inside, and decision diagrams and SAT in turn, with growing budgets. An
    `OrderedCircuit` has its diagram tried early. If `b` is a `WordCircuit`, means that suit arithmetic take over.
    """
    for ports, first, second in (("inputs", a.inputs, b.inputs), ("outputs", a.outputs, b.outputs)):
        if len(first) != len(second):
            raise UsageError(f"a circuit with {len(first)} {ports} cannot be compared with one that has {len(second)}")
    if (point := _simulated_difference(a, b, rng)) is not None:
        return point
    if not any((miter := miter_of(a, b)).outputs):
        return Verdict.UNSATISFIABLE
    if isinstance(b, WordCircuit) and conflicts is not None:
        attempts = _arithmetic_attempts(a, b, miter, oracles, rng)
    else:
        hint = next((circuit.order for circuit in (b, a) if isinstance(circuit, OrderedCircuit)), None)
        attempts = _attempts(miter, hint, oracles, rng, conflicts)
    return next((found for found in attempts if found is not Verdict.UNKNOWN), Verdict.UNKNOWN)


def miter_of(a: Circuit, b: Circuit) -> Circuit:
    """For each output, whether the circuits differ on it."""
    miter = Circuit(len(a.inputs))
    miter.add_outputs(map(miter.xor, miter.include(a, miter.inputs), miter.include(b, miter.inputs)))
    return miter


def _attempts(
    miter: Circuit, hint: list[int] | None, oracles: Oracles, rng: np.random.Generator, last_conflicts: int | None
) -> Iterator[Bits | Verdict]:
    """Ways to make an output of the miter true, the cheapest first."""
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
        yield exhaust(miter, _MOST_SIMULATION, ledger)
    yield satisfy(miter, miter.outputs, oracles, last_conflicts)


def _arithmetic_attempts(
    a: Circuit, b: WordCircuit, miter: Circuit, oracles: Oracles, rng: np.random.Generator
) -> Iterator[Bits | Verdict]:
    """Each means settles the outputs that it can, and leaves the rest to the next."""
    ledger, order = oracles.ledger, list(dict.fromkeys([*depth_first_order(b), *depth_first_order(miter)]))
    yield exhaust(miter, _BRIEF_SIMULATION, ledger)
    yield _collapsed(miter, order, _WORD_NODES // 8, ledger, rng)
    for word in b.words:
        first = word_polynomial(a, [a.outputs[bit >> 1] ^ bit & 1 for bit in word], ledger)
        second = None if first is None else word_polynomial(b, [b.outputs[bit >> 1] ^ bit & 1 for bit in word], ledger)
        if first is not None and second is not None:
            if differing := [sorted(monomial) for monomial, _ in first.items() ^ second.items()]:
                # With just the inputs of a least monomial set, every other one of the difference is 0.
                yield np.isin(np.arange(len(a.inputs)), min(differing, key=lambda inputs: (len(inputs), inputs)))
            for bit in word:
                miter.outputs[bit >> 1] = FALSE
    if not any(miter.outputs):
        yield Verdict.UNSATISFIABLE
    if not isinstance(swept := sweep(miter, oracles, rng, _WORD_EFFORT), Circuit):
        yield swept
        return
    yield satisfy(swept, swept.outputs, oracles, _PLAIN_CONFLICTS)
    yield _collapsed(swept, order, _WORD_NODES, ledger, rng, reorder=True)
    conflicts = _WORD_EFFORT // (swept.gates + 1000)
    yield satisfy(swept, [swept.any_(swept.outputs)], oracles, conflicts)
    yield exhaust(swept, _MOST_SIMULATION, ledger)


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
