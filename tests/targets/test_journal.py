import shlex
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
from nporacle.targets.target import CircuitTarget
from tests.support import ROOT, run_cli
from tests.targets.boxes import eventually, opened, script

POINTS = all_points(4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal"


def masked(secret, inputs=4):
    return FunctionTarget(lambda x: x[:, :4] ^ secret, inputs, vectorized=True)


def fill(target, path, key="v1"):
    with opened(JournalledTarget(target, path, key)) as journalled:
        return journalled.recall(POINTS), journalled.replayed


def spied(calls):
    def function(x):
        calls.append(x)
        return x[0] & x[19], x[3]

    return function


def test_a_rerun_with_the_key_asks_nothing_and_counts_the_same(path):
    calls, options = [], {"inputs": 20, "learner": "two-sided", "checks": 500}
    plain = npo.learn(spied([]), **options).queries
    assert npo.learn(spied([]), journal=path, journal_key="v1", **options).queries == plain
    again = npo.learn(spied(calls), journal=path, journal_key="v1", **options)
    assert (calls, again.queries, again.replayed) == ([], plain, plain.membership + plain.check)


def test_without_a_key_learning_replays_and_every_check_is_fresh(path):
    first = npo.learn(spied([]), inputs=20, checks=500, journal=path)
    again = npo.learn(spied(calls := []), inputs=20, checks=500, journal=path)
    assert again.replayed == again.queries.membership == first.queries.membership
    assert len(calls) == again.queries.check >= first.queries.check + 32


class Device:
    """The change is in a helper method's data, where no digest of the target would look."""

    exception = None

    def __call__(self, x):
        return (x[0] & x[1]) ^ (x == self.exception)


@pytest.mark.parametrize(
    ("inputs", "options", "status"),
    [
        (7, {}, "proved"),
        (9, {}, "proved"),
        (24, {"learner": "distinguishing", "concept_class": "dnf:1", "checks": 3000}, "exact-in-class"),
        (24, {"learner": "two-sided", "checks": 3000}, "exact-in-class"),
        (24, {"learner": "occam", "concept_class": "dnf:1"}, "approximate"),
    ],
)
def test_one_stale_answer_that_the_verdict_needs_is_found(path, inputs, options, status):
    device, calls = Device(), []
    first = npo.learn(lambda x: (calls.append(x), device(x))[1], inputs=inputs, journal=path, **options)
    content, device.exception = path.read_bytes(), calls[2]
    assert first.status == status
    with pytest.raises(TargetError, match="journal is unchanged") as caught:
        npo.learn(device, inputs=inputs, journal=path, **options)
    assert path.read_bytes() == content
    assert not caught.value.result.circuit.outputs


def test_no_concept_is_not_concluded_from_stale_answers(path):
    options = {"inputs": 20, "learner": "consistent", "concept_class": "dnf:1", "journal": path, "checks": 2000}
    assert npo.learn(lambda x: x[0] ^ x[1], **options).status == "no-concept"
    with pytest.raises(TargetError, match="different target"):
        npo.learn(lambda x: x[0] & (1 - x[1]), **options)


def test_a_changed_config_file_exits_2_and_writes_nothing(tmp_path, path):
    command = script(tmp_path, "for x in sys.stdin: print(eval(x[0] + open('config').read() + x[1]))")
    arguments = ["learn", "--program", shlex.join(command), "--inputs", 2, "--journal", path, "-o"]
    for operator, out, status in (("&", "and.v", 0), ("|", "or.v", 2)):
        (tmp_path / "config").write_text(operator)
        assert run_cli(*arguments, out, cwd=tmp_path).returncode == status
    assert [file.name for file in tmp_path.glob("*.v")] == ["and.v"]


def test_the_key_outlasts_the_commands_words_and_another_key_is_refused(path):
    fill(ProgramTarget("cut -c1", 4), path)
    assert fill(ProgramTarget("false", 4), path)[1] == 17
    with pytest.raises(InputError, match="the key differs"):
        fill(ProgramTarget("cut -c1", 4), path, "v2")


def test_a_released_journal_opens_and_adopts_the_first_key(path):
    path.write_bytes((ROOT / "tests" / "targets" / "format-1.journal").read_bytes())
    assert fill(ProgramTarget("cut -c1", 4), path, None)[1] == 16
    assert fill(ProgramTarget("cut -c1", 4), path)[1] == 16
    assert fill(ProgramTarget("false", 4), path)[0][:, 0].tolist() == POINTS[:, 0].tolist()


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
    with opened(JournalledTarget(masked(True), path, "v1")):
        pass
    path.write_bytes(path.read_bytes() + bytes(9000))
    answers, replayed = fill(masked(True), path)
    assert (answers == ~POINTS).all() and replayed == 2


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
        (ProgramTarget("cat", 4), masked(True)),
    ],
)
def test_a_different_target_is_refused(path, first, second):
    fill(first, path, None)
    content = path.read_bytes()
    with pytest.raises(npo.NporacleError, match="different target"):
        fill(second, path, None)
    assert path.read_bytes() == content
    assert fill(first, path, None)[1] >= 16


def test_an_edited_script_is_refused(tmp_path, path):
    fill(ProgramTarget(script(tmp_path, "for x in sys.stdin: print(x[0])"), 4), path, None)
    with pytest.raises(InputError, match="file in argument 3 differs"):
        fill(ProgramTarget(script(tmp_path, "for x in sys.stdin: print(x[1])"), 4), path, None)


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
