"""Small circuits from decision diagrams. Every step keeps the function, by construction or by proof."""

from nporacle.synthesis.pipeline import Function, synthesise

__all__ = ["Function", "synthesise"]
