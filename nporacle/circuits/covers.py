"""Two-level covers of a circuit's outputs."""

from nporacle.circuits.circuit import FALSE, TRUE, Circuit, Node, Signal

__all__ = ["Cube", "cover_in_order", "own_terms", "sum_of_products"]

Cube = tuple[tuple[int, bool], ...]
"""An AND of literals, each an input's position and its value, in order of position."""

# Effort is counted in steps, not seconds, so that the same circuit always gives the same cover.
_STEPS_PER_OUTPUT = 1_000_000
_STEPS_IN_ALL = 3_000_000
# Diagram operations recurse once per input.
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
    positions = {signal >> 1: position for position, signal in enumerate(circuit.inputs)}
    own_covers = [own_terms(circuit, signal, max_cubes) for signal in circuit.outputs]
    covers = []
    found: set[Cube] = set()
    steps = _STEPS_IN_ALL
    for signal, own in zip(circuit.outputs, own_covers, strict=True):
        diagram = _Diagram(min(steps, _STEPS_PER_OUTPUT))
        try:
            cubes = diagram.irredundant_cover(circuit, signal, positions, max_cubes if own is None else len(own))
        except _TooLarge:
            if own is None:
                return None
            cubes = own
        steps -= diagram.steps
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
    positions = {circuit.inputs[position] >> 1: position for position in order}
    try:
        return _Diagram(steps).irredundant_cover(circuit, signal, positions, max_cubes, list(positions))
    except _TooLarge:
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
    negated_terms = _conjuncts(circuit, signal ^ 1)
    if len(negated_terms) > max_cubes:
        return None
    cubes = []
    for negated_term in negated_terms:
        literals = _conjuncts(circuit, negated_term ^ 1)
        if any(literal >> 1 not in positions for literal in literals):
            return None
        if len({literal >> 1 for literal in literals}) == len(literals):
            cubes.append(tuple(sorted((positions[literal >> 1], not literal & 1) for literal in literals)))
    return list(dict.fromkeys(cubes))


def _conjuncts(circuit: Circuit, root: Signal) -> list[Signal]:
    found, seen, pending = [], {TRUE}, [root]
    while pending:
        signal = pending.pop()
        if signal not in seen:
            seen.add(signal)
            if not signal & 1 and circuit.kinds[signal >> 1] is Node.AND:
                pending += (circuit.right[signal >> 1], circuit.left[signal >> 1])
            else:
                found.append(signal)
    return found


class _TooLarge(Exception):
    pass


# A cover as a shared tree: its number of cubes, a level, and the covers under that input's negation, under the input,
# and free of it. The two leaves are the empty cover and the empty cube.
_Cover = tuple[int, int, tuple["_Cover", ...]]


class _Diagram:
    """A reduced ordered decision diagram. Edges are numbered as signals are, and no low edge is negated."""

    def __init__(self, max_steps: int) -> None:
        self.steps, self._max_steps = 0, max_steps
        self._nodes = [(_MAX_SUPPORT, FALSE, FALSE)]
        self._edges: dict[tuple[int, int, int], int] = {}
        self._ands: dict[tuple[int, int], int] = {}
        self._covers: dict[tuple[int, int], tuple[int, _Cover]] = {}

    def irredundant_cover(
        self, circuit: Circuit, root: Signal, positions: dict[int, int], max_cubes: int, order: list[int] | None = None
    ) -> list[Cube]:
        order = order or self._input_order(circuit, root)
        if len(order) > _MAX_SUPPORT:
            raise _TooLarge
        edges = {0: FALSE} | {node: self._node(level, FALSE, TRUE) for level, node in enumerate(order)}
        for node in circuit.gates_under([root]):
            a, b = (edges[fanin >> 1] ^ (fanin & 1) for fanin in (circuit.left[node], circuit.right[node]))
            is_xor = circuit.kinds[node] is Node.XOR
            edges[node] = self._or(self._and(a, b ^ 1), self._and(a ^ 1, b)) if is_xor else self._and(a, b)
        function = edges[root >> 1] ^ (root & 1)
        cubes = []
        pending: list[tuple[_Cover, Cube]] = [(self._cover(function, function, max_cubes)[1], ())]
        while pending:
            (count, level, parts), literals = pending.pop()
            if parts:
                position = positions[order[level]]
                extended = ((*literals, (position, False)), (*literals, (position, True)), literals)
                pending += zip(parts, extended, strict=True)
            elif count:
                cubes.append(tuple(sorted(literals)))
        return cubes

    def _input_order(self, circuit: Circuit, root: Signal) -> list[int]:
        """Depth-first order, which keeps the inputs of one subcircuit together."""
        order, seen, pending = [], {0}, [root >> 1]
        while pending:
            node = pending.pop()
            if node not in seen:
                self._step()
                seen.add(node)
                if circuit.kinds[node] is Node.INPUT:
                    order.append(node)
                else:
                    pending += (circuit.right[node] >> 1, circuit.left[node] >> 1)
        return order

    def _step(self) -> None:
        self.steps += 1
        if self.steps > self._max_steps:
            raise _TooLarge

    def _node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        negated = low & 1
        key = (level, low ^ negated, high ^ negated)
        edge = self._edges.get(key)
        if edge is None:
            edge = self._edges[key] = 2 * len(self._nodes)
            self._nodes.append(key)
        return edge ^ negated

    def _split(self, a: int, b: int) -> tuple[int, int, int, int, int]:
        """The top level of two functions, and the low and high cofactors of each."""
        self._step()
        level_a, a0, a1 = self._nodes[a >> 1]
        level_b, b0, b1 = self._nodes[b >> 1]
        if level_a < level_b:
            return level_a, a0 ^ (a & 1), a1 ^ (a & 1), b, b
        if level_b < level_a:
            return level_b, a, a, b0 ^ (b & 1), b1 ^ (b & 1)
        return level_a, a0 ^ (a & 1), a1 ^ (a & 1), b0 ^ (b & 1), b1 ^ (b & 1)

    def _and(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a == FALSE or a == b ^ 1:
            return FALSE
        if a in (TRUE, b):
            return b
        result = self._ands.get((a, b))
        if result is None:
            level, a0, a1, b0, b1 = self._split(a, b)
            result = self._ands[a, b] = self._node(level, self._and(a0, b0), self._and(a1, b1))
        return result

    def _or(self, a: int, b: int) -> int:
        return self._and(a ^ 1, b ^ 1) ^ 1

    def _cover(self, lower: int, upper: int, max_cubes: int) -> tuple[int, _Cover]:
        """A function between `lower` and `upper`, and its irredundant cover."""
        if lower == FALSE:
            return FALSE, (0, 0, ())
        if upper == TRUE:
            return TRUE, (1, 0, ())
        if (lower, upper) not in self._covers:
            level, lower0, lower1, upper0, upper1 = self._split(lower, upper)
            low, low_cover = self._cover(self._and(lower0, upper1 ^ 1), upper0, max_cubes)
            high, high_cover = self._cover(self._and(lower1, upper0 ^ 1), upper1, max_cubes)
            uncovered = self._or(self._and(lower0, low ^ 1), self._and(lower1, high ^ 1))
            both, both_cover = self._cover(uncovered, self._and(upper0, upper1), max_cubes)
            count = low_cover[0] + high_cover[0] + both_cover[0]
            if count > max_cubes:
                raise _TooLarge
            function = self._node(level, self._or(low, both), self._or(high, both))
            self._covers[lower, upper] = function, (count, level, (low_cover, high_cover, both_cover))
        return self._covers[lower, upper]
