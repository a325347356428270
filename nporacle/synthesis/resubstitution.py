"""Resubstitution: rebuilding each gate from signals that exist anyway, wherever the outputs cannot tell.

Simulation proposes a change, and decision diagrams prove that no output has changed. A refuted proposal gives more
inputs to simulate.
"""

import numpy as np

from nporacle.circuits import FALSE, TRUE, Circuit, Node
from nporacle.diagrams import Edges
from nporacle.diagrams.store import Full, Store
from nporacle.ledger import Ledger
from nporacle.synthesis.signatures import ALONE, NOTHING, OR, PART, find_cares, find_divisors, simulate

__all__ = ["Resubstitution", "SampledResubstitution", "cost"]

# An XOR is one gate here and three in an AIG. At this price it never replaces a few ANDs for little.
_XOR_COST = 2
_LONGEST = 5
_LARGE = 1000
_RETRIES = 6
_MOST_DIVISORS = 2048
_MOST_NODES = 1 << 21
# Steps charged to the work budget for each gate visited.
_VISIT = 1500
# A pass that spends this much to gain under half a percent is the last.
_TRIAL = 4_000_000
# Without a proof, a gate changes only if it must be true on this many of the inputs, and false on as many.
_EVIDENCE = 6

_Gate = tuple[int, int, int, int]


def cost(circuit: Circuit) -> int:
    return sum(_XOR_COST if circuit.kinds[node] is Node.XOR else 1 for node in circuit.gates_under(circuit.outputs))


class Resubstitution:
    """Improves `circuit` pass by pass. `order` has the inputs that it reads, and keeps its diagrams small."""

    def __init__(self, circuit: Circuit, order: list[int], ledger: Ledger, rng: np.random.Generator) -> None:
        self.circuit, self.cost, self.work = circuit, cost(circuit), 0
        self._order, self._ledger, self._rng = order, ledger, rng
        self._first = 1 + len(circuit.inputs)
        words = min(max(self.cost // 24, 4), 32, 2 << max(len(order) - 5, 0))
        self._patterns = rng.integers(-(1 << 63), 1 << 63, (self._first, words))
        self._patterns[0] = self._refuted = 0
        self._sets, self._room = np.empty((2, words), np.int64), np.empty((4, 65), np.int64)
        self._is_stuck = False
        self._capacity, self._is_strict = 4096 + 64 * self.cost, self.cost > _LARGE

    def improve(self, work: int, patience: int) -> None:
        """Make passes until more than `patience` in a row gain little, or the total work is `work`."""
        idle = 0
        while idle <= patience and self.work < work and self.cost and not self._is_stuck:
            before = self.cost
            try:
                self._pass(work, self._is_strict)
            except Full:
                self._is_stuck = True
            if self._is_strict:
                self._is_strict = self.cost > _LARGE and 100 * self.cost < 95 * before
                continue
            idle = idle + 1 if 100 * self.cost > (99 if patience else 95) * before else 0

    def _pass(self, work: int, is_strict: bool) -> None:
        """A strict pass keeps the function of every gate, which is much quicker to prove."""
        program = self.circuit.compile(self.circuit.outputs)
        count, first = len(program.gates), self._first
        self._gates = np.column_stack([program.gates, first + np.arange(count)])
        self._outputs, size = program.outputs.astype(np.int64), first + 2 * count + _LONGEST
        self._fanins: list[_Gate] = [(0, 0, 0, 0)] * first + [*map(tuple, self._gates.tolist())]
        self._uses: list[int] = np.bincount(np.append(self._gates[:, :2], self._outputs) >> 1, minlength=size).tolist()
        self._is_output, self._fed, self._is_divisor = np.zeros((3, size), np.bool_)
        self._is_output[self._outputs >> 1] = True
        self._is_output[first : first + count] |= is_strict
        self._is_divisor[[0, *(1 + variable for variable in self._order), *range(first, first + count)]] = True
        self._values = np.empty((2 * size, self._patterns.shape[1]), np.int64)
        self._values[:first] = self._patterns
        simulate(self._gates, self._values, 0, self._values.shape[1])
        self._edges = np.zeros(size, np.int64)
        self._collapse()
        trial, self._gain = self.work + _TRIAL, 0
        try:
            for slot in range(first + count - 1, first - 1, -1):
                self._ledger.check_deadline()
                if self.work >= trial and not is_strict:
                    self._is_stuck = 200 * self._gain < self.cost
                    trial, self._gain = self.work + _TRIAL, 0
                if self.work >= work or self._is_stuck or len(self._fanins) + _LONGEST > size:
                    break
                if self._uses[slot]:
                    self._visit(slot)
        finally:
            self._patterns = self._values[:first].copy()
            self.circuit = self._rebuilt()
            self.cost = cost(self.circuit)

    def _collapse(self) -> None:
        """Start a new store with the diagram of every signal, and as much room again."""
        while self._capacity <= _MOST_NODES:
            self._store = Store(self._order, self._capacity, self._ledger)
            self._edges[[1 + variable for variable in self._order]] = list(map(self._store.variable, self._order))
            is_whole = self._store.run(self._gates, self._edges) == len(self._gates)
            self.work += self._store.steps
            if is_whole and self._edges.max() < self._capacity:
                return
            self._capacity *= 4
        raise Full

    def _rebuilt(self) -> Circuit:
        circuit = Circuit(self._first - 1)
        signals = [FALSE, *circuit.inputs] + [FALSE] * (len(self._fanins) - self._first)
        for a, b, is_xor, slot in self._gates.tolist():
            gate = circuit.xor if is_xor else circuit.and_
            signals[slot] = gate(signals[a >> 1] ^ (a & 1), signals[b >> 1] ^ (b & 1))
        circuit.add_outputs(signals[output >> 1] ^ (output & 1) for output in self._outputs.tolist())
        return circuit

    # One gate

    def _visit(self, slot: int) -> None:
        for _ in range(_RETRIES):
            self.work += _VISIT + len(self._gates) // 4
            find_cares(self._gates, self._values, self._is_output, slot, self._fed, self._sets)
            if (change := self._proposal(slot)) is None:
                return
            steps = self._store.steps
            try:
                points = self._apply(slot, change)
            except Full:
                self.work += self._store.steps - steps
                self._collapse()
                return
            self.work += self._store.steps - steps
            if points is None:
                return
            self._remember(points)

    def _remember(self, points: Edges) -> None:
        """The first word holds the latest refutations, which bear on this gate. One of them is kept for longer."""
        word, bit = divmod(self._refuted % (64 * (self._values.shape[1] - 1)), 64)
        self._refuted += 1
        inputs, mask = self._values[1 : self._first], np.int64(1) << bit
        inputs[:, 0], inputs[:, word + 1] = points, inputs[:, word + 1] & ~mask | points & mask
        for changed in (0, word + 1):
            simulate(self._gates, self._values, changed, changed + 1)

    def _proposal(self, slot: int) -> list[_Gate] | None:
        """Gates to stand for `slot`, the last in its place. They cost no more than those that only it needs."""
        old = self._fanins[slot]
        freed = self._release([old])
        self._claim([old, *freed])
        budget = sum(map(_price, [old, *freed]))
        usable = self._is_divisor & ~self._fed
        usable[[gate[3] for gate in freed]] = False
        slots = np.flatnonzero(usable)[1:]
        if len(slots) > _MOST_DIVISORS:
            slots = slots[(slots < self._first) | (np.abs(slots - slot) < _MOST_DIVISORS // 2)]
        # The order is random, so that changes of equal cost wander, and open the way to gains.
        self._rng.shuffle(slots)
        change = self._search(slot, slots, budget, self._sets.copy())
        if change is None and freed:
            change = self._search(slot, np.append(slots, [gate[3] for gate in freed]), _price(old), self._sets)
        return None if change is None or (len(change) == 1 and {*change[0][:2]} == {*old[:2]}) else change

    def _search(self, slot: int, slots: Edges, budget: int, sets: Edges) -> list[_Gate] | None:
        """A chain of ANDs and ORs, each with the signal that settles most, that ends in at most one further gate."""
        chain: list[tuple[int, int]] = []
        while True:
            left = budget - len(chain)
            table = np.zeros(1 << len(slots).bit_length() + 1 if left >= _XOR_COST else 0, np.int64)
            kind, negated, a, b = find_divisors(self._values, slots, sets, table, self._room)
            self.work += len(slots) // 2
            if kind != PART:
                break
            if left < 2 or len(chain) + 2 >= _LONGEST:
                return None
            chain.append((a, negated))
            sets[negated] &= self._values[a >> 1] ^ ((a & 1) - 1)
        if kind == NOTHING or (kind != ALONE and left < 1):
            return None
        gates: list[_Gate] = []

        def gate(a: int, b: int, is_xor: bool = False) -> int:
            gates.append((a, b, int(is_xor), len(self._fanins) + len(gates)))
            return 2 * gates[-1][3]

        result = (a if kind == ALONE else gate(a ^ 1, b ^ 1) ^ 1 if kind == OR else gate(a, b, True)) ^ negated
        for part, negated in reversed(chain):
            result = gate(part ^ 1, result ^ negated ^ 1) ^ 1 ^ negated
        if gates and not result & 1:
            return [*gates[:-1], (*gates[-1][:3], slot)]
        return [*gates, (result, TRUE, 0, slot)]

    def _apply(self, slot: int, change: list[_Gate]) -> Edges | None:
        """Make the change if no output differs. Otherwise, a word of inputs on which one does."""
        is_fed = self._fed[self._gates[:, 3]]
        later = np.concatenate([change, self._gates[is_fed][1:]])
        if (points := self._refutation(slot, later, len(change))) is not None:
            return points
        old, self._fanins[slot] = self._fanins[slot], change[-1]
        self._fanins += change[:-1]
        self._claim(change)
        self._is_divisor[[gate[3] for gate in change]] = True
        self._is_divisor[slot] = change[-1][1] != TRUE
        freed = self._release([old])
        self._gain += sum(map(_price, [old, *freed])) - sum(map(_price, change))
        dead = [gate[3] for gate in freed]
        self._is_divisor[dead], self._fed[dead] = False, True
        self._gates = np.concatenate([self._gates[~self._fed[self._gates[:, 3]]], later])
        simulate(later, self._values, 0, self._values.shape[1])
        return None

    def _refutation(self, slot: int, later: Edges, new: int) -> Edges | None:
        """Bring the diagrams up to date with the `new` gates and those that they feed, unless an output differs."""
        edges = self._edges.copy()
        if self._store.run(later[:new], edges) < new:
            raise Full
        is_masked = edges[slot] != self._edges[slot] and not self._is_output[slot]
        if is_masked and self._store.run(later, edges, new) < len(later):
            raise Full
        for output in np.flatnonzero((edges != self._edges) & self._is_output)[:1]:
            difference = self._store.xor(edges[output], self._edges[output])
            return self._store.satisfying_words(difference, self._first - 1, self._rng)
        self._edges = edges
        return None

    def _claim(self, gates: list[_Gate]) -> None:
        for a, b, _, _ in gates:
            self._uses[a >> 1] += 1
            self._uses[b >> 1] += 1

    def _release(self, gates: list[_Gate]) -> list[_Gate]:
        """Give up these gates' fan-ins. Returns the gates that are then unused, whose own are given up too."""
        pending, uses = list(gates), self._uses
        for gate in pending:
            for fanin in (gate[0] >> 1, gate[1] >> 1):
                uses[fanin] -= 1
                if not uses[fanin] and fanin >= self._first:
                    pending.append(self._fanins[fanin])
        return pending[len(gates) :]


class SampledResubstitution(Resubstitution):
    """Keeps the outputs on the given inputs alone, so the simplest circuit that fits them replaces a chance fit.

    Only gates that read the slot `cause` may change, or all for slot 0, and only on enough evidence.
    """

    def __init__(
        self, circuit: Circuit, usable: list[int], inputs: Edges, cause: int, ledger: Ledger, rng: np.random.Generator
    ) -> None:
        super().__init__(circuit, usable, ledger, rng)
        self._patterns, self._cause, self._is_strict = np.vstack([np.zeros_like(inputs[:1]), inputs]), cause, False
        self._sets, self._room = np.empty((2, inputs.shape[1]), np.int64), np.empty((4, 65 + inputs.shape[1]), np.int64)

    def _collapse(self) -> None:
        self._reads_cause = [not self._cause or slot == self._cause for slot in range(len(self._edges))]
        for a, b, _, own in self._gates.tolist():
            self._reads_cause[own] = self._reads_cause[a >> 1] or self._reads_cause[b >> 1]

    def _visit(self, slot: int) -> None:
        if self._reads_cause[slot]:
            self.work += _VISIT
            find_cares(self._gates, self._values, self._is_output, slot, self._fed, self._sets)
            evidence = np.bitwise_count(self._sets.view(np.uint64)).sum(axis=1).min()
            if evidence >= _EVIDENCE and (change := self._proposal(slot)) is not None:
                self._apply(slot, change)

    def _refutation(self, slot: int, later: Edges, new: int) -> None:
        return None


def _price(gate: _Gate) -> int:
    return _XOR_COST if gate[2] else int(gate[1] != TRUE)
