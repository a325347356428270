"""Learn a hidden Boolean function exactly, with a SAT solver as the NP oracle."""
