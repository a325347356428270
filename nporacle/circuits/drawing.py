"""A small circuit as an SVG picture, laid out here so that notebooks need no Graphviz."""

from html import escape
from itertools import pairwise
from statistics import mean
from typing import Any

from nporacle.circuits.circuit import Circuit
from nporacle.circuits.export import printable, to_networkx

__all__ = ["MOST_NODES", "to_svg"]

MOST_NODES = 150
"""Gates and outputs. A larger circuit makes no picture that anyone can read."""

_COLUMN, _ROW, _WIRE_ROW, _MARGIN = 84, 34, 10, 8
_HALF_HEIGHT, _HALF_GATE, _LETTER, _BUBBLE = 11, 20, 3.7, 3.5
_LONGEST_NAME = 20
_SWEEPS = 4
_FILLS = {"input": "#eeeeee", "output": "#fff3c4", "AND": "#d6e8f7", "OR": "#d9f0e0", "XOR": "#f7dfe9"}


def to_svg(circuit: Circuit) -> str | None:
    """Inputs that no output reads are left out, and a bubble is a negation. None if the circuit is too large."""
    if not circuit.outputs or circuit.gates + len(circuit.outputs) > MOST_NODES:
        return None
    graph = to_networkx(circuit)
    graph.remove_nodes_from([node for node, degree in graph.degree if not degree])
    _show_or_gates(graph)
    labels = {node: _shorten(label) for node, label in graph.nodes(data="label")}
    halves = {node: max(_HALF_GATE, 6 + _LETTER * len(label)) for node, label in labels.items()}
    layers, wires = _layers(graph)
    places = _places(layers, halves)
    shapes = []
    for wire in wires:
        source, target = wire[0], wire[-1]
        (x0, y0), (x1, y1), is_negated = places[source], places[target], graph.edges[source, target]["negated"]
        heights = sorted((places[other[-2]][1], other[0]) for other in wires if other[-1] == target)
        y1 += 10 * heights.index((places[wire[-2]][1], source)) - 5 * (len(heights) - 1)
        x1 -= halves[target] + 2 * _BUBBLE * is_negated
        passes = [
            (places[bend][0] + side, places[bend][1]) for bend in wire[1:-1] for side in (-_HALF_GATE, _HALF_GATE)
        ]
        points = [(x0 + halves[source], y0), *passes, (x1, y1)]
        curves = "".join(
            f"C{(ax + bx) / 2:.0f} {ay:.0f} {(ax + bx) / 2:.0f} {by:.0f} {bx:.0f} {by:.0f}"
            for (ax, ay), (bx, by) in pairwise(points)
        )
        shapes.append(f'<path d="M{points[0][0]:.0f} {y0:.0f}{curves}" fill="none"/>')
        if is_negated:
            shapes.append(f'<circle cx="{x1 + _BUBBLE:.1f}" cy="{y1:.0f}" r="{_BUBBLE}" fill="white"/>')
    for node, kind in graph.nodes(data="kind"):
        (x, y), is_gate = places[node], kind in ("and", "xor")
        fill = _FILLS[labels[node] if is_gate else "output" if kind == "output" else "input"]
        shapes.append(
            f'<rect x="{x - halves[node]:.0f}" y="{y - _HALF_HEIGHT:.0f}" width="{2 * halves[node]:.0f}" '
            f'height="{2 * _HALF_HEIGHT}" rx="{6 if is_gate else 0}" fill="{fill}"/>'
            f'<text x="{x:.0f}" y="{y + 4:.0f}" stroke="none" fill="black">{escape(labels[node])}</text>'
        )
    width = max(places[node][0] + halves[node] for node in graph) + _MARGIN
    height = max(y for _, y in places.values()) + _ROW / 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" style="max-width:100%;height:auto;background:white">'
        f'<g stroke="#444" font-family="monospace" font-size="12" text-anchor="middle">{"".join(shapes)}</g></svg>'
    )


def _shorten(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…")


def _show_or_gates(graph: Any) -> None:
    """De Morgan's law, wherever it leaves fewer bubbles."""
    for node in sorted(graph):
        edges = [data for *_, data in (*graph.in_edges(node, data=True), *graph.out_edges(node, data=True))]
        if graph.nodes[node]["kind"] == "and" and 2 * sum(data["negated"] for data in edges) > len(edges):
            graph.nodes[node]["label"] = "OR"
            for data in edges:
                data["negated"] = not data["negated"]


def _layers(graph: Any) -> tuple[list[list[Any]], list[list[Any]]]:
    """The columns, ordered so that few wires cross, and the wires. A wire has a bend in each column that it passes."""
    depths: dict[Any, int] = {}
    for node in sorted(graph):
        depths[node] = max((depths[source] + 1 for source in graph.predecessors(node)), default=0)
    last = max(depths.values())
    depths |= {node: last for node, kind in graph.nodes(data="kind") if kind == "output"}
    # The wires from one source share their bends.
    wires = [[a, *((a, depth) for depth in range(depths[a] + 1, depths[b])), b] for a, b in graph.edges]
    depths |= {bend: bend[1] for wire in wires for bend in wire[1:-1]}
    layers = [[node for node, depth in depths.items() if depth == column] for column in range(last + 1)]
    before: dict[Any, list[Any]] = {node: [] for node in depths}
    after: dict[Any, list[Any]] = {node: [] for node in depths}
    for a, b in (pair for wire in wires for pair in pairwise(wire)):
        after[a].append(b)
        before[b].append(a)
    for columns, neighbours in [(layers[::-1], after), (layers, before)] * _SWEEPS:
        for fixed, moving in pairwise(columns):
            ranks = {node: rank for rank, node in enumerate(fixed)}
            moving.sort(key={node: mean(ranks[other] for other in neighbours[node]) for node in moving}.__getitem__)
    return layers, wires


def _places(layers: list[list[Any]], halves: dict[Any, float]) -> dict[Any, tuple[float, float]]:
    """Each column is stretched to the height of the tallest."""
    rows = [[_ROW if node in halves else _WIRE_ROW for node in layer] for layer in layers]
    height, left, places = max(map(sum, rows)), float(_MARGIN), {}
    for layer, sizes in zip(layers, rows, strict=True):
        half, top = max(halves.get(node, _HALF_GATE) for node in layer), 0.0
        for node, size in zip(layer, sizes, strict=True):
            room = size * height / sum(sizes)
            places[node], top = (left + half, top + room / 2), top + room
        left += 2 * half + _COLUMN - 2 * _HALF_GATE
    return places
