"""The consistent concepts that are not the same function as a given one."""

from typing import NamedTuple

from nporacle.circuits import Bits, Circuit
from nporacle.circuits.arithmetic import differ
from nporacle.circuits.clauses import Encoder
from nporacle.encodings.clause_log import ClauseLog
from nporacle.encodings.universal import constants
from nporacle.encodings.version_space import VersionSpace
from nporacle.formats.dimacs import Formula
from nporacle.oracle import Verdict

__all__ = ["Rival", "Rivals"]


class Rival(NamedTuple):
    """A consistent concept that is another function."""

    description: Bits
    point: Bits
    """An input on which it differs."""


class Rivals:
    """Follows a version space, in clauses where both the description and the input are free."""

    def __init__(self, space: VersionSpace) -> None:
        self._space = space
        self._circuit = circuit = Circuit(space.universal.bits)
        self._description, self._x = list(space.description), circuit.add_inputs(space.universal.inputs)
        self._values = space.universal.values(circuit, self._description, self._x)
        self._clauses = ClauseLog(space.oracles)
        self._encoder = Encoder(circuit, self._clauses)
        self._variables = self._encoder.literals(self._description), self._encoder.literals(self._x)
        self._conditions = 0

    def find(self, description: Bits) -> Rival | None:
        """None proves that every consistent concept is the same function as this one."""
        return found if isinstance(found := self.search(description, None), Rival) else None

    def search(self, description: Bits, conflicts: int | None) -> Rival | Verdict:
        """As `find`, within a budget."""
        differs = self._differs_from(description)
        answer = self._clauses.solver().solve([differs], purpose="distinguish", conflicts=conflicts)
        return answer.verdict if answer.model is None else Rival(*map(answer.model.values, self._variables))

    def formula(self, description: Bits) -> Formula:
        """Its projected models are the rivals' descriptions."""
        differs = self._differs_from(description)
        return self._clauses.formula(self._variables[0], [differs])

    def close(self) -> None:
        """Free the solver."""
        self._clauses.close()

    def _differs_from(self, description: Bits) -> int:
        space, circuit = self._space, self._circuit
        for condition in circuit.include(space.circuit, self._description, space.conditions[self._conditions :]):
            space.oracles.ledger.check_deadline()
            self._encoder.require(condition)
        self._conditions = len(space.conditions)
        own = space.universal.values(circuit, constants(description), self._x)
        return self._encoder.literal(differ(circuit, own, self._values))
