import subprocess
from xml.etree import ElementTree

import networkx
import numpy as np

from nporacle.circuits import TRUE, Circuit, all_points
from nporacle.circuits.export import to_dot, to_networkx
from tests.support import needs_tool, random_circuit


def test_the_graph_computes_the_circuit():
    circuit = random_circuit(np.random.default_rng(1), 4, 30, 3)
    circuit.add_output(TRUE)
    graph = to_networkx(circuit)
    values = dict(zip(circuit.input_names, all_points(4).T, strict=True)) | {"0": np.zeros(16, bool)}
    for node in networkx.topological_sort(graph):
        fanins = [values[source] ^ negated for source, _, negated in graph.in_edges(node, data="negated")]
        gate = np.logical_and if graph.nodes[node]["kind"] == "and" else np.logical_xor
        values[node] = gate.reduce(fanins) if fanins else values[graph.nodes[node]["label"]]
    outputs = [values[node] for node, kind in graph.nodes(data="kind") if kind == "output"]
    assert np.array_equal(outputs, circuit.simulate(all_points(4)).T)


@needs_tool("dot")
def test_graphviz_shows_names_as_text():
    names = ['a"]; b [label="', "\\N\\", "<b>&lt;"]
    circuit = Circuit(names, name='"')
    circuit.add_output(circuit.parity(circuit.inputs), "y")
    drawing = subprocess.run(["dot", "-Tsvg"], input=to_dot(circuit), capture_output=True, text=True, check=True)
    shown = [text.text for text in ElementTree.fromstring(drawing.stdout).findall(".//{*}text")]
    assert sorted(shown) == sorted([*names, "XOR", "XOR", "y"])
