"""Amplifiers: circuits that turn many sampled concepts into one hypothesis that is rarely with the minority."""

from nporacle.amplifiers.amplifier import Amplifier
from nporacle.amplifiers.and_of_ors import AndOfOrs
from nporacle.amplifiers.majority import Majority

__all__ = ["Amplifier", "AndOfOrs", "Majority"]
