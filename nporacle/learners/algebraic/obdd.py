"""Ordered decision diagrams, from membership and equivalence queries.

In a fixed order the queries are polynomial in the size of the target's diagram in that order (Gavaldà and Guijarro
1995). By default the order is found on the way, which is a heuristic and has no such promise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from nporacle.learners.algebraic.evidence import Evidence
from nporacle.learners.algebraic.growth import Grown, grow
from nporacle.learners.base import Context, Learned, Learner, Status

__all__ = ["LEARNER", "Parameters"]


@dataclass(frozen=True)
class Parameters:
    order: Literal["learned", "given"] = "learned"
    """Find an order by growing and sifting, or keep that of the target's inputs."""


def learn(context: Context, parameters: Parameters) -> Iterator[Learned]:
    evidence = Evidence(context)
    for output in context.outputs:
        grown = grow(context, evidence, output, reordering="sifting" if parameters.order == "learned" else "none")
        if isinstance(grown, Grown) and (diagram := grown.diagram) is not None:
            evidence.diagrams.append(diagram)
            details = {**grown.learned.details, "order": diagram.order}
            yield replace(grown.learned, circuit=diagram.circuit(context.teacher.inputs), details=details)
        else:
            yield Learned((output,), Status.BUDGET, notes=["Some outputs' diagrams outgrew the memory allowed."])


LEARNER = Learner(learn, Parameters)
