"""An output word with its formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nporacle.words.expression import Expression, Reference, nodes
from nporacle.words.naming import Alias, Naming
from nporacle.words.printing import Printer

__all__ = ["Word", "describe"]


@dataclass(frozen=True)
class Word:
    """Some outputs spell the low bits of an expression's value."""

    bits: tuple[int, ...]
    """Least significant first: twice the output's position, plus one if the number holds its negation."""
    expression: Expression
    name: str = "y"
    """What it is called, unless its outputs are a port or a part of a bus."""
    input_aliases: tuple[Alias, ...] = ()
    """Names for the operands that are not buses."""
    output_aliases: tuple[Alias, ...] = ()
    """Likewise for the words that it refers to."""

    @property
    def outputs(self) -> tuple[int, ...]:
        """Positions among the target's outputs, least significant first."""
        return tuple(bit >> 1 for bit in self.bits)

    @property
    def width(self) -> int:
        return len(self.bits)

    @property
    def depth(self) -> int:
        """The length of the longest chain of other words that it refers to."""
        return _depth(self.expression)

    def reference(self, signed: bool = False) -> Reference:
        """This word as a leaf of another formula."""
        return Reference(self.bits, self.expression, 0, self.width, signed)

    def namings(self, input_names: Sequence[str], output_names: Sequence[str]) -> tuple[Naming, Naming]:
        own = Alias(self.name, self.bits)
        return Naming(input_names, self.input_aliases), Naming(output_names, (own, *self.output_aliases))

    def record(self, input_names: Sequence[str], output_names: Sequence[str]) -> dict[str, Any]:
        """Its entry in the run record. Lists of ports start at the least significant, and `~` marks a negation."""
        inputs, outputs = self.namings(input_names, output_names)
        return {
            "name": outputs.text(self.bits),
            "outputs": outputs.ports(self.bits),
            "expression": Printer(inputs, outputs).text(self.expression, self.width),
            "inputs": {alias.name: inputs.ports(alias.bits) for alias in inputs.used},
        }


def _depth(expression: Expression) -> int:
    return max((1 + _depth(node.expression) for node in nodes(expression) if isinstance(node, Reference)), default=0)


def describe(words: Sequence[Word], input_names: Sequence[str], output_names: Sequence[str]) -> list[str]:
    """The formulas for a person to read, and then the ports of each word that is not a bus."""
    formulas: list[str] = []
    definitions: dict[str, str] = {}
    for word in words:
        inputs, outputs = word.namings(input_names, output_names)
        formulas += Printer(inputs, outputs).statement(outputs.text(word.bits), word.expression, word.width, end="")
        for naming in (inputs, outputs):
            definitions |= {alias.name: naming.listing(alias.bits) for alias in naming.used}
    return formulas + [f"where {name} is {ports}" for name, ports in definitions.items()]
