"""Monotone Theory (Bshouty 1993; section 6.4.2 of Tamon 1996)."""

# Names, and their modules in this package.
LEARNERS: dict[str, str] = {
    "monotone": "angluin",
    "lambda": "from_below",
    "lambda-dual": "from_above",
    "cdnf": "cdnf",
    "two-sided": "two_sided",
}
