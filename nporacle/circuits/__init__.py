"""The one circuit type, its simulation, and its translation to clauses."""

from nporacle.circuits.bits import Bits, Words, all_points, bit_string, random_points
from nporacle.circuits.circuit import FALSE, TRUE, Circuit, Node, Signal

__all__ = ["FALSE", "TRUE", "Bits", "Circuit", "Node", "Signal", "Words", "all_points", "bit_string", "random_points"]
