import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nporacle as npo
from nporacle.circuits import Circuit, random_points
from nporacle.circuits.arithmetic import add
from nporacle.errors import TargetError, UsageError
from nporacle.families.algebraic import mod_of_mods
from nporacle.learners.auto import portfolio, workers
from tests.support import DATA, ROOT, abc_equivalent, needs_abc, needs_data, random_circuit, truth_table

ALU = ROOT / "examples" / "alu.bench"


def shuffled(circuit):
    copy = Circuit(len(circuit.inputs))
    copy.add_outputs(copy.include(circuit, np.random.default_rng(0).permutation(copy.inputs).tolist()))
    return copy


def multiplier(width):
    circuit = Circuit(2 * width)
    xs, ys = circuit.inputs[:width], circuit.inputs[width:]
    circuit.add_outputs(add(circuit, ([0] * k + [circuit.and_(x, y) for x in xs] for k, y in enumerate(ys))))
    return circuit


def agree(a, b):
    points = random_points(np.random.default_rng(7), 20_000, len(a.inputs))
    return (a.simulate(points) == b.simulate(points)).all()


def winners(result):
    return {output.details["learner"] for output in result.outputs}


@given(st.integers(0, 2**32), st.integers(1, 13))
@settings(max_examples=25)
def test_any_small_circuit_is_proved(seed, inputs):
    target = random_circuit(np.random.default_rng(seed), inputs, 60, 4)
    result = npo.learn(target, seed=seed)
    assert (result.learner, result.status) == ("auto", "proved")
    assert truth_table(result.circuit) == truth_table(target)


def test_the_shuffled_example_comes_back_small():
    target = shuffled(npo.read_circuit(ALU))
    result = npo.learn(target)
    assert (result.status, winners(result)) == ("proved", {"obdd"})
    assert agree(result.circuit, target)
    assert result.circuit.gates <= 1.5 * target.gates


@needs_data
@needs_abc
def test_abc_confirms_a_shuffled_c432(tmp_path):
    target = shuffled(npo.read_circuit(DATA / "iscas85" / "c432.bench"))
    result = npo.learn(target)
    assert result.queries.membership < 4_000_000
    files = [npo.write_circuit(c, tmp_path / f"{i}.aig") for i, c in enumerate([result.circuit, target])]
    assert abc_equivalent(*files)


def test_parity_checks_are_learned_as_parities():
    rng, target = np.random.default_rng(0), Circuit(48)
    checks = [target.parity(rng.permutation(target.inputs)[:24].tolist()) for _ in range(8)]
    target.add_output(target.all_(checks))
    result = npo.learn(target)
    assert result.status == "proved"
    assert agree(result.circuit, target)
    assert result.circuit.gates <= 2 * target.gates


def test_an_automaton_wins_where_diagrams_fail(monkeypatch):
    monkeypatch.setattr(portfolio, "_STAGES", [portfolio._Stage(1 << 12, rank=32)])
    target = mod_of_mods(np.random.default_rng(0), 48, 10)
    result = npo.learn(target.simulate, inputs=48, vectorized=True, checks=2048)
    assert (result.status, winners(result)) == ("approximate", {"automaton"})
    assert agree(result.circuit, target)


@pytest.mark.parametrize("negated", [0, 1])
def test_sampled_implicants_win_on_wide_two_level_logic(monkeypatch, negated):
    monkeypatch.setattr(portfolio, "_MOST_FIRST_WORK", 100)
    monkeypatch.setattr(portfolio, "_STAGES", [portfolio._Stage(100, terms=100)])
    rng, target = np.random.default_rng(0), Circuit(100)
    terms = [(rng.permutation(target.inputs)[:7] ^ rng.integers(2, size=7)).tolist() for _ in range(30)]
    target.add_output(target.any_(map(target.all_, terms)) ^ negated)
    result = npo.learn(target)
    assert (result.status, result.outputs[0].details) == ("proved", {"learner": "implicants", "terms": 30})
    assert agree(result.circuit, target)


def test_an_output_beyond_every_stage_ends_the_run(monkeypatch):
    monkeypatch.setattr(portfolio, "_STAGES", [portfolio._Stage(1 << 12, rank=4)])
    result = npo.learn(multiplier(12), outputs=["y2", "y12"])
    assert [output.status for output in result.outputs] == ["proved", "budget"]
    assert "no decision diagram" in result.notes[0]


def test_counts_and_circuit_do_not_depend_on_the_cores(monkeypatch):
    monkeypatch.setattr(portfolio, "_MOST_FIRST_WORK", 100)
    target, runs, started = shuffled(npo.read_circuit(ALU).cone(range(12))), [], []
    start = workers._Crew.start
    monkeypatch.setattr(workers._Crew, "start", lambda *arguments: (started.append(1), start(*arguments)))
    for cores in (1, 5):
        monkeypatch.setattr(workers, "_cores", lambda cores=cores: cores)
        result = npo.learn(target)
        runs.append((result.status, result.queries, result.circuit.left, result.circuit.right))
    assert len(started) > 2 * workers.WINDOW
    assert runs[0] == runs[1]
    assert runs[0][0] == "proved"


def test_a_black_box_is_asked_in_this_process_and_every_call_is_counted(monkeypatch):
    monkeypatch.setattr(portfolio, "_MOST_FIRST_WORK", 100)
    target, calls = multiplier(9).cone(range(4)), []

    def box(points):
        calls.append(len(points))
        return target.simulate(points)

    result = npo.learn(box, inputs=18, vectorized=True, epsilon=0.01)
    assert result.status == "approximate"
    assert result.approximation.epsilon <= 0.01
    assert sum(calls) == result.queries.membership + result.queries.check
    assert npo.learn(lambda x: x[0] ^ x[11], inputs=12).status == "proved"


def test_a_box_that_contradicts_itself_is_named():
    rng = np.random.default_rng(0)
    with pytest.raises(TargetError, match="contradicts itself"):
        npo.learn(lambda x: int(rng.integers(2)) if x[0] else 0, inputs=9)


@pytest.mark.parametrize("limits", [{"membership": 3000}, {"equivalence": 6}])
def test_a_limit_keeps_what_was_learned(limits):
    target = multiplier(12)
    result = npo.learn(target, max_queries=limits | {"np": 0})
    proved = [position for position, output in enumerate(result.outputs) if output.status == "proved"]
    assert (result.status, len(proved) > 1) == ("budget", True)
    assert agree(result.circuit, target.cone(proved))
    assert all(getattr(result.queries, kind) <= limit for kind, limit in limits.items())


@pytest.mark.skipif(sys.platform != "linux", reason="children are found in /proc")
def test_ctrl_c_ends_the_workers_and_saves_the_outputs(tmp_path):
    given, written = npo.write_circuit(multiplier(12).cone([1, 11, 12]), tmp_path / "a.aig"), tmp_path / "b.aig"
    with subprocess.Popen([sys.executable, "-m", "nporacle", "learn", given, "-o", written, "--timeout", "60"]) as run:
        while not (children := Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()):
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 1
    assert len(npo.read_circuit(written).outputs) == 1
    for child in children:
        with pytest.raises(ProcessLookupError):
            os.kill(int(child), 0)


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ({"concept_class": "dnf:2"}, "halving"),
        ({"concept_class": "dnf"}, "halving"),
        ({"concept_class": "dnf:9"}, "consistent"),
        ({"concept_class": "dnf:2", "sampler": "hashing", "epsilon": 3}, "halving"),
        ({"concept_class": "dnf:2", "teacher": "pac"}, "splitter"),
    ],
)
def test_a_class_is_handed_to_a_learner_that_suits_it(options, winner):
    result = npo.learn("a & ~b | c & d", **options)
    assert result.learned
    assert winners(result) == {winner}


def test_a_class_that_outgrows_halving_is_finished_by_consistent(monkeypatch):
    monkeypatch.setattr("nporacle.learners.auto.classes._HALVING_BITS", 8)
    result = npo.learn("a ^ b ^ c", concept_class="dnf")
    assert (result.status, winners(result)) == ("proved", {"consistent"})


def test_a_sampler_without_a_class_is_refused():
    with pytest.raises(UsageError, match="class"):
        npo.learn("a & b", sampler="hashing")
