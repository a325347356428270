"""Digests that tell one target from another, so that a journal is never replayed for the wrong one."""

import hashlib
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
_DEPTH = 5
_SCALARS = (int, float, complex, str, bytes, bytearray, range, Path, np.generic, type(None))


def circuit_digest(circuit: Circuit) -> str:
    used = circuit.cone()
    return _digest(np.array([*used.kinds, *used.left, *used.right, *used.outputs], "<i8"))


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
    yield name, _digest(value, depth)
    for member, content in _members(value).items() if depth else ():
        yield from _parts(f"{name}.{member}", content, depth - 1)


def _members(value: Any) -> dict[str, Any]:
    if isinstance(value, FunctionType):
        members = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):
                members[name] = cell.cell_contents
        defaults = {f"default {position}": default for position, default in enumerate(value.__defaults__ or ())}
        return members | defaults | (value.__kwdefaults__ or {})
    if isinstance(value, MethodType):
        return {"method": value.__func__, "self": value.__self__}
    if isinstance(value, partial):
        return {"func": value.func, "args": value.args, **value.keywords}
    if isinstance(value, ModuleType | type | Circuit | Path):
        return {}
    if hasattr(value, "__wrapped__"):
        return {"wrapped": value.__wrapped__}
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return {**getattr(value, "__dict__", {}), **slots, **({"call": type(value).__call__} if callable(value) else {})}


def _names(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for constant in inner for name in _names(constant))]


def _digest(value: Any, depth: int = _DEPTH) -> str:
    """Of the value itself, or a container's items; not of an object's members."""
    if isinstance(value, FunctionType):
        value = value.__code__
    if isinstance(value, CodeType):
        text = repr([value.co_code, value.co_names, [_digest(constant) for constant in value.co_consts]])
    elif isinstance(value, Circuit):
        text = circuit_digest(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        text = f"{value.shape} {value.dtype} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, dict | list | tuple | set | frozenset):
        items = [_item(item, depth) for item in (value.items() if isinstance(value, dict) else value)]
        text = repr(items if isinstance(value, list | tuple) else sorted(items))
    elif isinstance(value, _SCALARS):
        text = _item(value, depth)
    else:
        text = str(getattr(value, "__name__", type(value).__name__))
    return hashlib.sha256(text.encode()).hexdigest()


def _item(value: Any, depth: int) -> str:
    if isinstance(value, _SCALARS):
        # A truth table may be one integer, too long for decimal.
        return hex(value) if isinstance(value, int) else repr(value)
    return repr(sorted(_parts("", value, depth - 1))) if depth else ""
