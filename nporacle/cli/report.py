"""`nporacle report`: a page and figures from a suite's stored results."""

from pathlib import Path
from typing import Annotated

import typer

from nporacle.bench import require_extra


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of `nporacle bench`.")]) -> None:
    """Write DIR/report.html, and its figures as SVG and PDF in DIR/figures."""
    require_extra("jinja2", "matplotlib")
    from nporacle.bench.report import write_report

    print(write_report(folder))
