"""Targets: the hidden functions themselves. Teachers hold them; learners never do."""
