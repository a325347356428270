"""The choices that a user can make about how files are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from nporacle.errors import UsageError, unknown_name

__all__ = ["Reading"]


@dataclass(frozen=True)
class Reading:
    """Each field is also a keyword of `read_circuit` and `load_circuit`. A format ignores those it has no use for."""

    dont_cares: str = "keep"
    """With "keep", a file that leaves values unspecified is a partial function. With "zero", it is read as ABC does."""
    mux: str | None = None
    """BENCH's `MUX(s, a, b)` is `a` when `s` is 1 for "abc", and when `s` is 0 for "locking". By default the order is
    "locking" where unknowns alone drive `s`, and "abc" elsewhere."""
    library: Sequence[str | PathLike[str]] | str | PathLike[str] | None = ()
    """Liberty or Verilog files that define a netlist's cells."""
    top: str | None = None
    """The module to read, of a file that has several."""

    def __post_init__(self) -> None:
        if self.dont_cares not in ("keep", "zero"):
            raise unknown_name("reading of don't cares", str(self.dont_cares), ("keep", "zero"))
        if self.mux not in (None, "abc", "locking"):
            raise unknown_name("order of a multiplexer's inputs", str(self.mux), ("abc", "locking"))
        if not isinstance(self.top, str | None):
            raise UsageError(f"`top` is the name of a module, not {self.top!r}")
        if not all(isinstance(path, str | PathLike) for path in self.libraries):
            raise UsageError(f"`library` is a file or a list of files, not {self.library!r}")
        object.__setattr__(self, "library", self.libraries)

    @property
    def libraries(self) -> tuple[str | PathLike[str], ...]:
        if isinstance(self.library, str) or not isinstance(self.library, Sequence | None):
            return (self.library,)
        return tuple(self.library or ())
