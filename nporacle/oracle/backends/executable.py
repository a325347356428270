"""Any program that reads DIMACS and answers as the SAT competitions require, or as MiniSat does."""

import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from nporacle.errors import SolverError, UsageError
from nporacle.oracle.answers import Verdict
from nporacle.oracle.interface import Backend
from nporacle.oracle.worker import describe_exit

__all__ = ["Executable", "parse_command"]

_INPUT, _OUTPUT = "{input}", "{output}"
_STATUS = re.compile(r"^(?:s +)?(SAT|UNSAT)(?:ISFIABLE)?\s*$", re.MULTILINE)
_VALUES = re.compile(r"^v\b(.*)$", re.MULTILINE)
_EXIT_STATUSES = {"SAT": (0, 10), "UNSAT": (0, 20)}


def parse_command(command: str) -> list[str]:
    """The words of a command, with the program found and the place of the formula's path marked."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot read the solver command {command!r}: {error}") from error
    if not words:
        raise UsageError("exec: needs a command, as in 'exec:cadical -q'")
    program = shutil.which(Path(words[0]).expanduser() if words[0].startswith("~/") else words[0])
    if program is None:
        raise UsageError(f"the solver program {words[0]!r} was not found, or is not executable")
    if _INPUT not in command:
        words.append(_INPUT)
        # MiniSat prints no model, and writes one only if it is given a second path.
        if Path(program).name.startswith("minisat") and _OUTPUT not in command:
            words.append(_OUTPUT)
    return [str(Path(program).absolute()), *words[1:]]


class Executable(Backend):
    """Runs in a worker. Its files have no names, so nothing is left behind however the run ends."""

    def __init__(self, name: str, words: list[str]) -> None:
        self._name = name
        self._words = words
        self._lines: list[str] = []
        self._variables = 0
        # When the worker is stopped, `subprocess.run` then kills and collects the program.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    def add_clause(self, literals: list[int]) -> None:
        self._variables = max(self._variables, *map(abs, literals))
        self._lines.append(f"{' '.join(map(str, literals))} 0\n")

    def solve(self, assumptions: list[int], conflicts: int | None) -> list[int] | Verdict:
        with tempfile.TemporaryFile("w+") as formula, tempfile.TemporaryFile("w+", errors="replace") as result:
            formula.write(f"p cnf {self._variables} {len(self._lines)}\n")
            formula.writelines(self._lines)
            formula.seek(0)
            result_path = f"/dev/fd/{result.fileno()}"
            command = [word.replace(_INPUT, "/dev/stdin").replace(_OUTPUT, result_path) for word in self._words]
            run = subprocess.run(
                command, stdin=formula, capture_output=True, errors="replace", pass_fds=[result.fileno()], check=False
            )
            result.seek(0)
            return self._parse(result.read() or run.stdout, run)

    def _parse(self, text: str, run: subprocess.CompletedProcess[str]) -> list[int] | Verdict:
        statuses = set(_STATUS.findall(text))
        if run.returncode not in (0, 10, 20):
            raise self._fault(f"crashed ({describe_exit(run.returncode)})", run.stderr or text)
        if len(statuses) != 1:
            raise self._fault("did not print one of 's SATISFIABLE' and 's UNSATISFIABLE'", text or run.stderr)
        status = statuses.pop()
        if run.returncode not in _EXIT_STATUSES[status]:
            raise self._fault(f"printed {status} but ended with exit status {run.returncode}")
        if status == "UNSAT":
            return Verdict.UNSATISFIABLE
        words = " ".join(_VALUES.findall(text)).split() or (text.split()[1:] if text.startswith("SAT\n") else [])
        if not words:
            raise self._fault(f"printed no model; if it writes one to a file, put {_INPUT} {_OUTPUT} in its command")
        try:
            return [int(word) for word in words]
        except ValueError:
            raise self._fault("printed a model that is not a list of literals", " ".join(words)) from None

    def _fault(self, what: str, output: str = "") -> SolverError:
        quoted = "".join(f"; it said {line[:200]!r}" for line in output.strip().splitlines()[-1:])
        return SolverError(f"solver {self._name!r} {what}{quoted}")
