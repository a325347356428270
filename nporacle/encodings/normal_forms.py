"""DNF and CNF formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import comb

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.circuits.arithmetic import less, unary_count
from nporacle.encodings.concept_class import Encoding, SizedClass
from nporacle.errors import UsageError

__all__ = ["CNF", "DNF"]


@dataclass(frozen=True)
class DNF(SizedClass):
    """An OR of at most `terms` ANDs, each of at most `width` literals.

    A description is a set of terms. Each slot has a `used` bit, then for each input a bit for its plain literal and
    (unless monotone) one for its negation. Used slots come first, in rising order, and unused ones are all zero.
    """

    terms: int | None = None
    width: int | None = None
    monotone: bool = False
    name = "dnf"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width is not None and not (isinstance(self.width, int) and self.width >= 1):
            raise UsageError(f"the width must be an int, at least 1, not {self.width!r}")

    def encode(self, circuit: Circuit, x: Sequence[Signal]) -> Encoding:
        values, rules, slots = [], [], []
        for _ in range(self.size):
            used = circuit.add_input()
            bits = circuit.add_inputs(len(x) if self.monotone else 2 * len(x))
            pairs = [(bit, FALSE) for bit in bits] if self.monotone else list(zip(bits[::2], bits[1::2], strict=True))
            failed = [circuit.mux(value, negated, plain) for value, (plain, negated) in zip(x, pairs, strict=True)]
            values.append(circuit.and_(used, circuit.any_(failed) ^ 1))
            rules += [circuit.and_(*pair) ^ 1 for pair in pairs]
            rules += [circuit.or_(used, bit ^ 1) for bit in bits]
            if self.width is not None and self.width < len(x):
                rules.append(unary_count(circuit, (circuit.or_(*pair) for pair in pairs), self.width + 1)[-1] ^ 1)
            slots.append((used, bits[::-1]))
        for (used, term), (next_used, next_term) in pairwise(slots):
            rules.append(circuit.or_(next_used ^ 1, circuit.and_(used, less(circuit, term, next_term))))
        return Encoding(circuit.any_(values), circuit.all_(rules))

    def decode(self, description: Bits, inputs: int) -> Circuit:
        circuit = Circuit(inputs)
        literals = np.array(
            circuit.inputs if self.monotone else [x ^ sign for x in circuit.inputs for sign in (0, 1)], int
        )
        slots = description.reshape(self.size, -1)
        circuit.add_output(circuit.any_(circuit.all_(literals[slot[1:]].tolist()) for slot in slots if slot[0]))
        return circuit

    def count(self, inputs: int) -> int:
        signs = 1 if self.monotone else 2
        terms = sum(comb(inputs, width) * signs**width for width in range(min(self.width or inputs, inputs) + 1))
        return sum(comb(terms, used) for used in range(self.size + 1))

    def is_large_enough(self, examples: int) -> bool:
        return self.size >= examples

    def largest_size(self, inputs: int) -> int:
        width = min(self.width or inputs, inputs)
        if self.monotone:
            return comb(inputs, min(width, inputs // 2))
        return min(comb(inputs, width) << width, 1 << max(inputs - 1, 0))


@dataclass(frozen=True)
class CNF(SizedClass):
    """An AND of at most `clauses` ORs, each of at most `width` literals. Described as its dual DNF is."""

    clauses: int | None = None
    width: int | None = None
    monotone: bool = False
    name = "cnf"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.dual()

    def dual(self) -> DNF:
        """The class of the functions x ↦ ¬f(¬x)."""
        return DNF(self.clauses, self.width, self.monotone)

    def encode(self, circuit: Circuit, x: Sequence[Signal]) -> Encoding:
        dual = self.dual().encode(circuit, [value ^ 1 for value in x])
        return Encoding([value ^ 1 for value in dual.values], dual.valid)

    def decode(self, description: Bits, inputs: int) -> Circuit:
        circuit = Circuit(inputs)
        circuit.add_output(
            circuit.include(self.dual().decode(description, inputs), [x ^ 1 for x in circuit.inputs])[0] ^ 1
        )
        return circuit

    def count(self, inputs: int) -> int:
        return self.dual().count(inputs)

    def is_large_enough(self, examples: int) -> bool:
        return self.size >= examples

    def largest_size(self, inputs: int) -> int:
        return self.dual().largest_size(inputs)
