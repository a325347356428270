"""Where the word strategies stand in the schedule."""

from nporacle.engine.strategy import Stage

__all__ = ["EARLY", "LATE"]

EARLY: tuple[Stage, ...] = ()
"""After the truth table, and before any decision diagram."""

LATE: tuple[Stage, ...] = ()
"""For the outputs that have no small diagram."""
