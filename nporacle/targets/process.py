"""A user's program as a child process that cannot outlive its run."""

import fcntl
import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from nporacle.errors import TargetError, UsageError
from nporacle.oracle.worker import describe_exit

__all__ = ["POLL_MILLISECONDS", "SEPARATORS", "Child", "check_answer_timeout", "split_command"]

POLL_MILLISECONDS = 50
SEPARATORS = b" \t\r,;|[]()"
"""What may stand between the bits of an answer."""

_GRACE_SECONDS = 0.5
_KEPT_BYTES = 400


def split_command(command: str | Sequence[str]) -> list[str]:
    try:
        words = shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
    except ValueError as error:
        raise UsageError(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise UsageError("the program's command is empty")
    return words


def check_answer_timeout(seconds: float) -> float:
    if not seconds > 0:
        raise UsageError(f"the answer timeout must be a positive number of seconds, not {seconds}")
    return seconds


class Child:
    """Runs in a process group of its own, so that whatever it starts can be ended with it."""

    def __init__(self, command: Sequence[str], stdin: int, stdout: int | None = None) -> None:
        """With no `stdout`, what the program prints there joins its diagnostics."""
        self.diagnostics, written = os.pipe()
        watched, self._lifeline = os.pipe()
        try:
            self._process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=written if stdout is None else stdout,
                stderr=written,
                # Some programs colour what they write to a terminal.
                env={**os.environ, "TERM": "dumb", "NO_COLOR": "1"},
                pass_fds=[watched],
                start_new_session=True,
            )
            # If we are killed outright, our end of this pipe closes, and the kernel signals the whole group.
            fcntl.fcntl(watched, fcntl.F_SETOWN, -self._process.pid)
            if hasattr(fcntl, "F_SETSIG"):
                fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
        except OSError as error:
            os.close(self.diagnostics)
            os.close(self._lifeline)
            hint = f"; a program in this directory is ./{command[0]}" if os.access(f"./{command[0]}", os.X_OK) else ""
            hint = hint if isinstance(error, FileNotFoundError) else ""
            raise TargetError(f"cannot run {command[0]!r}: {error.strerror}{hint}") from error
        finally:
            os.close(watched)
            os.close(written)
        os.set_blocking(self.diagnostics, False)
        self._last_words = b""

    def status(self, seconds: float = 0) -> int | None:
        """The exit status, if the program ends within this time."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def drain(self) -> bool:
        """Take some of what it has written to `diagnostics`, which would block it if full. False at their end."""
        try:
            text = os.read(self.diagnostics, 1 << 16)
        except BlockingIOError:
            return True
        self._last_words = (self._last_words + text)[-_KEPT_BYTES:]
        return bool(text)

    def last_words(self) -> str:
        """To end a message with."""
        self.drain()
        text = self._last_words.decode(errors="replace").strip()
        return f"; its last message was {text!r}" if text else ""

    def ending(self) -> str:
        """How it came to stop answering."""
        status = self.status(_GRACE_SECONDS)
        return "closed its output" if status is None else f"ended ({describe_exit(status)})"

    def stop(self, *, gently: bool) -> None:
        """`gently` gives it a moment to end by itself."""
        try:
            if gently:
                self.status(_GRACE_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            os.close(self._lifeline)
            os.close(self.diagnostics)
