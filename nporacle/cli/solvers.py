"""`nporacle solvers`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from nporacle.cli.options import AsJson
from nporacle.errors import SolverError, UsageError
from nporacle.oracle.conformance import check_solver
from nporacle.oracle.registry import DEFAULT_CELL_SOLVER, DEFAULT_SOLVER, DEFAULT_XOR_SOLVER, find_solver, solver_names
from nporacle.oracle.replay import Replay, replay

_NOTES = {
    DEFAULT_CELL_SOLVER: "default for hash cells",
    DEFAULT_XOR_SOLVER: "default for other XORs",
    DEFAULT_SOLVER: "default",
}
# For each query: far above a typical one, so that a slow solver shows without holding up the rest.
_REPLAY_SECONDS = 10.0
# More are counted and not listed.
_MOST_FAULTS = 20


def solvers(
    check: Annotated[str | None, typer.Option(metavar="NAME", help="Run the conformance suite on a solver.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first seed of the suite's random call sequences.")] = 0,
    folder: Annotated[
        Path | None, typer.Option("--replay", metavar="DIR", help="Rank solvers on the queries dumped here.")
    ] = None,
    names: Annotated[
        list[str] | None, typer.Option("--solver", metavar="NAME", help="A solver to replay on; by default, all.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help=f"For each replayed query ({_REPLAY_SECONDS:g}).")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the SAT solvers and their abilities, check one, or rank them on dumped queries."""
    if folder is None and (names or timeout is not None or as_json):
        raise UsageError("--solver, --timeout and --json go with --replay DIR")
    if folder is not None and check is not None:
        raise UsageError("give --check or --replay, not both")
    if folder is not None:
        _replay(folder, names or solver_names(), _REPLAY_SECONDS if timeout is None else timeout, as_json)
    elif check is None:
        _list_solvers()
    else:
        _check(check, seed)


def _list_solvers() -> None:
    table = Table("solver", "incremental", "native XOR", "conflict budget", "", box=None, pad_edge=False)
    for name in solver_names():
        try:
            abilities = find_solver(name).abilities
        except UsageError as error:
            # One broken plug-in must not hide the rest.
            print(f"nporacle: {error}", file=sys.stderr)
            continue
        flags = (abilities.incremental, abilities.xor, abilities.conflict_budget)
        table.add_row(Text(name), *("yes" if flag else "no" for flag in flags), _NOTES.get(name, ""))
    Console().print(table)
    print("\n--solver also takes exec:COMMAND, ipasir:LIBRARY and module:Class.")


def _check(name: str, seed: int) -> None:
    failures = 0
    for result in check_solver(name, seed):
        failures += result.failure is not None
        print(
            f"ok      {result.name}" if result.failure is None else f"FAILED  {result.name}: {result.failure}",
            flush=True,
        )
    if failures:
        raise SolverError(f"solver {name!r} failed {failures} of the checks (seed {seed})")
    print(f"{name} passed every check (seed {seed})")


def _replay(folder: Path, names: list[str], timeout: float, as_json: bool) -> None:
    console = Console(stderr=True)
    # No refreshing thread, since the solvers are forked.
    with Progress(console=console, auto_refresh=False, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("replaying")
        result = replay(
            folder, names, timeout, lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
        )
    if as_json:
        print(json.dumps({"format": 1, "timeout": timeout, **vars(result), "scores": list(map(vars, result.scores))}))
    else:
        _show_ranking(result)
    for fault in result.faults[:_MOST_FAULTS]:
        print(fault, file=sys.stderr)
    if result.faults:
        sys.exit(f"nporacle: {len(result.faults):,} answers failed or disagreed")


def _show_ranking(result: Replay) -> None:
    table = Table("solver", box=None, pad_edge=False)
    for title in ("answered", "timeouts", "faults", "CPU s", "slowest", "PAR-2"):
        table.add_column(title, justify="right")
    for score in result.scores:
        seen = score.outcomes
        counts = seen["satisfiable"] + seen["unsatisfiable"], seen["timeout"], seen["failed"] + seen["disputed"]
        times = score.seconds, score.slowest, score.par2
        table.add_row(Text(score.solver), *(f"{count:,}" for count in counts), *(f"{time:.3f}" for time in times))
    Console().print(table)
    trivial = f", and {result.trivial:,} more that need no solver" if result.trivial else ""
    print(f"\n{result.queries:,} queries{trivial}" + "; no disagreement" * (not result.faults))
