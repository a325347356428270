"""Targets for the Fourier learners. Each has one output."""

import numpy as np

from nporacle.circuits import FALSE, Circuit, Signal
from nporacle.errors import UsageError

__all__ = ["full_tree", "monotone_width_two", "tribes"]


def tribes(width: int, count: int) -> Circuit:
    """The OR of `count` terms, each on `width` inputs of its own."""
    circuit = Circuit(width * count)
    circuit.add_output(circuit.any_(circuit.all_(circuit.inputs[k * width : (k + 1) * width]) for k in range(count)))
    return circuit


def full_tree(rng: np.random.Generator, inputs: int, depth: int) -> Circuit:
    """A decision tree whose every path tests `depth` different inputs. Sibling leaves differ."""
    if not 1 <= depth <= inputs:
        raise UsageError(f"a tree on {inputs} inputs cannot have depth {depth}")
    circuit = Circuit(inputs)

    def subtree(unused: list[Signal], height: int) -> Signal:
        test = unused[rng.integers(len(unused))]
        if height == 1:
            return test ^ int(rng.integers(2))
        rest = [signal for signal in unused if signal != test]
        return circuit.mux(test, subtree(rest, height - 1), subtree(rest, height - 1))

    circuit.add_output(subtree(circuit.inputs, depth))
    return circuit


def monotone_width_two(rng: np.random.Generator, inputs: int, sinks: int, guards: int, span: int) -> Circuit:
    """A width-2 branching program with one rejecting sink (Definition 5.1).

    Each accepting sink is reached if `guards` literals hold and a parity of `span` further inputs is odd.
    """
    if guards + span > inputs:
        raise UsageError(f"{guards + span} different inputs cannot be chosen from {inputs}")
    circuit, accepted = Circuit(inputs), FALSE
    for _ in range(sinks):
        chosen = (rng.permutation(circuit.inputs) ^ rng.integers(2, size=inputs)).tolist()
        accepted = circuit.or_(accepted, circuit.all_([circuit.parity(chosen[:span]), *chosen[span : span + guards]]))
    circuit.add_output(accepted)
    return circuit
