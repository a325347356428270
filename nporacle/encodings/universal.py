"""A concept class, built for a number of inputs."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import FALSE, TRUE, Bits, Circuit, Signal, Words
from nporacle.circuits.simulation import pack, unpack
from nporacle.encodings.concept_class import ConceptClass
from nporacle.encodings.folding import Folding
from nporacle.errors import UsageError
from nporacle.ledger import Ledger

__all__ = ["Universal", "constants"]

# About a gigabyte of Python objects.
MAX_GATES = 2_000_000
# Gate evaluations, and words of input, in one simulation: a fraction of a second, and a few megabytes.
_WORK_PER_CALL = 1 << 28
_WORDS_PER_CALL = 1 << 20


def constants(bits: Bits) -> list[Signal]:
    """The bits as constant signals."""
    return [TRUE if bit else FALSE for bit in bits.tolist()]


class Universal:
    """The circuit U(r, x) and the constraint V(r) of one fixed class. Its inputs are x, then the description r."""

    def __init__(self, concept_class: ConceptClass, inputs: int, ledger: Ledger | None = None) -> None:
        self.concept_class = concept_class
        self.inputs = inputs
        self._ledger = ledger or Ledger()
        self.circuit: Circuit = _BoundedCircuit(concept_class, self._ledger)
        encoding = concept_class.encode(self.circuit, self.circuit.add_inputs(inputs))
        self.circuit.add_outputs(encoding.values)
        self.valid = encoding.valid
        self.outputs = len(encoding.values)
        if self.outputs != concept_class.outputs:
            raise UsageError(
                f"class {concept_class} gives {self.outputs} values but has outputs = {concept_class.outputs}"
            )
        self.bits = len(self.circuit.inputs) - inputs
        x = {signal >> 1 for signal in self.circuit.inputs[:inputs]}
        read = [self.valid]
        for node in self.circuit.gates_under([self.valid]):
            read += (self.circuit.left[node], self.circuit.right[node])
        if any(signal >> 1 in x for signal in read):
            raise UsageError(f"class {concept_class}: which descriptions are valid must not depend on the input x")
        self._folding = Folding(self.circuit)
        count = concept_class.count(inputs)
        self.count = 1 << self.bits if count is None else max(count, 1)
        """|C| in the query bounds: at least the number of valid descriptions."""

    def values(
        self, circuit: Circuit, description: Sequence[Signal], x: Sequence[Signal], outputs: Sequence[int] | None = None
    ) -> list[Signal]:
        """Build U(r, x) inside `circuit`, for all the outputs or for these."""
        return self._folding.include(circuit, [*x, *description], range(self.outputs) if outputs is None else outputs)

    def unknowns_under(self, bits: Sequence[int]) -> NDArray[np.int64]:
        """For each output, how many of these description bits feed it."""
        circuit, supports = self.circuit, [0] * len(self.circuit.kinds)
        for bit in bits:
            supports[circuit.inputs[self.inputs + bit] >> 1] = 1 << bit
        for node, (left, right) in enumerate(zip(circuit.left, circuit.right, strict=True)):
            supports[node] |= supports[left >> 1] | supports[right >> 1]
        return np.array([supports[output >> 1].bit_count() for output in circuit.outputs])

    def validity(self, circuit: Circuit, description: Sequence[Signal]) -> Signal:
        """Build V(r) inside `circuit`."""
        return circuit.include(self.circuit, [FALSE] * self.inputs + list(description), [self.valid])[0]

    def concept(self, description: Bits) -> Circuit:
        """The function that a description stands for."""
        if (circuit := self.concept_class.decode(description, self.inputs)) is None:
            circuit = Circuit(self.inputs)
            circuit.add_outputs(self.values(circuit, constants(description), circuit.inputs))
        return circuit

    def votes(self, circuit: Circuit, descriptions: Bits) -> list[list[Signal]]:
        """Build the concepts on the inputs of `circuit`. For each output, return its signal in each concept."""
        built: dict[bytes, list[Signal]] = {}
        for description in descriptions:
            if description.tobytes() not in built:
                self._ledger.check_deadline()
                decoded = self.concept_class.decode(description, self.inputs)
                built[description.tobytes()] = (
                    self.values(circuit, constants(description), circuit.inputs)
                    if decoded is None
                    else circuit.include(decoded, circuit.inputs)
                )
        return [[built[row.tobytes()][output] for row in descriptions] for output in range(self.outputs)]

    def table(self, descriptions: Bits, points: Bits) -> Bits:
        """The concepts' values, indexed by point, description and output."""
        values = self._simulate(pack(descriptions), points)
        bits = np.unpackbits(values.view(np.uint8), axis=2, count=len(descriptions), bitorder="little")
        return bits.view(np.bool_).transpose(1, 2, 0)

    def mistakes(self, description: Bits, points: Bits, labels: Bits) -> Bits:
        """For each point and output, whether the concept differs from the label. It is not built as a circuit."""
        x = pack(points)
        words = np.vstack([x, np.repeat(-description[:, None].astype(np.uint64), x.shape[1], axis=1)])
        return unpack(self.circuit.simulate_words(words), len(points)) != labels

    def agreement(self, descriptions: Bits, points: Bits, labels: Bits) -> NDArray[np.int64]:
        """For each point, how many of the concepts give exactly its labels."""
        return self._tally(
            descriptions,
            points,
            lambda part, values: np.bitwise_and.reduce(
                values ^ -(~labels[part].T[:, :, None]).astype(np.uint64), keepdims=True
            ),
        )[:, 0]

    def ones(self, descriptions: Bits, points: Bits) -> NDArray[np.int64]:
        """For each point and output, how many of the concepts give 1."""
        return self._tally(descriptions, points, lambda part, values: values)

    def _tally(self, descriptions: Bits, points: Bits, pick: Callable[[slice, Words], Words]) -> NDArray[np.int64]:
        packed, present = pack(descriptions), pack(np.ones((len(descriptions), 1), np.bool_))
        words = packed.shape[1]
        step = max(
            min(_WORK_PER_CALL // len(self.circuit.kinds), _WORDS_PER_CALL // (self.inputs + self.bits + 1)) // words, 1
        )
        counts = []
        for start in range(0, len(points), step):
            self._ledger.check_deadline()
            part = slice(start, start + step)
            picked = pick(part, self._simulate(packed, points[part]))
            counts.append(np.bitwise_count(picked & present).sum(axis=2, dtype=np.int64).T)
        return np.vstack(counts)

    def _simulate(self, packed: Words, points: Bits) -> Words:
        """Packed descriptions in; their values out, indexed by output, point and word."""
        x = np.repeat(-points.T.astype(np.uint64), packed.shape[1], axis=1)
        values = self.circuit.simulate_words(np.vstack([x, np.tile(packed, len(points))]))
        return values.reshape(self.outputs, len(points), packed.shape[1])


class _BoundedCircuit(Circuit):
    """Stops a class that is too large, or too slow for the deadline, while it is still being built."""

    def __init__(self, concept_class: ConceptClass, ledger: Ledger) -> None:
        super().__init__()
        self._concept_class, self._ledger = concept_class, ledger

    def and_(self, a: Signal, b: Signal) -> Signal:
        if len(self.kinds) % 4096 == 0:
            self._ledger.check_deadline()
        if len(self.kinds) > MAX_GATES:
            raise UsageError(f"class {self._concept_class} needs a universal circuit of over {MAX_GATES:,} gates")
        return super().and_(a, b)
