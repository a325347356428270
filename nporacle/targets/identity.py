"""Digests that tell one target from another, so that a journal refuses the wrong one at once."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from nporacle.circuits import Circuit

__all__ = ["circuit_digest", "command_identity", "text_digest"]


def circuit_digest(circuit: Circuit) -> str:
    """Of its gates. Stored journals hold these digests, so their spelling must not change."""
    used = circuit.cone()
    gates = np.array([*used.kinds, *used.left, *used.right, *used.outputs], "<i8")
    return text_digest(f"{gates.shape} {gates.dtype} {hashlib.sha256(gates.tobytes()).hexdigest()}")


def command_identity(command: Sequence[str]) -> dict[str, str]:
    """The words, and the content of every file that they name. Arguments may be secret, so only digests are kept."""
    identity = {"command": text_digest(repr([repr(word) for word in (Path(command[0]).name, *command[1:])]))}
    files = {"executable": shutil.which(command[0]) or command[0]}
    for position, word in enumerate(command[1:], 1):
        files[f"file in argument {position}"] = word.partition("=")[2] if word.startswith("-") else word
    for part, name in files.items():
        with suppress(OSError):
            # An empty file is one that the program will write, not one that defines it.
            if Path(name).is_file() and Path(name).stat().st_size:
                with Path(name).open("rb") as file:
                    identity[part] = hashlib.file_digest(file, "sha256").hexdigest()
    return identity


def text_digest(text: str) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
