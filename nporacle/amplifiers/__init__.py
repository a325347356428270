"""Amplifiers: circuits that turn many sampled concepts into one hypothesis that is rarely with the minority."""

from nporacle.amplifiers.amplifier import Amplifier
from nporacle.amplifiers.and_of_ors import AndOfOrs
from nporacle.amplifiers.majority import Majority
from nporacle.runtime.loader import Parts

__all__ = ["AMPLIFIERS", "Amplifier", "AndOfOrs", "Majority"]

AMPLIFIERS = Parts(
    "amplifier", "amplifiers", Amplifier, {"majority": Majority, "and-of-ors": AndOfOrs}, are_classes=True
)
