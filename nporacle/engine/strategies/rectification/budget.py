"""What rectification may spend."""

from nporacle.ledger import Ledger

__all__ = ["STEPS_PER_QUERY", "Budget", "OutOfBudget"]

STEPS_PER_QUERY = 5000
"""A step takes about three nanoseconds."""


class OutOfBudget(Exception):
    """Nothing is left."""


class Budget:
    """Steps of annealing and patching. A labelled point counts as `STEPS_PER_QUERY`."""

    def __init__(self, queries: int, ledger: Ledger) -> None:
        self.spent, self.limit, self.ledger = 0, queries * STEPS_PER_QUERY, ledger

    def spend(self, steps: int) -> None:
        """Raises `OutOfBudget`, or `BudgetSpent` at the run's deadline."""
        self.ledger.check_deadline()
        self.spent += steps
        if self.spent > self.limit:
            raise OutOfBudget
