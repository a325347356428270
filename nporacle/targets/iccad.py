"""A black box that speaks the file protocol of the ICCAD 2019 logic regression contest."""

import select
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nporacle.circuits import Bits, bit_string
from nporacle.errors import InputError, TargetError
from nporacle.formats.source import MAX_PORTS, decode, parse_count, quote, read_text
from nporacle.runtime.arguments import checked
from nporacle.targets.black_box import BlackBox
from nporacle.targets.identity import command_identity
from nporacle.targets.process import POLL_MILLISECONDS, SEPARATORS, BoxProcess, check_answer_timeout, split_command

__all__ = ["IccadTarget", "read_io_info"]


def read_io_info(path: Path) -> tuple[list[str], list[str]]:
    """The names of the inputs and of the outputs."""
    words = [(word, number) for number, line in enumerate(read_text(path).split("\n"), 1) for word in line.split()]
    if len(words) < 2:
        raise InputError(path, "expected the numbers of inputs and outputs, then their names", 1)
    inputs, outputs = (
        parse_count(word, what, MAX_PORTS, path, line)
        for (word, line), what in zip(words, ("inputs", "outputs"), strict=False)
    )
    names = [word for word, _ in words[2:]]
    if not inputs or not outputs:
        raise InputError(path, "a black box needs at least one input and one output", words[0][1])
    if len(names) != inputs + outputs:
        raise InputError(path, f"expected {inputs} + {outputs} names between spaces, not {len(names)}", words[-1][1])
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise InputError(path, f"two ports are called {quote(name)}", dict(words)[name])
    return names[:inputs], names[inputs:]


class IccadTarget(BlackBox):
    """Runs `COMMAND in_pat.txt io_rel.txt` once a batch. It may leave its file unchanged for `answer_timeout` s."""

    @checked
    def __init__(
        self, command: str | Sequence[str], io_info: str | PathLike[str], answer_timeout: float = 60.0
    ) -> None:
        super().__init__(*read_io_info(Path(io_info)))
        self._command, self._patience = split_command(command), check_answer_timeout(answer_timeout)

    def identity(self) -> dict[str, str]:
        return command_identity(self._command)

    def stream(self, points: Bits) -> Iterator[Bits]:
        relation = _Relation(self.input_names, self.output_names, points)
        with TemporaryDirectory(prefix="nporacle-") as folder:
            patterns, answers = Path(folder, "in_pat.txt"), Path(folder, "io_rel.txt")
            patterns.write_bytes(_patterns(self.input_names, points))
            child = BoxProcess([*self._command, str(patterns), str(answers)], subprocess.DEVNULL)
            try:
                yield from self._follow(child, answers, relation)
            finally:
                child.close(gently=False)

    def _follow(self, child: BoxProcess, path: Path, relation: "_Relation") -> Iterator[Bits]:
        """Read the answers as they are written, so that those before a crash are kept."""
        offset, since, status = 0, time.monotonic(), None
        poller = select.poll()
        poller.register(child.diagnostics, select.POLLIN)
        while status is None:
            self._ledger.check_deadline()
            is_silent = bool(poller.poll(POLL_MILLISECONDS)) and not child.drain()
            status = child.wait(POLL_MILLISECONDS / 1000 if is_silent else 0)
            text = b""
            with suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(offset)
                text = file.read()
            whole = text if status == 0 else text[: text.rfind(b"\n") + 1]
            if whole.strip():
                offset, since = offset + len(whole), time.monotonic()
                yield from relation.read(whole)
            if status is None and time.monotonic() - since > self._patience:
                cause = "did not end" if relation.is_complete else "gave no answer"
                raise relation.fault(f"{cause} in {self._patience:g} s (see --answer-timeout){child.last_words()}")
        if status or not relation.is_complete:
            missing = "" if relation.is_complete else " without writing the answer to the file in its last argument"
            raise relation.fault(f"{child.ending()}{missing}{child.last_words()}")


def _patterns(names: Sequence[str], points: Bits) -> bytes:
    rows = np.full((len(points), 2 * len(names)), ord(" "), np.uint8)
    rows[:, ::2], rows[:, -1] = points + np.uint8(ord("0")), ord("\n")
    return f"{len(names)} {len(points)}\n{' '.join(names)}\n".encode() + rows.tobytes()


class _Relation:
    """Checks `io_rel.txt` against the patterns asked, line by line."""

    def __init__(self, inputs: Sequence[str], outputs: Sequence[str], points: Bits) -> None:
        self._header = [[str(len(inputs)), str(len(outputs)), str(len(points))], [*inputs, *outputs]]
        self._points, self._done = points, 0
        self._asked = (points + np.uint8(ord("0"))).tobytes()
        self._inputs, self._outputs = len(inputs), len(outputs)

    @property
    def is_complete(self) -> bool:
        return self._done == len(self._points)

    def fault(self, cause: str) -> TargetError:
        if self.is_complete:
            return TargetError(f"the program, after its last pattern, {cause}")
        query = f"pattern {self._done + 1:,} of {len(self._points):,}, input {bit_string(self._points[self._done])}"
        return TargetError(f"the program, on {query}, {cause}")

    def read(self, text: bytes) -> Iterator[Bits]:
        """The answers in these whole lines, up to the first fault."""
        answers, cause = [], None
        for line in filter(bytes.strip, text.splitlines()):
            if self._header:
                if decode(line).split() != (expected := self._header.pop(0)):
                    raise self.fault(f"wrote the header {quote(decode(line))}, not {quote(' '.join(expected))}")
            elif cause := self._flaw(bits := line.translate(None, SEPARATORS)):
                cause = f"wrote {quote(decode(line))}, {cause}"
                break
            else:
                answers.append(bits[self._inputs :])
                self._done += 1
        if answers:
            yield np.frombuffer(b"".join(answers), np.uint8).reshape(-1, self._outputs) == ord("1")
        if cause:
            raise self.fault(cause)

    def _flaw(self, bits: bytes) -> str | None:
        if self.is_complete:
            return "one row too many"
        if bits.strip(b"01"):
            return "which is not a row of 0s and 1s"
        if len(bits) != self._inputs + self._outputs:
            return f"which has {len(bits)} bits, not {self._inputs} + {self._outputs}"
        if not self._asked.startswith(bits[: self._inputs], self._done * self._inputs):
            return "which is the row of another input"
        return None
