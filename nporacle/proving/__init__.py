"""Deciding whether two circuits are equivalent."""
