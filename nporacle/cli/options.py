"""Options that several commands share, and the spellings of their values."""

from pathlib import Path
from typing import Annotated

import typer

from nporacle.errors import UsageError

__all__ = ["AsJson", "DontCares", "Library", "Mux", "Seed", "Solver", "Timeout", "Top", "biases", "names", "pairs"]

Solver = Annotated[str | None, typer.Option(metavar="NAME", help="The SAT solver; see `nporacle solvers`.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same run.")]
Timeout = Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop after this long.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _reading(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Reading files")


# The fields of `Reading`, for parameters of the same names.
DontCares = Annotated[str, _reading("keep|zero", "Leave a file's unspecified values open, or read them as ABC does.")]
Mux = Annotated[str | None, _reading("abc|locking", "BENCH's MUX(s, a, b) is a when s is 1 (abc), or 0 (locking).")]
Library = Annotated[list[Path] | None, _reading("FILE", "Liberty or Verilog that defines cells; may be repeated.")]
Top = Annotated[str | None, _reading("NAME", "The module to read, of a file with several.")]


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """The values of a repeatable `NAME=VALUE` option."""
    values = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise UsageError(f"{option} takes NAME=VALUE, not {text!r}")
        values[name.strip().replace("-", "_")] = value.strip()
    return values


def names(text: str | None) -> list[str] | None:
    """The names between commas."""
    return None if text is None else [name.strip() for name in text.split(",")]


def biases(text: str | None) -> list[float] | None:
    """The value of `--bias`: one chance for every input, or one each."""
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise UsageError(f"--bias takes a probability such as 0.25, or several with commas, not {text!r}") from None
