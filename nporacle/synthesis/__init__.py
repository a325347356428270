"""Small circuits: built from decision diagrams, patched to fit answers, and annealed."""

from nporacle.synthesis.pipeline import Function, synthesise

__all__ = ["Function", "synthesise"]
