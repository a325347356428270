"""`nporacle report`: a page and figures from a suite's stored results."""

from pathlib import Path
from typing import Annotated

import typer

from nporacle.bench import require_extra
from nporacle.bench.view import View
from nporacle.cli.options import names


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of `nporacle bench`.")],
    axis: Annotated[
        str | None, typer.Option(metavar="NAME", help="Something swept, or log2_class_size, inputs or target_gates.")
    ] = None,
    series: Annotated[
        str | None,
        typer.Option(metavar="NAME,...", help="What makes a line: learner, teacher, solver, or something swept."),
    ] = None,
    scale: Annotated[str, typer.Option(metavar="auto|linear|log", help="Of the counts.")] = "auto",
) -> None:
    """Write DIR/report.html, and its figures as SVG and PDF in DIR/figures."""
    require_extra("jinja2", "matplotlib")
    from nporacle.bench.report import write_report

    print(write_report(folder, View(axis, names(series or None) or (), scale)))
