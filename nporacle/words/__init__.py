"""Formulas over words: a small expression tree, with one evaluator, one translation to gates and one printer."""

from nporacle.words.evaluation import Evaluator
from nporacle.words.expression import Constant, Expression, Operand, Operation, Reference, apply
from nporacle.words.gates import circuit_of
from nporacle.words.word import Word, describe

__all__ = [
    "Constant",
    "Evaluator",
    "Expression",
    "Operand",
    "Operation",
    "Reference",
    "Word",
    "apply",
    "circuit_of",
    "describe",
]
