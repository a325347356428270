"""Finding the input on which a committee of concepts splits most evenly."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nporacle.circuits import Bits, Circuit, all_points
from nporacle.circuits.arithmetic import at_least, count_true
from nporacle.circuits.clauses import Encoder
from nporacle.encodings import VersionSpace

__all__ = ["Split", "improve_split", "search_split"]

# Up to here, trying every input is as quick as climbing.
_EXHAUSTIVE_INPUTS = 10
# The climb: inputs in a generation, those kept from it, and the generations without gain that end it.
_CANDIDATES = 256
_PARENTS = 16
_PATIENCE = 3
# The solver sees this many members, and gets this long for each goal.
_PANEL = 64
_CONFLICTS = 1_000


class Split(NamedTuple):
    """An input, and how well it divides a committee."""

    point: Bits
    largest: int
    """The most members that give one answer there."""


def search_split(table: Callable[[Bits], Bits], inputs: int, asked: Sequence[Bits], rng: np.random.Generator) -> Split:
    """By simulation: try every input if they are few, else climb from random ones and from earlier questions.

    `table` gives the members' values, indexed by point, member and output.
    """
    if inputs <= _EXHAUSTIVE_INPUTS:
        points = rng.permutation(all_points(inputs))
    else:
        biased = rng.random((_CANDIDATES, inputs)) < rng.choice([0.1, 0.25, 0.5, 0.5, 0.75, 0.9], (_CANDIDATES, 1))
        earlier = asked[-_CANDIDATES:]
        points = np.vstack([biased, *(_mutated(np.array(earlier), rng) for _ in range(2 if earlier else 0))])
    costs, largest = _scores(table(points))
    idle = 0
    while inputs > _EXHAUSTIVE_INPUTS and idle < _PATIENCE:
        best = np.argsort(costs, kind="stable")[:_PARENTS]
        children = _mutated(points[best], rng)
        child_costs, child_largest = _scores(table(children))
        idle = 0 if child_costs.min() < costs.min() else idle + 1
        # Children come first, so that ties drift.
        points = np.vstack([children, points[best]])
        costs = np.concatenate([child_costs, costs[best]])
        largest = np.concatenate([child_largest, largest[best]])
    winner = costs.argmin()
    return Split(points[winner], int(largest[winner]))


def improve_split(space: VersionSpace, committee: Bits, split: Split) -> Split:
    """Ask the NP oracle for inputs at which some output splits more evenly, until there is none or it tires."""
    universal, panel = space.universal, committee[:_PANEL]
    size, points = len(panel), [split.point]
    reached, beyond = _scores(universal.table(panel, split.point[None]))[1][0], (size - 1) // 2
    if reached - beyond <= 1 or universal.inputs <= _EXHAUSTIVE_INPUTS:
        return split
    circuit = Circuit(universal.inputs)
    ones = [count_true(circuit, votes) for votes in universal.votes(circuit, panel)]
    with space.oracles.open() as oracle:
        encoder = Encoder(circuit, oracle)
        inputs = encoder.literals(circuit.inputs)
        while reached - beyond > 1:
            goal = int(reached + beyond + 1) // 2
            within = [circuit.and_(at_least(circuit, n, size - goal), at_least(circuit, n, goal + 1) ^ 1) for n in ones]
            answer = oracle.solve([encoder.literal(circuit.any_(within))], purpose="split", conflicts=_CONFLICTS)
            if answer.model is None:
                beyond = goal
            else:
                points.append(answer.model.values(inputs))
                reached = _scores(universal.table(panel, points[-1][None]))[1][0]
    costs, largest = _scores(universal.table(committee, np.array(points)))
    return Split(points[costs.argmin()], int(largest[costs.argmin()]))


def _mutated(parents: Bits, rng: np.random.Generator) -> Bits:
    flips = rng.random((_CANDIDATES, parents.shape[1])) * parents.shape[1] < rng.choice([1, 2, 4], (_CANDIDATES, 1))
    return parents[rng.integers(len(parents), size=_CANDIDATES)] ^ flips


def _scores(values: Bits) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """For each point: Σ n ln n, where n members give an answer (low is high entropy), and the largest n."""
    points, members, outputs = values.shape
    # Equal answers get equal keys. A collision could only make a split look worse than it is.
    multipliers = np.random.default_rng(0).integers(1 << 63, size=(outputs,), dtype=np.uint64)
    keys = np.zeros((points, members), np.uint64)
    for output, multiplier in enumerate(multipliers):
        keys ^= values[:, :, output] * multiplier
    keys.sort(axis=1)
    places = np.arange(members)
    starts_run = np.ones((points, members), np.bool_)
    starts_run[:, 1:] = keys[:, 1:] != keys[:, :-1]
    place_in_run = places - np.maximum.accumulate(places * starts_run, axis=1)
    sizes = np.arange(members + 1)
    return np.diff(sizes * np.log(np.maximum(sizes, 1)))[place_in_run].sum(axis=1), place_in_run.max(axis=1) + 1
