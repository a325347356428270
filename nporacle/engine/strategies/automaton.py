"""A multiplicity automaton over a small field, for sums of modular counters."""

from nporacle.diagrams.field import Field
from nporacle.engine.strategies.diagram import order_so_far
from nporacle.engine.strategy import OutputStrategy, Solved
from nporacle.engine.workspace import Workspace
from nporacle.learners.algebraic.automaton import learn_output

__all__ = ["Automata"]

_PRIMES = (2, 3, 5)


class Automata(OutputStrategy):
    """The budget is the most states in a layer. The queries grow with its square."""

    name = "automaton"

    def attempt(self, workspace: Workspace, output: int, budget: int) -> Solved | None:
        order = order_so_far(workspace, output)
        for prime in _PRIMES:
            if learned := learn_output(workspace.context, workspace, output, Field(prime), order, budget):
                return Solved(learned)
        return None
