"""Seeded families of targets, for tests and benchmarks."""
