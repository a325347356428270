"""Writing files so that a crash never leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from nporacle.errors import InputError

__all__ = ["check_writable", "replacing", "write_atomically"]


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a path that `write_atomically` could not write."""
    if path.is_dir():
        raise InputError(path, "is a directory")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(path, f"the directory {path.parent} does not exist")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(path, "no permission to write")


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file at `path`, or the one it links to, with `content` in one step."""
    with replacing(path, "b") as file:
        file.write(content)


@contextmanager
def replacing(path: Path, mode: Literal["b", "t"], **options: Any) -> Iterator[IO[Any]]:
    """A draft that takes the place of `path` once the block ends well. `options` are those of `open`."""
    destination = path.resolve()
    draft = destination.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open(f"x{mode}", **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    except OSError as error:
        raise InputError(path, f"cannot write: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
