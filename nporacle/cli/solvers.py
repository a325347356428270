"""`nporacle solvers`."""

import sys
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nporacle.errors import SolverError, UsageError
from nporacle.oracle.conformance import check_solver
from nporacle.oracle.registry import DEFAULT_SOLVER, DEFAULT_XOR_SOLVER, find_solver, solver_names

_NOTES = {DEFAULT_SOLVER: "default", DEFAULT_XOR_SOLVER: "default for XOR"}


def solvers(
    check: Annotated[str | None, typer.Option(metavar="NAME", help="Run the conformance suite on a solver.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first seed of the suite's random call sequences.")] = 0,
) -> None:
    """List the SAT solvers and their abilities, or check one."""
    if check is None:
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
