"""Decision diagrams, multiplicity automata and branching programs."""

from nporacle.diagrams.diagram import Diagram, Edges, OrderedCircuit

__all__ = ["Diagram", "Edges", "OrderedCircuit"]
