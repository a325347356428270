"""Walking a true point towards an origin until no single step keeps it true."""

from collections.abc import Callable, Generator

import numpy as np

from nporacle.circuits import Bits

__all__ = ["walk_together"]

_Walk = Generator[Bits, Bits, Bits]


def walk_together(start: Bits, origins: list[Bits], ask: Callable[[Bits], Bits]) -> list[Bits]:
    """Where the walk towards each origin ends. The walks share their batches, and each asks at most n² queries."""
    ends = [start] * len(origins)
    walks = {index: _walk(start, origin) for index, origin in enumerate(origins)}
    batches = {index: next(walk) for index, walk in walks.items()}
    while batches:
        answers, offset = ask(np.concatenate(list(batches.values()))), 0
        for index, batch in list(batches.items()):
            try:
                batches[index] = walks[index].send(answers[offset : offset + len(batch)])
            except StopIteration as stop:
                ends[index] = stop.value
                del batches[index]
            offset += len(batch)
    return ends


def _walk(point: Bits, origin: Bits) -> _Walk:
    """At distance w, a round asks at most 2w - 1 queries and takes at least one step."""
    while True:
        away = np.flatnonzero(point != origin)
        steps = np.tile(point, (len(away), 1))
        steps[np.arange(len(away)), away] ^= True
        free = away[(yield steps)]
        if not len(free):
            return point
        # Steps that are safe alone are often safe together: try all of them, half, a quarter, and so on.
        leaps = np.tile(point, (len(free).bit_length(), 1))
        for halvings, leap in enumerate(leaps):
            leap[free[: len(free) >> halvings]] ^= True
        holds = (yield leaps[:-1]) if len(free) > 1 else np.zeros(0, np.bool_)
        point = leaps[holds.argmax() if holds.any() else -1]
