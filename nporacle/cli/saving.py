"""Where `nporacle learn` writes. A partial result never replaces a whole one."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from nporacle.api.result import Result
from nporacle.errors import InputError, UsageError

__all__ = ["Destination"]

_MARK = "nporacle: PARTIAL RESULT"


class Destination:
    """One file that the user named. `write` takes a result, a path and a comment, and returns the path written."""

    def __init__(
        self, path: Path, write: Callable[[Result, Path, str], Path], inputs: Sequence[str | Path | None]
    ) -> None:
        self._path, self._write = path, write
        self._inputs = {os.path.realpath(name) for name in inputs if name is not None}
        if os.path.realpath(path) in self._inputs:
            raise UsageError(f"{path} is an input of this run; write the result elsewhere")
        self._saved: Path | None = None

    def checkpoint(self, result: Result) -> None:
        """Save the outputs so far beside the path. A failure here must not end the run."""
        with suppress(InputError):
            self._put(result, self._beside())

    def finish(self, result: Result) -> None:
        """Write the run's last result, and say where."""
        if not result.circuit.outputs:
            return self._drop_checkpoint(None)
        path = self._path if result.learned or not os.path.lexists(self._path) else self._beside()
        written = self._put(result, path)
        if result.learned:
            with suppress(OSError):
                self._beside().unlink()
        part = "" if result.learned else f" ({_extent(result)})"
        reason = "" if written == path else f", since {path.suffix} cannot hold this circuit"
        with suppress(OSError):  # the terminal may have hung up
            print(f"wrote {written}{part}{reason}", file=sys.stderr)

    def _put(self, result: Result, path: Path) -> Path:
        comment = "" if result.learned else f"{_MARK} ({_extent(result)})."
        if result.is_partial:
            comment += " It answers for the target's care set only."
        written = self._write(result, path, comment.strip())
        self._drop_checkpoint(written)
        return written

    def _drop_checkpoint(self, newer: Path | None) -> None:
        if self._saved is not None and self._saved != newer:
            with suppress(OSError):
                self._saved.unlink()
        self._saved = newer

    def _beside(self) -> Path:
        """NAME.partial.EXT, unless that is somebody else's file."""
        suffixes = (f".partial{f'-{number}' * (number > 1)}{self._path.suffix}" for number in count(1))
        return next(path for path in map(self._path.with_suffix, suffixes) if self._is_ours(path))

    def _is_ours(self, path: Path) -> bool:
        with suppress(OSError):
            return os.path.realpath(path) not in self._inputs and _MARK.encode() in path.read_bytes()
        return not os.path.lexists(path)


def _extent(result: Result) -> str:
    finished = sum(output.status not in ("budget", "no-concept") for output in result.outputs)
    untested = len(result.circuit.outputs) - finished
    extent = f"{len(result.circuit.outputs)} of {len(result.outputs)} outputs"
    return f"{extent}, {untested} not fully tested" if untested else extent
