"""From the command line's options to a target."""

import re
from pathlib import Path

from nporacle.api.binding import make_target
from nporacle.circuits.ports import parse_words
from nporacle.errors import UsageError
from nporacle.formats import Reading
from nporacle.targets.iccad import IccadTarget
from nporacle.targets.program import ProgramTarget
from nporacle.targets.target import Target

__all__ = ["choose_target"]


def choose_target(
    target: str | None,
    program: str | None,
    inputs: str | None,
    returns: str | None = None,
    io_info: Path | None = None,
    answer_timeout: float = 60,
    reading: Reading | None = None,
) -> Target:
    """A file or formula, or else a program."""
    if program is None:
        if target is None:
            raise UsageError("name a TARGET to learn, or a --program")
        if inputs is not None or returns is not None or io_info is not None:
            raise UsageError("--inputs, --returns and --io-info describe a --program, and there is none")
        return make_target(target, reading=reading)
    if target is not None:
        raise UsageError(
            f"give a TARGET or a --program, not both; if {target!r} belongs to the command, quote them together"
        )
    if io_info is not None and inputs is None and returns is None:
        return IccadTarget(program, io_info, answer_timeout)
    if inputs is not None and io_info is None:
        ports = int(inputs) if re.fullmatch(r"\s*-?[0-9]{1,18}\s*", inputs) else parse_words(inputs)
        return ProgramTarget(program, ports, answer_timeout, None if returns is None else parse_words(returns))
    raise UsageError("a --program needs either --inputs, with or without --returns, or --io-info FILE")
