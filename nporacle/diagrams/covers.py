"""Two-level covers of a circuit's outputs."""

from nporacle.circuits.circuit import FALSE, TRUE, Circuit, Signal
from nporacle.diagrams.collapse import collapse, depth_first_order
from nporacle.diagrams.store import Full
from nporacle.ledger import Ledger

__all__ = ["Cube", "cover_in_order", "own_terms", "sum_of_products"]

Cube = tuple[tuple[int, bool], ...]
"""An AND of literals, each an input's position and its value, in order of position."""

# Effort is counted in steps, not seconds, so that the same circuit always gives the same cover.
_STEPS_PER_OUTPUT = 1_000_000
_STEPS_IN_ALL = 3_000_000
# What a failed search is charged for each of the signal's own terms, and the store's steps that count as one.
_STEPS_PER_CUBE, _STORE_STEPS = 256, 8
# With a few inputs, room for this many nodes for each row of the truth table is enough.
_FIRST_NODES = 64
# The recursion goes one level deeper for each input.
_MAX_SUPPORT = 500


def sum_of_products(circuit: Circuit, max_cubes: int) -> dict[Cube, list[int]] | None:
    """Cubes, each with the outputs that it feeds, or None if no cover of at most `max_cubes` was found.

    Each output gets an irredundant cover of primes (Minato and Morreale's method, on a decision diagram). One that is
    already an OR of ANDs keeps its own terms if the diagram grows too large or gives more.

    >>> circuit = Circuit(2)
    >>> a, b = circuit.inputs
    >>> circuit.add_output(circuit.xor(a, circuit.and_(a, b)))
    >>> sum_of_products(circuit, 10)
    {((0, True), (1, False)): [0]}
    """
    own_covers = [own_terms(circuit, signal, max_cubes) for signal in circuit.outputs]
    covers = []
    found: set[Cube] = set()
    steps = _STEPS_IN_ALL
    for signal, own in zip(circuit.outputs, own_covers, strict=True):
        try:
            most = max_cubes if own is None else len(own)
            primes = _Primes(circuit, signal, None, most, min(steps, _STEPS_PER_OUTPUT))
            cubes, steps = primes.cubes(), steps - primes.steps
        except Full:
            if own is None:
                return None
            cubes, steps = own, steps - min(_STEPS_PER_OUTPUT, _STEPS_PER_CUBE * len(own))
        covers.append(cubes)
        found.update(cubes)
        if len(found) > max_cubes and None in own_covers:
            return None
    # Terms that a PLA's outputs share can make its own rows fewer than those of separate minimal covers.
    candidates = [covers] if None in own_covers else [covers, [own or [] for own in own_covers]]
    rows = min(map(_merge, candidates), key=len)
    return rows if len(rows) <= max_cubes else None


def cover_in_order(circuit: Circuit, signal: Signal, order: list[int], max_cubes: int, steps: int) -> list[Cube] | None:
    """One signal's irredundant cover, on a diagram in this order of the inputs that it reads. None past a limit."""
    try:
        return _Primes(circuit, signal, order, max_cubes, steps).cubes()
    except Full:
        return None


def _merge(covers: list[list[Cube]]) -> dict[Cube, list[int]]:
    rows: dict[Cube, list[int]] = {}
    for output, cubes in enumerate(covers):
        for cube in cubes:
            rows.setdefault(cube, []).append(output)
    return rows


def own_terms(circuit: Circuit, signal: Signal, max_cubes: int) -> list[Cube] | None:
    """The terms of a signal that is built as an OR of ANDs of literals."""
    positions = {signal >> 1: position for position, signal in enumerate(circuit.inputs)}
    negated_terms = circuit.conjuncts([signal ^ 1])
    if len(negated_terms) > max_cubes:
        return None
    cubes = []
    for negated_term in negated_terms:
        literals = circuit.conjuncts([negated_term ^ 1])
        if any(literal >> 1 not in positions for literal in literals):
            return None
        if len({literal >> 1 for literal in literals}) == len(literals):
            cubes.append(tuple(sorted((positions[literal >> 1], not literal & 1) for literal in literals)))
    return list(dict.fromkeys(cubes))


# A cover as a shared tree: its number of cubes, a level, and the covers under that input's negation, under the input,
# and free of it. The two leaves are the empty cover and the empty cube.
_Cover = tuple[int, int, tuple["_Cover", ...]]


class _Primes:
    """Minato and Morreale's recursion, on one signal's diagram. Raises `Full` past `max_cubes` or about `steps`."""

    def __init__(self, circuit: Circuit, signal: Signal, order: list[int] | None, max_cubes: int, steps: int) -> None:
        cone = Circuit(len(circuit.inputs))
        cone.add_outputs(cone.include(circuit, cone.inputs, [signal]))
        self._order, self._max_cubes = order or depth_first_order(cone), max_cubes
        if len(self._order) > _MAX_SUPPORT or steps <= 0:
            raise Full
        self._store, roots = collapse(cone, self._order, min(steps, _FIRST_NODES << len(self._order)), Ledger())
        self._and, self._function, self._most_steps = self._store.and_, int(roots[0]), steps
        self._covers: dict[tuple[int, int], tuple[int, _Cover]] = {}

    @property
    def steps(self) -> int:
        return self._store.steps // _STORE_STEPS + len(self._covers)

    def cubes(self) -> list[Cube]:
        cubes = []
        pending: list[tuple[_Cover, Cube]] = [(self._cover(self._function, self._function)[1], ())]
        while pending:
            (count, level, parts), literals = pending.pop()
            if parts:
                position = self._order[level]
                extended = ((*literals, (position, False)), (*literals, (position, True)), literals)
                pending += zip(parts, extended, strict=True)
            elif count:
                cubes.append(tuple(sorted(literals)))
        return cubes

    def _split(self, a: int, b: int) -> tuple[int, int, int, int, int]:
        """The top level of two functions, and the low and high cofactors of each."""
        (level_a, a0, a1), (level_b, b0, b1) = self._store.nodes[a >> 1].tolist(), self._store.nodes[b >> 1].tolist()
        a0, a1 = (a0 ^ (a & 1), a1 ^ (a & 1)) if level_a <= level_b else (a, a)
        b0, b1 = (b0 ^ (b & 1), b1 ^ (b & 1)) if level_b <= level_a else (b, b)
        return min(level_a, level_b), a0, a1, b0, b1

    def _or(self, a: int, b: int) -> int:
        return self._and(a ^ 1, b ^ 1) ^ 1

    def _cover(self, lower: int, upper: int) -> tuple[int, _Cover]:
        """A function between `lower` and `upper`, and its irredundant cover."""
        if lower == FALSE:
            return FALSE, (0, 0, ())
        if upper == TRUE:
            return TRUE, (1, 0, ())
        if (lower, upper) not in self._covers:
            level, lower0, lower1, upper0, upper1 = self._split(lower, upper)
            low, low_cover = self._cover(self._and(lower0, upper1 ^ 1), upper0)
            high, high_cover = self._cover(self._and(lower1, upper0 ^ 1), upper1)
            uncovered = self._or(self._and(lower0, low ^ 1), self._and(lower1, high ^ 1))
            both, both_cover = self._cover(uncovered, self._and(upper0, upper1))
            count = low_cover[0] + high_cover[0] + both_cover[0]
            if count > self._max_cubes or self.steps > self._most_steps:
                raise Full
            select = self._store.variable(self._order[level])
            function = self._or(self._or(self._and(select ^ 1, low), self._and(select, high)), both)
            self._covers[lower, upper] = function, (count, level, (low_cover, high_cover, both_cover))
        return self._covers[lower, upper]
