"""One output's heavy coefficients and influences: exact if it reads few inputs, and sampled if not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit
from nporacle.ledger import Ledger
from nporacle.spectra.exact import Spectrum
from nporacle.spectra.polynomial import Polynomial
from nporacle.spectra.product import Product
from nporacle.spectra.restrictions import MOST_FREE_INPUTS, tabulate
from nporacle.spectra.sampled import Function, coefficient_radii, estimate_coefficients, estimate_influences, light_sets
from nporacle.spectra.search import heavy_coefficients

__all__ = ["Summary", "isolate", "summarise"]

_SAMPLE = 1 << 16
_MOST_BITS = 1 << 27
_MOST_SETS = 1 << 14


@dataclass(frozen=True)
class Summary:
    """What `spectrum` says of one output."""

    output: str
    distribution: str
    method: str
    """How the coefficients were found, and so which may be missing."""
    coefficients: dict[tuple[str, ...], float]
    """The heaviest first."""
    influences: dict[str, float]
    """Of the inputs that the output may read."""
    average_sensitivity: float
    influence_norm: float
    weight_by_degree: list[float]
    """If sampled, of the listed coefficients alone."""
    coefficient_radius: float = 0
    influence_radius: float = 0
    delta: float = 0
    """The chance that some figure lies outside its radius. It is 0 if the figures are exact."""

    def heaviest(self, count: int) -> list[tuple[str, float]]:
        return [(" ".join(names) or "(constant)", value) for names, value in self.coefficients.items()][:count]

    def most_influential(self, count: int) -> list[tuple[str, float]]:
        return sorted(self.influences.items(), key=lambda entry: -round(entry[1], 12))[:count]

    def record(self) -> dict[str, Any]:
        listed = [{"inputs": list(names), "value": value} for names, value in self.coefficients.items()]
        return vars(self) | {"coefficients": listed}


def isolate(
    source: Circuit | Callable[[Bits], Bits], inputs: int, output: int, ledger: Ledger
) -> tuple[Function, Bits]:
    """One output as a function of the inputs that it may read, and which those are."""
    evaluate: Callable[[Bits], Bits]
    if isinstance(source, Circuit):
        signal = source.outputs[output]
        nodes = {edge[node] >> 1 for node in source.gates_under([signal]) for edge in (source.left, source.right)}
        nodes.add(signal >> 1)
        read = np.array([port >> 1 in nodes for port in source.inputs], np.bool_)
        cone = Circuit()
        cone.add_outputs(cone.include(source, [cone.add_input() if used else FALSE for used in read], [signal]))
        evaluate, column = cone.simulate, 0
    else:
        read, evaluate, column = np.ones(inputs, np.bool_), source, output

    def function(points: Bits) -> Bits:
        ledger.check_deadline()
        return evaluate(points)[:, column]

    return function, read


def summarise(
    function: Function,
    output: str,
    names: Sequence[str],
    read: Bits,
    distribution: Product,
    threshold: float,
    delta: float,
    rng: np.random.Generator,
    ledger: Ledger,
) -> Summary:
    """`function` takes the inputs marked in `read`, of all those that `names` and `distribution` describe."""
    names = [name for name, used in zip(names, read, strict=True) if used]
    own = Product(len(names), distribution.means[read])
    if len(names) <= MOST_FREE_INPUTS:
        whole = Spectrum(tabulate(function, np.zeros(len(names), np.bool_), np.ones(len(names), np.bool_)), own.means)
        heavy, influences, weights = whole.heavy(threshold), whole.influences(), whole.weight_by_degree().tolist()
        method, radius, influence_radius, delta = "exact", 0.0, 0.0, 0.0
    else:
        points = own.draw(rng, min(_SAMPLE, _MOST_BITS // len(names)))
        if own.is_uniform:
            heavy = heavy_coefficients(function, len(names), threshold, delta / 2, rng)
            method, radius = "searched by Kushilevitz–Mansour", threshold / 8
        else:
            heavy, method, radius = _light(function, points, own, threshold, delta / 2, ledger)
        influences, influence_radius = estimate_influences(function, points, delta / 2)
        weights = np.bincount(heavy.sets.sum(axis=1), heavy.coefficients**2).tolist()
    return Summary(
        output,
        str(distribution),
        method,
        {tuple(names[i] for i in set_): value for set_, value in heavy.terms().items()},
        dict(zip(names, influences.tolist(), strict=True)),
        float(influences.sum()),
        float(np.linalg.norm(2 * own.deviations * influences)),
        weights,
        radius,
        influence_radius,
        delta,
    )


def _light(
    function: Function, points: Bits, distribution: Product, threshold: float, delta: float, ledger: Ledger
) -> tuple[Polynomial, str, float]:
    """The search needs the uniform distribution, so under a bias the lightest sets are tried instead."""
    weight, sets = 0, np.zeros((1, distribution.inputs), np.bool_)
    most = min(_MOST_SETS, _MOST_BITS // distribution.inputs)
    while (more := light_sets(distribution, weight + 1, most)) is not None:
        weight, sets = weight + 1, more
    heavy = estimate_coefficients(sets, points, function(points), distribution, ledger=ledger).above(threshold)
    radius = float(coefficient_radii(sets, len(points), distribution, delta).max())
    return heavy, f"sampled, among the sets of weight at most {weight} alone", radius
