"""The laboratory: suites of runs, a cluster to run them, their stored results, and reports. See docs/bench.md."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nporacle.errors import UsageError

if TYPE_CHECKING:
    import pandas

__all__ = ["load", "require_extra"]


def load(folder: str | PathLike[str]) -> "pandas.DataFrame":
    """The results that `nporacle bench` stored in `folder`, a row for each run of the suite."""
    # Imported here because every worker imports this package, and needs none of it.
    from nporacle.bench.rows import data_frame
    from nporacle.bench.store import Store

    with Store.read(Path(folder)) as store:
        return data_frame(store.entries())


def require_extra(*modules: str) -> None:
    """Refuse, with the command that installs them, if any of these is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UsageError(f"this command needs {', '.join(missing)}: pip install 'nporacle[bench]'")
