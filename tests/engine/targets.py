"""Seeded targets, one for each strategy of the shipped schedule."""

import numpy as np

import nporacle as npo
from nporacle.circuits import Circuit, random_points
from nporacle.circuits.arithmetic import add
from nporacle.families.algebraic import mod_of_mods
from tests.support import DATA, ROOT


def shuffled(circuit):
    copy = Circuit(len(circuit.inputs))
    copy.add_outputs(copy.include(circuit, np.random.default_rng(0).permutation(copy.inputs).tolist()))
    return copy


def agree(a, b):
    points = random_points(np.random.default_rng(7), 20_000, len(a.inputs))
    return (a.simulate(points) == b.simulate(points)).all()


def winners(result):
    return {output.details["learner"] for output in result.outputs}


def multiplier(width):
    circuit = Circuit(2 * width)
    xs, ys = circuit.inputs[:width], circuit.inputs[width:]
    circuit.add_outputs(add(circuit, ([0] * k + [circuit.and_(x, y) for x in xs] for k, y in enumerate(ys))))
    return circuit


def narrow():
    return multiplier(4)


def alu():
    return shuffled(npo.read_circuit(ROOT / "examples" / "alu.bench"))


def c432():
    return shuffled(npo.read_circuit(DATA / "iscas85" / "c432.bench"))


def parity_checks():
    rng, target = np.random.default_rng(0), Circuit(48)
    checks = [target.parity(rng.permutation(target.inputs)[:24].tolist()) for _ in range(8)]
    target.add_output(target.all_(checks))
    return target


def wide_dnf():
    rng, target = np.random.default_rng(0), Circuit(100)
    terms = [(rng.permutation(target.inputs)[:7] ^ rng.integers(2, size=7)).tolist() for _ in range(30)]
    target.add_output(target.any_(map(target.all_, terms)))
    return target


def modular_counters():
    return mod_of_mods(np.random.default_rng(0), 48, 10)
