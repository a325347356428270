"""Learners that work through the Fourier spectrum."""

# Names, and their modules in this package.
LEARNERS: dict[str, str] = {}
