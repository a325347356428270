"""The journal on disk. docs/black-boxes.md gives the format."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from pydantic import PositiveInt, TypeAdapter, ValidationError

from nporacle.circuits import Bits
from nporacle.errors import InputError
from nporacle.runtime.files import write_atomically

__all__ = ["Header", "JournalFile"]

JOURNAL_FORMAT = 1
_MAGIC = b"nporacle journal "
_FIRST_LINE = _MAGIC + b"%d\n" % JOURNAL_FORMAT
_BYTES_PER_READ = 1 << 22
_SYNC_SECONDS = 1.0
# More damage than this at the end is not the mark of a cut-off write, and may hide good answers.
_TORN_BYTES = 4096


@dataclass(frozen=True)
class Header:
    """The numbers of ports, and a digest for each part of the identity of the target."""

    inputs: int
    outputs: PositiveInt
    target: dict[str, str]


class JournalFile:
    """Locked while open. Nothing is written to it until all that it holds has been read and understood."""

    def __init__(self, path: Path) -> None:
        self._path, self._synced = path, time.monotonic()
        self._inherited: tuple[int, bytes] | None = None  # where its sound records ended, and what followed them
        self._is_torn = False
        self._open()

    def _open(self) -> None:
        path = self._path
        if path.exists() and not path.is_file():
            raise InputError(path, "a journal must be a regular file")
        with self._reporting("open"):
            self._file = path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            self._file.close()
            is_held = isinstance(error, BlockingIOError)
            cause = "another run is using this journal" if is_held else f"cannot lock: {error.strerror}"
            raise InputError(path, cause) from None

    def read_header(self) -> Header | None:
        """None if the journal is new, or was cut off before its first answer."""
        self._file.seek(0)
        first = self._file.readline(len(_FIRST_LINE) + 8)
        if not _FIRST_LINE.startswith(first):
            version = first.removeprefix(_MAGIC).strip()
            if first.startswith(_MAGIC) and version.isdigit() and int(version) > JOURNAL_FORMAT:
                raise InputError(self._path, f"this journal has format {int(version)}, which needs a newer nporacle", 1)
            raise InputError(self._path, "this file is not a journal, and was left as it is", 1)
        second = self._file.readline()
        if not second.endswith(b"\n"):
            return None
        try:
            return TypeAdapter(Header).validate_json(second)
        except ValidationError:
            raise InputError(self._path, "the journal's header is damaged", 2) from None

    def read_rows(self, header: Header) -> Iterator[tuple[Bits, Bits]]:
        """The answers after the header. A torn end is left out."""
        key = (header.inputs + 7) // 8
        width = key + (header.outputs + 7) // 8
        size, end, count = width + 2, self._file.tell(), 0
        while len(block := self._file.read(size * (_BYTES_PER_READ // size + 1))) >= size:
            records = np.frombuffer(block, np.uint8, len(block) // size * size).reshape(-1, size)
            is_sound = (_checksums(records[:, :width]) == records[:, width:]).all(axis=1)
            sound = len(records) if is_sound.all() else int(is_sound.argmin())
            bits = np.unpackbits(records[:sound, :width], axis=1).view(np.bool_)
            yield bits[:, : header.inputs], bits[:, 8 * key : 8 * key + header.outputs]
            end, count = end + sound * size, count + sound
            if sound < len(records):
                # A power cut can leave any number of zeros.
                rest = (block[sound * size :] + self._file.read()).rstrip(b"\0")
                if is_sound[sound:].any() or len(rest) > size + _TORN_BYTES:
                    cause = f"answer {count + 1:,} is damaged; cut the file to {end} bytes to keep those before it"
                    raise InputError(self._path, cause)
        self._file.seek(end)
        self._inherited, self._is_torn = (end, self._file.read()), True

    def restore(self) -> None:
        """Undo what this run has added."""
        if self._inherited is not None and not self._is_torn:
            with self._reporting("write"):
                self._file.truncate(self._inherited[0])
            self._write(self._inherited[1])

    def replace_header(self, header: Header) -> None:
        """Keep the answers under another header. Call it before `read_rows`."""
        self.read_header()
        write_atomically(self._path, _spelt(header) + self._file.read())
        with self._file:
            self._open()

    def begin(self, header: Header) -> None:
        with self._reporting("write"):
            self._file.truncate(0)
        self._write(_spelt(header))

    def append(self, points: Bits, answers: Bits) -> None:
        if self._inherited is not None and self._is_torn:
            with self._reporting("write"):
                self._file.truncate(self._inherited[0])
            self._is_torn = False
        rows = np.hstack([np.packbits(points, axis=1), np.packbits(answers, axis=1)])
        self._write(np.concatenate([rows, _checksums(rows)], axis=1).tobytes())

    def close(self) -> None:
        with self._reporting("write"), self._file:
            os.fsync(self._file)
            # A forked solver shares the lock, so closing alone might not release it.
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def _write(self, content: bytes) -> None:
        with self._reporting("write"):
            while content:
                content = content[os.write(self._file.fileno(), content) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file)
                self._synced = time.monotonic()

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(self._path, f"cannot {action} the journal: {error.strerror}") from error


def _spelt(header: Header) -> bytes:
    return _FIRST_LINE + json.dumps(asdict(header)).encode() + b"\n"


def _checksums(rows: np.ndarray) -> np.ndarray:
    """Odd weights show any change to one byte, and the constant shows a record of zeros."""
    weights = (np.arange(1, 2 * rows.shape[1], 2) * 40503).astype(np.uint16)
    return (rows @ weights + np.uint16(1)).astype("<u2").view(np.uint8).reshape(-1, 2)
