import nporacle as npo
from nporacle.circuits.arithmetic import less


class Intervals(npo.ConceptClass):
    """Read x as a binary number, least significant bit first: low <= x <= high."""

    def encode(self, circuit, x):
        low, high = circuit.add_inputs(len(x)), circuit.add_inputs(len(x))
        outside = circuit.or_(less(circuit, x, low), less(circuit, high, x))
        return npo.Encoding(value=circuit.not_(outside), valid=circuit.not_(less(circuit, high, low)))

    def count(self, inputs):  # optional: it tightens the bounds
        return 2**inputs * (2**inputs + 1) // 2


def hidden(x):
    return 1000 <= sum(bit << place for place, bit in enumerate(x)) <= 2718


if __name__ == "__main__":
    result = npo.learn(hidden, inputs=12, learner="halving", concept_class=Intervals())
    print(result.status, result.queries.equivalence, "of at most", result.bounds["equivalence"])
