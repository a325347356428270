"""Learners that work through the Fourier spectrum (chapter 4 and section 5.2 of Tamon 1996)."""

# Names, and their modules in this package.
LEARNERS: dict[str, str] = {
    "lmn": "lmn",
    "weak-monotone": "weak_monotone",
    "influence-tree": "influence_tree",
    "km": "km",
    "mansour": "mansour",
    "sieve": "sieve",
}
