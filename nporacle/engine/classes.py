"""Choosing the NP-oracle learner that suits a concept class and a teacher."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from nporacle.circuits import Circuit, Signal
from nporacle.encodings import ConceptClass, Encoding, Universal
from nporacle.learners.base import Context, Learned, Status
from nporacle.learners.registry import find_learner, make_parameters

__all__ = ["learn_in_class"]

# Near-uniform sampling takes seconds up to about this many bits of description, and soon after minutes.
_HALVING_BITS = 48


def learn_in_class(context: Context, concepts: ConceptClass, given: Mapping[str, Any]) -> Iterator[Learned]:
    """Hand the class, and the parameters that the user has `given`, to another learner."""

    def run(name: str, context: Context) -> Iterator[Learned]:
        # Naming a solver makes `halving` hash, but this learner's job is to be quick.
        settings = {"sampler": "auto", **given} if name == "halving" else given
        for learned in find_learner(name).run(context, make_parameters(name, settings)):
            yield replace(learned, details={"learner": name, **learned.details})

    if concepts.suits_membership and not given:
        yield from run("unlock", context)
    elif "delta" not in given and (concepts.suits_membership or not context.teacher.is_exact):
        yield from run("splitter", context)
    elif given:
        yield from run("halving", context)
    elif concepts.fixed or not _is_in_reach(next(concepts.sizes(context.teacher.inputs)), context):
        yield from run("halving" if concepts.fixed and _is_in_reach(concepts, context) else "consistent", context)
    else:
        for outputs in context.groups():
            group = replace(context, outputs=outputs)
            for learned in run("halving", replace(group, concept_class=_SmallSizes(concepts, context))):
                yield from run("consistent", group) if learned.status is Status.NO_CONCEPT else [learned]


def _is_in_reach(concepts: ConceptClass, context: Context) -> bool:
    return Universal(concepts, context.teacher.inputs, context.ledger).bits <= _HALVING_BITS


class _SmallSizes(ConceptClass):
    """A growing class, cut off where halving's reach ends."""

    def __init__(self, concepts: ConceptClass, context: Context) -> None:
        self._concepts, self._context, self.outputs = concepts, context, concepts.outputs

    def encode(self, circuit: Circuit, x: Sequence[Signal]) -> Encoding:
        return self._concepts.encode(circuit, x)

    @property
    def fixed(self) -> bool:
        return False

    def sizes(self, inputs: int) -> Iterator[ConceptClass]:
        return takewhile(lambda size: _is_in_reach(size, self._context), self._concepts.sizes(inputs))
