"""The one loader of interchangeable parts: built-in ones, and users' own."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.metadata import entry_points
from inspect import isabstract
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from nporacle.errors import UsageError, unknown_name

__all__ = ["Parts", "part_name"]


@dataclass(frozen=True)
class Parts:
    """The parts of one kind. Each is given as an object, as `module:Name`, or by a built-in or registered name."""

    kind: str
    group: str
    """Installed packages register names under the entry point `nporacle.GROUP`."""
    base: type
    built_in: Mapping[str, Any]
    """A `module:Name` here is imported only when it is asked for."""
    are_classes: bool = False
    """Whether a part is a subclass of `base`, or an instance. For an instance, a class is called with no arguments."""

    def names(self) -> list[str]:
        """The built-in names, and then those that installed packages register."""
        return list(dict.fromkeys([*self.built_in, *sorted(entry_points(group=f"nporacle.{self.group}").names)]))

    def find(self, spec: object) -> Any:
        """Raises `UsageError` if there is no such part, or it cannot be loaded."""
        part, name = spec, part_name(spec)
        if isinstance(spec, str) and spec in self.built_in:
            part = self.built_in[spec]
            part = resolve_name(part) if isinstance(part, str) else part
        elif isinstance(spec, str):
            part = self._import(spec)
        is_subclass = isinstance(part, type) and issubclass(part, self.base)
        if is_subclass and isabstract(part):
            raise UsageError(f"{self.kind} {name!r} does not define {' or '.join(sorted(part.__abstractmethods__))}")  # type: ignore[attr-defined]
        if is_subclass and not self.are_classes:
            with suppress(TypeError):
                part = part()  # type: ignore[operator]
        if not (is_subclass if self.are_classes else isinstance(part, self.base)):
            wanted = "a subclass" if self.are_classes else "an instance"
            raise UsageError(f"{self.kind} {name!r} is not {wanted} of nporacle's {self.base.__name__}")
        return part

    def _import(self, spec: str) -> Any:
        paths = (
            [spec]
            if ":" in spec
            else [entry.value for entry in entry_points(group=f"nporacle.{self.group}", name=spec)]
        )
        if not paths:
            raise unknown_name(self.kind, spec, self.names())
        # An installed command, unlike `python -m`, does not search the current directory by itself.
        sys.path.insert(0, here := str(Path.cwd()))
        try:
            invalidate_caches()
            return resolve_name(paths[0])
        except (Exception, SystemExit) as error:
            raise UsageError(f"cannot load {self.kind} {spec!r}: {type(error).__name__}: {error}") from error
        finally:
            sys.path.remove(here)


def part_name(spec: Any) -> str:
    """What messages and records call a part."""
    return (
        spec if isinstance(spec, str) else getattr(spec, "name", "") or getattr(spec, "__name__", type(spec).__name__)
    )
