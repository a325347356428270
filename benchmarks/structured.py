"""Seeded ALUs and decoders, which show whether structure is found in circuits that nobody has tuned for."""

import numpy as np

from nporacle.circuits import TRUE, Circuit
from nporacle.circuits.arithmetic import add


def alu(rng: np.random.Generator) -> Circuit:
    """An adder between random multiplexers, masks and inverters, under decoded controls, with two flags."""
    width, circuit = int(rng.integers(6, 11)), Circuit(0)
    words, controls = [circuit.add_inputs(width) for _ in range(rng.integers(3, 5))], circuit.add_inputs(6)

    def pick() -> list[int]:
        return words[rng.integers(len(words))]

    def stage(word: list[int]) -> list[int]:
        count = rng.integers(1, 3)
        control = circuit.all_((rng.choice(controls, count, replace=False) ^ rng.integers(2, size=count)).tolist())
        gates = [
            lambda x, y: circuit.mux(control, x, y),
            lambda x, y: circuit.xor(control, x),
            lambda x, y: circuit.mux(control, circuit.and_(x, y), x),
            lambda x, y: circuit.or_(x, circuit.and_(control, y)),
        ]
        return list(map(gates[rng.integers(len(gates))], word, pick()))

    total = add(circuit, [stage(words[0]), stage(stage(words[1])), [controls[0]]])
    result = stage(total[:width])
    circuit.add_outputs([*result, total[width], circuit.not_(circuit.any_(result))])
    return circuit


def code(rng: np.random.Generator) -> Circuit:
    """Corrects one flipped data bit under a random parity-check matrix, while it is enabled."""
    rows, circuit = int(rng.integers(6, 9)), Circuit(0)
    columns = rng.permutation([c for c in range(1 << rows) if 2 <= c.bit_count() <= 4])[: rng.integers(20, 41)].tolist()
    data, checks, (enable,) = circuit.add_inputs(len(columns)), circuit.add_inputs(rows), circuit.add_inputs(1)
    syndrome = [
        circuit.parity([check, *(bit for bit, column in zip(data, columns, strict=True) if column >> row & 1)])
        for row, check in enumerate(checks)
    ]
    for bit, column in zip(data, columns, strict=True):
        is_wrong = circuit.all_([enable, *(s ^ (~column >> row & 1) for row, s in enumerate(syndrome))])
        circuit.add_output(circuit.xor(bit, is_wrong))
    return circuit


def modes(rng: np.random.Generator) -> Circuit:
    """Eight unrelated operations on four words, chosen by an opcode, with zero and parity flags."""
    width, circuit = int(rng.integers(6, 9)), Circuit(0)
    words, opcode, steering = (
        [circuit.add_inputs(width) for _ in range(4)],
        circuit.add_inputs(3),
        circuit.add_inputs(3),
    )

    def chosen(select: int, high: list[int], low: list[int]) -> list[int]:
        return [circuit.mux(select, x, y) for x, y in zip(high, low, strict=True)]

    def rotated(word: list[int]) -> list[int]:
        for place, select in enumerate(steering):
            word = chosen(select, np.roll(word, 1 << place).tolist(), word)
        return word

    def operation() -> list[int]:
        a, b, c = (np.roll(words[one], rng.integers(3)).tolist() for one in rng.permutation(4)[:3])
        difference = add(circuit, [a, [bit ^ 1 for bit in b], [TRUE]])
        return [
            lambda: add(circuit, [a, chosen(steering[0], b, c)]),
            lambda: difference,
            lambda: chosen(difference[width], a, b),
            lambda: list(map(circuit.xor, rotated(a), b)),
            lambda: list(map(circuit.mux, a, b, c)),
            lambda: list(map(circuit.and_, add(circuit, [a, b, [steering[1]]]), c)),
        ][rng.integers(6)]()[:width]

    results = [operation() for _ in range(8)]
    for select in opcode:
        results = [chosen(select, high, low) for high, low in zip(results[::2], results[1::2], strict=True)]
    circuit.add_outputs([*results[0], circuit.parity(results[0]), circuit.not_(circuit.any_(results[0]))])
    return circuit


FAMILIES = {"alu": alu, "code": code, "modes": modes}
