"""What rectification may spend."""

from nporacle.ledger import Ledger

__all__ = ["STEPS_PER_QUERY", "Budget", "OutOfBudget"]

STEPS_PER_QUERY = 5000
"""A step takes about three nanoseconds."""
# The share that may be wasted before anything is gained.
_PATIENCE = 0.1


class OutOfBudget(Exception):
    """Nothing is left."""


class Budget:
    """Steps of annealing and patching. A labelled point counts as `STEPS_PER_QUERY`."""

    def __init__(self, queries: int, ledger: Ledger) -> None:
        self.spent, self.limit, self.ledger = 0, queries * STEPS_PER_QUERY, ledger
        self._patience = int(_PATIENCE * self.limit)

    def credit(self, steps: int) -> None:
        """Note steps that have led to solved outputs, or if negative, to nothing. Too many of those end it early."""
        self._patience += steps
        if self._patience < 0:
            self.limit = self.spent

    def spend(self, steps: int) -> None:
        """Raises `OutOfBudget`, or `BudgetSpent` at the run's deadline."""
        self.ledger.check_deadline()
        self.spent += steps
        if self.spent > self.limit:
            raise OutOfBudget
