"""A circuit as a networkx graph or a Graphviz drawing."""

from typing import TYPE_CHECKING

from nporacle.circuits.circuit import FALSE, TRUE, Circuit

if TYPE_CHECKING:
    import networkx

__all__ = ["printable", "to_dot", "to_networkx"]

_SHAPES = {"constant": "plaintext", "input": "box", "and": "ellipse", "xor": "diamond", "output": "box, style=bold"}


def to_networkx(circuit: Circuit) -> "networkx.DiGraph":
    """The inputs, the gates in use and the outputs, with edges in the direction of flow.

    Inputs and gates are keyed by node number, and outputs by the numbers after those. A node has a `kind` (constant,
    input, and, xor or output) and a `label`. An edge has `negated`.

    >>> circuit = Circuit(["a"])
    >>> circuit.add_output(circuit.not_(circuit.inputs[0]), "y")
    >>> list(to_networkx(circuit).edges(data=True))
    [(1, 2, {'negated': True})]
    """
    # Imported here because it would add to the start-up of every command that writes a file.
    import networkx

    graph = networkx.DiGraph(name=circuit.name)
    if FALSE in circuit.outputs or TRUE in circuit.outputs:
        graph.add_node(0, kind="constant", label="0")
    for signal, name in zip(circuit.inputs, circuit.input_names, strict=True):
        graph.add_node(signal >> 1, kind="input", label=name)
    for node in circuit.gates_under(circuit.outputs):
        graph.add_node(node, kind=circuit.kinds[node].name.lower(), label=circuit.kinds[node].name)
        for fanin in (circuit.left[node], circuit.right[node]):
            graph.add_edge(fanin >> 1, node, negated=bool(fanin & 1))
    for node, (signal, name) in enumerate(zip(circuit.outputs, circuit.output_names, strict=True), len(circuit.kinds)):
        graph.add_node(node, kind="output", label=name)
        graph.add_edge(signal >> 1, node, negated=bool(signal & 1))
    return graph


def to_dot(circuit: Circuit) -> str:
    """Graphviz source. A negated edge ends in a bubble."""
    graph = to_networkx(circuit)
    lines = [f"digraph {_string(circuit.name)} {{", "  rankdir=LR;"]
    for node, data in graph.nodes(data=True):
        lines.append(f"  n{node} [label={_string(data['label'])}, shape={_SHAPES[data['kind']]}];")
    for source, target, negated in graph.edges(data="negated"):
        lines.append(f"  n{source} -> n{target}{' [arrowhead=odot]' * negated};")
    return "\n".join([*lines, "}", ""])


def printable(text: str) -> str:
    """A user's name with spaces for its control characters, which no picture can hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def _string(text: str) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
