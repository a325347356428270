"""Learners of automata, diagrams and branching programs (chapter 5 of Tamon 1996)."""

# Names, and their modules in this package.
LEARNERS = {"obdd": "obdd", "automaton": "automaton", "parity-list": "parity_list"}
