from xml.etree import ElementTree

import numpy as np
import pytest

import nporacle as npo
from nporacle.circuits import TRUE, Circuit
from tests.support import random_circuit


def shapes(circuit, tag):
    return ElementTree.fromstring(circuit._repr_svg_()).findall(f".//{{*}}{tag}")


@pytest.mark.parametrize(
    ("formula", "gates", "bubbles"), [("a & b | c", ["AND", "OR"], 0), ("a & ~b ^ c", ["AND", "XOR"], 1)]
)
def test_gates_and_negations_are_drawn_as_written(formula, gates, bubbles):
    circuit = npo.parse_formula(formula)
    assert [text.text for text in shapes(circuit, "text")] == ["a", "b", "c", *gates, "f"]
    assert len(shapes(circuit, "circle")) == bubbles


@pytest.mark.parametrize("seed", range(10))
def test_every_wire_is_drawn_and_no_boxes_overlap(seed):
    circuit = random_circuit(np.random.default_rng(seed), 6, 40, 3)
    assert len(shapes(circuit, "path")) == 2 * circuit.gates + 3
    boxes = [[float(box.get(key)) for key in ("x", "y", "width", "height")] for box in shapes(circuit, "rect")]
    for index, (x, y, width, height) in enumerate(boxes):
        assert all(x + width <= a or a + w <= x or y + height <= b or b + h <= y for a, b, w, h in boxes[:index])


def test_names_stay_text_and_constants_are_shown():
    circuit = Circuit(["<b>&\x00", "unused"])
    circuit.add_output(circuit.inputs[0], "</svg>")
    circuit.add_output(TRUE, "one")
    assert [text.text for text in shapes(circuit, "text")] == ["0", "<b>& ", "</svg>", "one"]


def test_a_large_circuit_has_no_picture():
    circuit = Circuit(500)
    circuit.add_output(circuit.parity(circuit.inputs))
    assert circuit._repr_svg_() is None


def test_a_result_shows_its_queries_beside_their_bounds():
    result = npo.learn("a & b | c", learner="monotone")
    page = ElementTree.fromstring(result._repr_html_())
    rows = [[cell.text for cell in row] for row in page.iter("tr")]
    assert ["equivalence", str(result.queries.equivalence), "3"] in rows
    assert page.find("p/b").text == "proved"
    assert page.find("{*}svg") is not None
