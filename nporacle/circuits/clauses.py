"""Clauses from a circuit, written on demand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from nporacle.circuits.circuit import Circuit, Node, Signal

__all__ = ["ClauseSink", "Encoder"]


class ClauseSink(Protocol):
    """What takes the clauses: an oracle, or a formula."""

    def new_variable(self) -> int: ...

    def add_clause(self, literals: Iterable[int]) -> None: ...


class Encoder:
    """Gives a solver the Tseitin clauses of the signals asked for. The circuit may grow between calls.

    Every variable it makes is a function of the inputs, so the clauses change no count of models.
    """

    def __init__(self, circuit: Circuit, sink: ClauseSink) -> None:
        self.circuit = circuit
        self._sink = sink
        self._variables: dict[int, int] = {}

    def literal(self, signal: Signal) -> int:
        """The solver's literal that equals `signal`."""
        return self.literals([signal])[0]

    def literals(self, signals: Sequence[Signal]) -> list[int]:
        self._encode(signals)
        return [self._known(signal) for signal in signals]

    def require(self, signal: Signal) -> None:
        """Make `signal` true in every model. An AND of ORs becomes plain clauses."""
        clauses = [[term ^ 1 for term in self._conjuncts(part ^ 1)] for part in self._conjuncts(signal)]
        self._encode([term for clause in clauses for term in clause])
        for clause in clauses:
            self._sink.add_clause([self._known(term) for term in clause])

    def _conjuncts(self, signal: Signal) -> list[Signal]:
        """Signals whose AND is `signal`, split as far as gates without a variable allow."""
        circuit, found, seen, pending = self.circuit, [], set(), [signal]
        while pending:
            signal = pending.pop()
            if signal in seen:
                continue
            seen.add(signal)
            node = signal >> 1
            if signal & 1 or circuit.kinds[node] is not Node.AND or node in self._variables:
                found.append(signal)
            else:
                pending += (circuit.right[node], circuit.left[node])
        return found

    def _encode(self, signals: Sequence[Signal]) -> None:
        circuit, add_clause = self.circuit, self._sink.add_clause
        gates = circuit.gates_under(signals, self._variables)
        inner = self._inner_ands(gates, signals)
        for node in gates:
            if node in inner:
                continue
            fanins, pending = [], [circuit.right[node], circuit.left[node]]
            while pending:
                signal = pending.pop()
                if signal >> 1 in inner:
                    pending += (circuit.right[signal >> 1], circuit.left[signal >> 1])
                else:
                    fanins.append(self._known(signal))
            gate = self._variables[node] = self._sink.new_variable()
            if circuit.kinds[node] is Node.XOR:
                a, b = fanins
                for clause in ([-gate, a, b], [-gate, -a, -b], [gate, -a, b], [gate, a, -b]):
                    add_clause(clause)
            else:
                for fanin in fanins:
                    add_clause([-gate, fanin])
                add_clause([gate, *(-fanin for fanin in fanins)])

    def _inner_ands(self, gates: list[int], roots: Sequence[Signal]) -> set[int]:
        """AND gates that only feed another AND, unnegated. They join that one and need no variable."""
        circuit = self.circuit
        uses = Counter(signal >> 1 for signal in roots)
        plain_uses = set()
        for node in gates:
            for fanin in (circuit.left[node], circuit.right[node]):
                uses[fanin >> 1] += 1
                if circuit.kinds[node] is Node.AND and not fanin & 1:
                    plain_uses.add(fanin >> 1)
        return {node for node in gates if uses[node] == 1 and node in plain_uses and circuit.kinds[node] is Node.AND}

    def _known(self, signal: Signal) -> int:
        """The literal of an encoded gate, an input or a constant."""
        node = signal >> 1
        variable = self._variables.get(node)
        if variable is None:
            variable = self._variables[node] = self._sink.new_variable()
            if node == 0:
                self._sink.add_clause([-variable])
        return -variable if signal & 1 else variable
