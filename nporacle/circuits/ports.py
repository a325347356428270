"""Lining up the ports of two circuits by name."""

from collections import Counter

from nporacle.circuits.circuit import Circuit
from nporacle.errors import UsageError

__all__ = ["match_inputs", "match_outputs"]


def match_inputs(a: Circuit, b: Circuit, extend: tuple[bool, bool] = (False, False)) -> tuple[Circuit, Circuit]:
    """Copies with the same inputs in the same order: that of `a`, unless only `a` may be extended.

    `extend` says, for each circuit, whether it may lack inputs that the other has.
    """
    first, second = _keys(a.input_names), _keys(b.input_names)
    _require_all("input", first, second, extend)
    union = list(dict.fromkeys(second + first if extend == (True, False) else first + second))

    def arranged(circuit: Circuit, keys: list[tuple[str, int]]) -> Circuit:
        copy = Circuit([name for name, _ in union], circuit.name)
        inputs = dict(zip(union, copy.inputs, strict=True))
        signals = copy.include(circuit, [inputs[key] for key in keys])
        for signal, name in zip(signals, circuit.output_names, strict=True):
            copy.add_output(signal, name)
        return copy

    return arranged(a, first), arranged(b, second)


def match_outputs(a: Circuit, b: Circuit) -> Circuit:
    """A copy of `b` with its outputs in the order of `a`'s."""
    first, second = _keys(a.output_names), _keys(b.output_names)
    _require_all("output", first, second, (False, False))
    positions = {key: position for position, key in enumerate(second)}
    return b.cone(positions[key] for key in first)


def _keys(names: list[str]) -> list[tuple[str, int]]:
    """Ports that share a name are told apart by their order."""
    seen: Counter[str] = Counter()
    keys = []
    for name in names:
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def _require_all(
    kind: str, first: list[tuple[str, int]], second: list[tuple[str, int]], may_lack: tuple[bool, bool]
) -> None:
    problems = []
    for side, own, other, excused in (("first", first, second, may_lack[1]), ("second", second, first, may_lack[0])):
        present = set(other)
        extra = [repr(key[0]) for key in own if key not in present]
        if extra and not excused:
            more = f" and {len(extra) - 3} more" * (len(extra) > 3)
            problems.append(f"only the {side} circuit has {', '.join(extra[:3])}{more}")
    if problems:
        raise UsageError(f"the {kind} names differ: {'; '.join(problems)}")
