"""The NP oracle: one incremental interface to any SAT solver."""

from nporacle.oracle.adapter import CleanClauses, Oracle, Oracles
from nporacle.oracle.answers import Answer, Model, Verdict
from nporacle.oracle.interface import Abilities, Backend
from nporacle.oracle.registry import SolverSpec

__all__ = ["Abilities", "Answer", "Backend", "CleanClauses", "Model", "Oracle", "Oracles", "SolverSpec", "Verdict"]
