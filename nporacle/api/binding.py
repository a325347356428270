"""Turning what the user named into a target, a choice of outputs and a sketch's concept class."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

from nporacle.circuits import Circuit
from nporacle.encodings.sketch import Sketch, unknown_inputs
from nporacle.errors import UsageError, unknown_name
from nporacle.formats import load_circuit
from nporacle.targets.black_box import MAX_INPUTS
from nporacle.targets.function import FunctionTarget
from nporacle.targets.target import CircuitTarget, Target

__all__ = ["TargetSpec", "bind_sketch", "make_target", "select_outputs"]

TargetSpec = str | PathLike[str] | Circuit | Target | Callable[[Any], Any]


def make_target(target: TargetSpec, inputs: int | Sequence[str] | None, vectorized: bool) -> Target:
    if isinstance(target, str | PathLike | Circuit | Target):
        if inputs is not None or vectorized:
            raise UsageError("`inputs` and `vectorized` describe a function; this target is not one")
        if isinstance(target, Target):
            return target
        return CircuitTarget(target if isinstance(target, Circuit) else load_circuit(target))
    if not callable(target):
        raise UsageError(f"a target is a file, a formula, a Circuit or a function, not {type(target).__name__}")
    if inputs is None or isinstance(inputs, str):
        raise UsageError("say how many inputs the function takes, or list their names, with `inputs=`")
    if not isinstance(inputs, Sequence) and not 0 <= inputs <= MAX_INPUTS:
        raise UsageError(f"the number of inputs must be from 0 to {MAX_INPUTS:,}")
    return FunctionTarget(target, inputs, vectorized)


def select_outputs(names: Sequence[str], wanted: Sequence[str] | None) -> tuple[int, ...]:
    """The positions of the outputs wanted, in the target's order."""
    chosen = set(names if wanted is None else [wanted] if isinstance(wanted, str) else wanted)
    for name in sorted(chosen - set(names)):
        raise unknown_name("output", name, names)
    if not chosen:
        raise UsageError("there is no output to learn")
    return tuple(position for position, name in enumerate(names) if name in chosen)


def bind_sketch(
    netlist: Circuit, globs: str | None, target: Target, wanted: Sequence[str] | None
) -> tuple[Sketch, list[str], list[str]]:
    """The sketch as a class over the target's inputs, and the input and output names of the result.

    Ports match by name. A target whose ports have no names of their own takes the sketch's, in order.
    """
    unknown = unknown_inputs(netlist, globs)
    known = [position for position in range(len(netlist.inputs)) if position not in unknown]
    if target.has_names:
        ports = _positions("input", target.input_names, {netlist.input_names[p]: p for p in known})
        if globs is not None and (stray := sorted(set(known) - set(ports))):
            raise UsageError(f"the sketch's input {netlist.input_names[stray[0]]!r} is no unknown and not the target's")
        asked = [target.output_names[position] for position in select_outputs(target.output_names, wanted)]
        outputs = _positions("output", asked, {name: p for p, name in enumerate(netlist.output_names)})
        return Sketch(netlist.cone(outputs), ports), target.input_names, target.output_names
    if len(known) != len(target.input_names):
        raise UsageError(
            f"the target takes {len(target.input_names)} inputs, but the sketch has {len(known)} that are not "
            "unknowns; name the unknowns with --unknowns"
        )
    if len(netlist.outputs) != len(target.output_names):
        raise UsageError(f"the target gives {len(target.output_names)} outputs, but the sketch {len(netlist.outputs)}")
    sketch = Sketch(netlist.cone(select_outputs(netlist.output_names, wanted)), known)
    return sketch, [netlist.input_names[position] for position in known], netlist.output_names


def _positions(kind: str, names: Sequence[str], in_sketch: dict[str, int]) -> list[int]:
    for name in names:
        if name not in in_sketch:
            raise UsageError(f"the target's {kind} {name!r} is not among the sketch's {kind}s")
    return [in_sketch[name] for name in names]
