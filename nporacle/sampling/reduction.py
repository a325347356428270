"""Taking a version space apart: bits that are forced, equal or free, and groups of bits that share no condition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.circuits.bits import pack_rows
from nporacle.circuits.clauses import Encoder
from nporacle.encodings import VersionSpace
from nporacle.formats.dimacs import Formula
from nporacle.oracle import Verdict
from nporacle.sampling.screening import Screen

__all__ = ["Component", "Components", "Pinning"]

# Once this many bits have run out of conflicts, the rest are likely to as well, and are not tried.
_MOST_UNDECIDED = 8


class Pinning:
    """Finds the description bits that a version space forces or ties together, and pins them there."""

    def __init__(self, space: VersionSpace) -> None:
        self._space, self._screen = space, Screen(space)
        self._members = space.no_descriptions()

    def update(self, member: Bits, conflicts: int | None = None, ties: bool = True) -> set[int]:
        """`member` is in the space. At most two NP queries a bit; returns the bits for which `conflicts` ran out."""
        space, solver = self._space, self._space.solver()
        loose = space.loose_bits()
        # Members met earlier, and the neighbours of this one, show most of the bits that vary.
        neighbours = space.expand(member ^ np.eye(len(member), dtype=np.bool_)[loose])
        tried = np.vstack([member, self._members, neighbours])
        members = tried[self._screen.passing(pack_rows(tried))]
        # For each bit, the members that change it. Tied bits have the same set, and forced ones an empty one.
        changes = [
            int.from_bytes(column.tobytes(), "little") for column in np.packbits((members ^ member).T, 1, "little")
        ]
        literals = [v if value else -v for v, value in zip(space.variables, member.tolist(), strict=True)]
        found, leaders, pins, undecided = list(members), list[int](), dict[int, Signal](), set[int]()
        by_changes: dict[int, int] = {}
        for bit in loose:
            if len(undecided) >= _MOST_UNDECIDED:
                undecided |= set() if changes[bit] else {bit}
                continue
            while (leader := by_changes.get(changes[bit])) is not None or not changes[bit]:
                own = literals[bit]
                for assumed in [[-own]] if leader is None else [[-own, literals[leader]], [own, -literals[leader]]]:
                    answer = solver.solve(assumed, purpose="reduce", conflicts=conflicts)
                    if answer.verdict is not Verdict.UNSATISFIABLE:
                        break
                if answer.verdict is Verdict.UNSATISFIABLE:
                    base = FALSE if leader is None else space.circuit.inputs[leader] ^ int(member[leader])
                    pins[bit] = base ^ int(member[bit])
                undecided |= {bit} if answer.verdict is Verdict.UNKNOWN else set()
                if answer.model is None:
                    break
                found.append(answer.model.values(space.variables))
                for changed in np.flatnonzero(found[-1] != member).tolist():
                    changes[changed] |= 1 << len(found)
                by_changes = {changes[other]: other for other in leaders}
            else:
                if ties:
                    leaders.append(bit)
                    by_changes[changes[bit]] = bit
        self._members = np.array(found[-2 * len(member) - 1 :])
        space.pin(pins)
        return undecided


class Component(NamedTuple):
    """Description bits, and the conditions that mention them and no others."""

    bits: list[int]
    conditions: list[Signal]


class Components:
    """Follows a version space, whose members are any model of each component, with any values of the free bits."""

    def __init__(self, space: VersionSpace) -> None:
        self._space, self._circuit = space, Circuit(space.universal.bits)
        self._conditions: list[Signal] = []
        self._seen, self._description = 0, list(space.description)

    def split(self) -> tuple[list[Component], list[int]]:
        """The components, the smallest first, and the bits that are neither pinned nor mentioned."""
        space = self._space
        if self._description != space.description:
            old, self._circuit = self._circuit, Circuit(space.universal.bits)
            self._conditions = self._circuit.include(old, space.description, self._conditions)
        circuit, self._description = self._circuit, list(space.description)
        fresh = circuit.include(space.circuit, space.description, space.conditions[self._seen :])
        self._conditions = circuit.conjuncts(self._conditions + fresh)
        self._seen = len(space.conditions)
        supports = [0, *(1 << bit for bit in range(len(circuit.inputs)))]
        for node in range(len(supports), len(circuit.kinds)):
            supports.append(supports[circuit.left[node] >> 1] | supports[circuit.right[node] >> 1])
        groups: dict[int, list[Signal]] = {}
        for condition in self._conditions:
            support, conditions = supports[condition >> 1], [condition]
            for other in [other for other in groups if other & support]:
                support, conditions = support | other, groups.pop(other) + conditions
            groups[support] = conditions
        loose = space.loose_bits()
        found = [Component([bit for bit in loose if mask >> bit & 1], group) for mask, group in groups.items()]
        mentioned = sum(groups)
        return sorted(found, key=lambda part: len(part.bits)), [bit for bit in loose if not mentioned >> bit & 1]

    def formula(self, components: Sequence[Component]) -> Formula:
        """Projected on the components' bits, in their order."""
        formula = Formula(0)
        encoder = Encoder(self._circuit, formula)
        formula.projection = encoder.literals([self._circuit.inputs[bit] for part in components for bit in part.bits])
        encoder.require(self._circuit.all_(condition for part in components for condition in part.conditions))
        return formula
