"""Putting a circuit's latches back when it is written, and refusing those that a format cannot hold."""

from typing import NamedTuple

from nporacle.circuits import Circuit
from nporacle.circuits.interface import Control, Latch
from nporacle.formats.source import quote

__all__ = ["Layout", "PlacedLatch", "lay_out", "why_not_held"]


class PlacedLatch(NamedTuple):
    """A latch, and where its two ports are."""

    latch: Latch
    state: int
    """A position among the circuit's inputs."""
    next_state: int
    """A position among its outputs."""


class Layout(NamedTuple):
    """The positions of the inputs and outputs that stay ports once the latches are back."""

    inputs: list[int]
    outputs: list[int]
    latches: list[PlacedLatch]
    sources: dict[Control, int]
    """The position of each clock, reset and set that is an input or an output."""


def lay_out(circuit: Circuit) -> Layout:
    """If a port that some latch needs is gone, all the latches stay cut."""
    # A latch's ports come after the declared ones, so of two with one name it has the last.
    positions = {
        "input": {name: position for position, name in enumerate(circuit.input_names)},
        "output": {name: position for position, name in enumerate(circuit.output_names)},
    }
    latches = circuit.interface.latches
    controls = [control for latch in latches for control in latch.controls if control.source != "outside"]
    try:
        placed = [PlacedLatch(it, positions["input"][it.state], positions["output"][it.next_state]) for it in latches]
        sources = {control: positions[control.source][control.name] for control in controls}
    except KeyError:
        placed, sources = [], {}
    states = {latch.state for latch in placed}
    inner = {latch.next_state for latch in placed} | {at for it, at in sources.items() if it.source == "output"}
    inputs = [position for position in range(len(circuit.inputs)) if position not in states]
    return Layout(inputs, [at for at in range(len(circuit.outputs)) if at not in inner], placed, sources)


def why_not_held(circuit: Circuit, suffix: str) -> str | None:
    """What the format lacks for these latches. BENCH and AIGER have one clock, with no name, on its rising edge."""
    if suffix not in (".bench", ".blif", ".aag", ".aig") or not circuit.interface.latches:
        return None
    latches = [placed.latch for placed in lay_out(circuit).latches]
    for latch in latches:
        if latch.reset or latch.set:
            kind = "reset" if latch.reset else "set"
            return f"{suffix} cannot hold the asynchronous {kind} of the latch {quote(latch.state)}; write .v"
    for latch in latches if suffix != ".blif" else []:
        if latch.transparent:
            lacking = "the level-sensitive latch"
        elif latch.clock is not None and latch.clock.inverted:
            lacking = "the falling clock edge of the latch"
        elif latch.clock is not None and latch.clock.source == "output":
            lacking = "the gated clock of the latch"
        elif latch.clock != latches[0].clock:
            lacking = "a second clock, that of the latch"
        else:
            continue
        return f"{suffix} cannot hold {lacking} {quote(latch.state)}; write .blif or .v"
    return None
