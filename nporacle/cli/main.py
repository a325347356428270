"""The `nporacle` command."""

import gc
import sys
from importlib import import_module

import typer

from nporacle.errors import NporacleError
from nporacle.ledger import BudgetSpent

# Each is a function of that name in the module of that name.
COMMANDS = ("learn", "check", "dualize", "sample", "count", "spectrum", "solvers", "bench", "report")
_ALLOCATIONS_PER_COLLECTION = 200_000


def main() -> None:
    # Importing and compiling make many long-lived objects, which the default setting scans again and again.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    app = typer.Typer(
        help="Learn a hidden Boolean function exactly, with a SAT solver as the NP oracle.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    # Without a callback, Typer would turn a lone command into the program itself.
    app.callback()(lambda: None)
    # Importing only the command asked for keeps start-up short.
    for name in [name for name in COMMANDS if [name] == sys.argv[1:2]] or COMMANDS:
        app.command(name)(getattr(import_module(f"nporacle.cli.{name}"), name))
    try:
        app(prog_name="nporacle")
    except NporacleError as error:
        print(f"nporacle: {error}", file=sys.stderr)
        sys.exit(2)
    except BudgetSpent as reason:
        sys.exit(f"nporacle: {reason}")
    finally:
        gc.freeze()  # spares the exit its last scan
