"""The order of a word that is a polynomial only while some inputs are held: those that select, or turn a comparison."""

from itertools import cycle, islice

import numpy as np

from nporacle.engine.strategies.words.formulas.fitting import bit_degree
from nporacle.engine.strategies.words.layout.chains import find_chains
from nporacle.engine.strategies.words.layout.sway import Sway
from nporacle.engine.strategies.words.probe import Code, Probe

__all__ = ["held_order"]

_SUSPECTS, _SHORTEST = 8, 7
_CUBES, _DEGREES = (8, 5), (1, 2)
_OTHER_CASES = 8
# Of the other inputs: few, if the suspects are the selectors, and more to catch the top bits of a comparison.
_SHARES = (0.2, 0.5, 0.65)


def held_order(sway: Sway, wanted: set[int], tries: int) -> Code:
    """The longest chain with some wanted outputs, while the inputs with the most sway are held, and some others."""
    probe, rng = sway.probe, sway.probe.rng
    counts = sway.changes[:, :, [output in wanted for output in sway.outputs]].sum(axis=2)
    ranked = np.argsort(-counts.sum(axis=1) / (np.count_nonzero(counts, axis=1) + 0.5), kind="stable").tolist()

    def longest(case: Probe) -> Code:
        chains = find_chains(case.cubes(*_CUBES), sway.outputs, _DEGREES)
        useful = [code for code in chains if sum(bit >> 1 in wanted for bit in code) > 2]
        return max(useful, key=len, default=())

    def random_case(held: list[int]) -> dict[int, bool]:
        return dict(zip(held, (rng.random(len(held)) < 0.5).tolist(), strict=True))

    for share in islice(cycle(_SHARES), tries):
        fixed = random_case([at for rank, at in enumerate(ranked) if rank < _SUSPECTS or rng.random() < share])
        if len(code := longest(probe.restricted(fixed))) >= _SHORTEST and _is_quadratic(probe.restricted(fixed), code):
            probe.source.encourage()
            fixed = _released(probe, code, fixed, list(fixed))
            others = (longest(probe.restricted(random_case(list(fixed)))) for _ in range(_OTHER_CASES))
            return max(longest(probe.restricted(fixed)), *others, key=len)
    return ()


def _is_quadratic(probe: Probe, code: Code) -> bool:
    degree = bit_degree(probe, code)
    return degree is not None and degree.value <= 2


def _released(probe: Probe, code: Code, fixed: dict[int, bool], tried: list[int]) -> dict[int, bool]:
    """Let go of as many of the tried inputs as leave the word a polynomial."""
    fewer = {position: value for position, value in fixed.items() if position not in tried}
    if _is_quadratic(probe.restricted(fewer), code):
        return fewer
    for half in (tried[len(tried) // 2 :], tried[: len(tried) // 2]) if len(tried) > 1 else ():
        fixed = _released(probe, code, fixed, half)
    return fixed
