"""Digests that tell one target from another, so that a journal is never replayed for the wrong one."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from nporacle.circuits import Circuit

__all__ = ["circuit_digest", "command_identity", "function_identity"]

# How far the functions and objects that a function uses are followed.
_DEPTH = 4


def circuit_digest(circuit: Circuit) -> str:
    used = circuit.cone()
    return _digest([used.kinds, used.left, used.right, used.outputs])


def command_identity(command: Sequence[str]) -> dict[str, str]:
    """The words, and the content of every file that they name. Arguments may be secret, so only digests are kept."""
    identity = {"command": _digest([Path(command[0]).name, *command[1:]])}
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


def function_identity(function: Callable[..., Any]) -> dict[str, str]:
    """Its code, and the plain data and other functions that it refers to."""
    return dict(_parts("function", function, _DEPTH))


def _parts(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    try:
        digest, members = _digest(value), {}
    except (TypeError, ValueError):
        own = value.__code__ if isinstance(value, FunctionType) else getattr(value, "__name__", type(value).__name__)
        digest, members = _digest(own), _members(value) if depth else {}
    yield name, digest
    for member, content in members.items():
        yield from _parts(f"{name}.{member}", content, depth - 1)


def _members(value: Any) -> dict[str, Any]:
    if isinstance(value, FunctionType):
        members = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):
                members[name] = cell.cell_contents
        return members | dict(enumerate(value.__defaults__ or ())) | (value.__kwdefaults__ or {})  # type: ignore[operator]
    if isinstance(value, MethodType):
        return {"method": value.__func__, "self": value.__self__}
    if isinstance(value, partial):
        return {"func": value.func, "args": value.args, **value.keywords}
    if hasattr(value, "__wrapped__"):
        return {"wrapped": value.__wrapped__}
    if isinstance(value, ModuleType | type):
        return {}
    return {**getattr(value, "__dict__", {}), **({"call": type(value).__call__} if callable(value) else {})}


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _digest(value: Any) -> str:
    """Raises TypeError or ValueError for what is not plain data."""
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, Circuit):
        return circuit_digest(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(map(_digest, value))
    if isinstance(value, bytes | bytearray | complex | range | Path) or value is ...:
        return repr(value)
    raise TypeError(f"{type(value).__name__} is not plain data")
