"""Decision lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import comb

from nporacle.circuits import FALSE, Circuit, Signal
from nporacle.circuits.arithmetic import less
from nporacle.encodings.concept_class import Encoding, SizedClass
from nporacle.encodings.fields import Choice

__all__ = ["DecisionLists"]


@dataclass(frozen=True)
class DecisionLists(SizedClass):
    """At most `rules` rules "if this literal holds, answer this label", then a default answer.

    Used rules come first and test different inputs. Neighbours with one label are in input order, and the last
    rule's label differs from the default.
    """

    rules: int | None = None
    name = "list"

    def encode(self, circuit: Circuit, x: Sequence[Signal]) -> Encoding:
        default = circuit.add_input()
        slots = [_Rule(circuit, len(x)) for _ in range(min(self.size, len(x)))]
        valid = [slot.variable.in_range for slot in slots]
        value = default
        next_used = FALSE
        for slot in reversed(slots):
            fires = circuit.and_(slot.used, circuit.xor(slot.variable.select(x), slot.negated))
            value = circuit.mux(fires, slot.label, value)
            valid += [circuit.or_(slot.used, bit ^ 1) for bit in [*slot.variable.number, slot.negated, slot.label]]
            valid.append(circuit.or_(slot.used, next_used ^ 1))
            valid.append(circuit.any_([slot.used ^ 1, next_used, circuit.xor(slot.label, default)]))
            next_used = slot.used
        for slot, after in pairwise(slots):
            in_order = less(circuit, slot.variable.number, after.variable.number)
            valid.append(circuit.any_([after.used ^ 1, circuit.xor(slot.label, after.label), in_order]))
        for slot, later in combinations(slots, 2):
            valid.append(circuit.and_(later.used, slot.variable.same_as(later.variable)) ^ 1)
        return Encoding(value, circuit.all_(valid))

    def count(self, inputs: int) -> int:
        # Runs of one label are unordered inside, so the order of the inputs used is an ordered set partition.
        partitions = [1]
        for used in range(1, min(self.size, inputs) + 1):
            partitions.append(sum(comb(used, first) * partitions[used - first] for first in range(1, used + 1)))
        return 2 * sum(comb(inputs, used) * orders << used for used, orders in enumerate(partitions))

    def is_large_enough(self, examples: int) -> bool:
        return self.size >= examples

    def largest_size(self, inputs: int) -> int:
        return inputs


class _Rule:
    def __init__(self, circuit: Circuit, inputs: int) -> None:
        self.used = circuit.add_input()
        self.variable = Choice(circuit, inputs)
        self.negated, self.label = circuit.add_inputs(2)
