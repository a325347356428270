import hashlib
import subprocess
import sys

import numpy as np
import pytest

import nporacle as npo
from nporacle.circuits import all_points
from nporacle.errors import InputError, TargetError
from nporacle.formats import load_circuit
from nporacle.targets.function import FunctionTarget
from nporacle.targets.journal import JournalledTarget
from nporacle.targets.program import ProgramTarget
from nporacle.targets.target import CircuitTarget, Target
from tests.support import ROOT
from tests.targets.boxes import eventually, opened, script

POINTS = all_points(4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal"


def masked(secret, inputs=4):
    return FunctionTarget(lambda x: x[:, :4] ^ secret, inputs, vectorized=True)


def fill(target, path):
    with opened(JournalledTarget(target, path)) as journalled:
        return journalled.evaluate(POINTS), journalled.replayed


def test_a_rerun_asks_nothing_and_counts_the_same(path):
    calls = []

    def function(x):
        calls.append(x)
        return x[0] & x[19], x[3]

    def run(target):
        calls.clear()
        return npo.learn(target, learner="two-sided", checks=500).queries

    plain = run(FunctionTarget(function, 20))
    assert run(JournalledTarget(FunctionTarget(function, 20), path)) == plain
    assert run(again := JournalledTarget(FunctionTarget(function, 20), path)) == plain
    assert (calls, again.replayed) == ([], plain.membership + plain.check)


def test_a_circuit_keeps_its_exact_teacher(path):
    circuit = load_circuit(" & ".join(f"x{i}" for i in range(30)))
    assert npo.learn(JournalledTarget(CircuitTarget(circuit), path), learner="monotone").status == "proved"


def test_answers_before_a_kill_in_mid_batch_are_not_asked_again(tmp_path, path):
    body = """
        for x in sys.stdin:
            if x == "1010\\n" and not os.path.exists(sys.argv[1] + ".go"):
                time.sleep(60)
            with open(sys.argv[1], "a") as log:
                log.write(x)
            print(x[1])
    """
    log = tmp_path / "log"
    command = [*script(tmp_path, body), str(log)]
    code = f"from tests.targets.test_journal import *\nfill(ProgramTarget({command!r}, 4), {str(path)!r})"
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as run:
        # The probe and ten more answers, of four bytes each.
        arrived = eventually(lambda: path.exists() and len(path.read_bytes().split(b"\n", 2)[-1]) == 44)
        run.kill()
    assert arrived
    before = log.read_text().split()
    (tmp_path / "log.go").touch()
    answers, replayed = fill(ProgramTarget(command, 4), path)
    assert (answers[:, 0] == POINTS[:, 1]).all() and replayed == 11
    assert log.read_text().split()[len(before) :] == [f"{x:04b}" for x in range(10, 16)]


def test_a_journal_cut_anywhere_opens_with_its_whole_answers(path):
    fill(masked(True), path)
    whole = path.read_bytes()
    start = len(whole) - 17 * 4
    for length in [*range(25), *range(start - 5, len(whole) + 1)]:
        path.write_bytes(whole[:length])
        answers, replayed = fill(masked(True), path)
        records = max(length - start, 0) // 4
        assert (answers == ~POINTS).all()
        assert replayed == (records + (records == 1))  # the probe's input is asked twice
        assert fill(masked(True), path)[1] == 17


def test_zeros_left_by_a_power_cut_are_not_answers(path):
    with opened(JournalledTarget(masked(True), path)):
        pass
    path.write_bytes(path.read_bytes() + bytes(9000))
    answers, replayed = fill(masked(True), path)
    assert (answers == ~POINTS).all() and replayed == 2


def test_format_1_opens(path):
    class Box(Target):
        input_names, output_names = ["a", "b"], ["f"]

        def evaluate(self, points):
            raise AssertionError("asked")

    ports = hashlib.sha256(b'[["a", "b"], ["f"]]').hexdigest()
    header = f'nporacle journal 1\n{{"inputs": 2, "outputs": 1, "target": {{"list of ports": "{ports}"}}}}\n'
    path.write_bytes(header.encode() + b"\x80\x80" + ((40503 * (128 + 3 * 128) + 1) % 65536).to_bytes(2, "little"))
    with opened(JournalledTarget(Box(), path)) as target:
        assert target.evaluate(np.array([[True, False]])).tolist() == [[True]]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda whole: b"my thesis", "not a journal"),
        (lambda whole: b"\n" + whole, "not a journal"),
        (lambda whole: whole.replace(b"journal 1", b"journal 2"), "format 2"),
        (lambda whole: whole.replace(b'"inputs"', b"inputs"), "header is damaged"),
        (lambda whole: whole[:-11] + bytes([whole[-11] ^ 16]) + whole[-10:], "answer 15 is damaged"),
    ],
)
def test_what_is_not_understood_is_left_alone(path, spoil, message):
    fill(masked(True), path)
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        fill(masked(True), path)
    assert path.read_bytes() == content


def looked_up(table):
    return FunctionTarget(lambda x: table[x[0]](x), 4)


def keyed(table):
    return FunctionTarget(lambda x: table.get(x, 0), 4)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (masked(True), masked(False)),
        (masked(np.eye(4, dtype=bool)[0]), masked(np.eye(4, dtype=bool)[1])),
        (masked(True), masked(True, 5)),
        (FunctionTarget(lambda x: x[0], 4), FunctionTarget(lambda x: x[1], 4)),
        (looked_up([min, max]), looked_up([max, min])),
        (keyed({(0, 0, 1, 1): 1}), keyed({(0, 1, 1, 1): 1})),
        (CircuitTarget(load_circuit("a & b & c & d")), CircuitTarget(load_circuit("a & b & c | d"))),
        (ProgramTarget("cut -c1", 4), ProgramTarget("cut -c2", 4)),
        (ProgramTarget("cat", 4), masked(False)),
    ],
)
def test_a_different_target_is_refused(path, first, second):
    fill(first, path)
    content = path.read_bytes()
    with pytest.raises(InputError, match="different target"):
        fill(second, path)
    assert path.read_bytes() == content
    assert fill(first, path)[1] >= 16


def test_an_edited_script_is_refused(tmp_path, path):
    fill(ProgramTarget(script(tmp_path, "for x in sys.stdin: print(x[0])"), 4), path)
    with pytest.raises(InputError, match="file in argument 3 differs"):
        fill(ProgramTarget(script(tmp_path, "for x in sys.stdin: print(x[1])"), 4), path)


def test_a_command_that_never_answered_claims_no_journal(path):
    with pytest.raises(TargetError):
        fill(ProgramTarget("false", 4), path)
    assert fill(ProgramTarget("cat", 4), path)[1] == 0


def test_two_runs_cannot_share_a_journal(path):
    with opened(JournalledTarget(masked(True), path)), pytest.raises(InputError, match="another run"):
        fill(masked(True), path)


def test_a_contradiction_is_caught_and_not_forgotten(tmp_path, path):
    command = script(tmp_path, "for i, x in enumerate(sys.stdin): print(int(i > 0))")
    for error in (TargetError, InputError):
        with pytest.raises(error, match="on input 0000 it answered 0, and later 1"):
            fill(ProgramTarget(command, 4), path)
