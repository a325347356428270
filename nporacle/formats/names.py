"""Port names: defaults for files that give none, and stand-ins for those a format cannot hold."""

import json
import re
from collections.abc import Iterable

from nporacle.circuits import Circuit

__all__ = ["Namespace", "Spelling", "natural_order", "numbered", "original_names", "plain", "stand_in_note"]

_NOTE = re.compile(
    r'^(?:#|//) nporacle: (input|output) (\w+) stands for ("(?:[ !#-\[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")$', re.M
)


def numbered(prefix: str, count: int) -> list[str]:
    """Names padded to one width, as ABC gives them, so that its `cec` can match ports by name."""
    width = len(str(count - 1))
    return [f"{prefix}{index:0{width}}" for index in range(count)]


def natural_order(name: str) -> str:
    """A key that sorts `x2` before `x10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def plain(name: str) -> str:
    """The nearest name made of ASCII letters, digits and underscores."""
    letters = re.sub(r"\W", "_", name, flags=re.ASCII)
    return letters if re.match(r"\D", letters) else f"_{letters}"


class Namespace:
    """Hands out names that differ from each other and from those already taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            name = f"{wanted}_{self._uses[wanted]}"
            self._uses[wanted] += 1
        self._uses[name] = 1
        return name


class Spelling:
    """What a circuit's ports and gates are called in a file.

    A port keeps its name if that matches `legal` and no earlier port has it. Otherwise it gets a stand-in, and a line
    in `notes`, which the writer puts in a comment for `original_names`. With `feedthrough`, an output that is an
    input may share that input's name. No latch or other output may start with one of `keywords`.
    """

    def __init__(self, circuit: Circuit, legal: str, feedthrough: bool = True, keywords: tuple[str, ...] = ()) -> None:
        is_legal = re.compile(legal).fullmatch
        namespace = Namespace(circuit.input_names + circuit.output_names)
        used: set[str] = set()
        states = {latch.state for latch in circuit.interface.latches}
        self.notes: list[str] = []

        def spell(kind: str, name: str) -> str:
            like_keyword = (kind == "output" or name in states) and name.startswith(keywords)
            if name not in used and is_legal(name) and not like_keyword:
                used.add(name)
                return name
            stand_in = namespace.fresh("_" * like_keyword + plain(name))
            self.notes.append(stand_in_note(kind, stand_in, name))
            return stand_in

        self.inputs = [spell("input", name) for name in circuit.input_names]
        shareable = dict(zip(self.inputs, circuit.inputs, strict=True)) if feedthrough else {}
        self.outputs = [
            name if shareable.pop(name, None) == signal else spell("output", name)
            for name, signal in zip(circuit.output_names, circuit.outputs, strict=True)
        ]
        self.fresh = namespace.fresh


def stand_in_note(direction: str, stand_in: str, name: str) -> str:
    """The text of a comment from which `original_names` restores a port's name."""
    return f"nporacle: {direction} {stand_in} stands for {json.dumps(name)}"


def original_names(text: str) -> dict[tuple[str, str], str]:
    """By direction and stand-in, the names that the comments in `text` list."""
    return {(kind, stand_in): json.loads(name) for kind, stand_in, name in _NOTE.findall(text)}
