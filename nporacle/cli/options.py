"""Options that several commands share."""

from typing import Annotated

import typer

from nporacle.errors import UsageError

__all__ = ["AsJson", "Seed", "Solver", "Timeout", "pairs"]

Solver = Annotated[str | None, typer.Option(metavar="NAME", help="The SAT solver; see `nporacle solvers`.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same run.")]
Timeout = Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop after this long.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """The values of a repeatable `NAME=VALUE` option."""
    values = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise UsageError(f"{option} takes NAME=VALUE, not {text!r}")
        values[name.strip().replace("-", "_")] = value.strip()
    return values
