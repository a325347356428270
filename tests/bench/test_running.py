import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest

import nporacle as npo
from nporacle.bench import load
from nporacle.bench.cluster import connect, run_pending
from nporacle.bench.plan import Plan
from nporacle.bench.store import Store
from nporacle.bench.suite import read_suite
from nporacle.errors import InputError
from nporacle.families.registry import make_member
from tests.support import run_cli

PATIENCE = 240
DNF = '[[targets]]\nfamily = "dnf"\ninputs = 5\nterms = 2\nwidth = 2\nclass = "dnf:2"\nlearners = "consistent"\n'
FAULTS = """
[[targets]]
formula = "a & b"
memory = 512
learners = [
    { name = "consistent", class = "faulty:Crashes" },
    { name = "consistent", class = "faulty:Raises" },
    { name = "consistent", class = "faulty:Swells" },
    { name = "consistent", class = "faulty:Gulps" },
]
[[targets]]
formula = "a ^ b"
learners = ["monotone", { name = "cdnf", class = "dnf" }, { name = "cdnf", max_queries = { equivalence = 1 } }]
[[targets]]
formula = "a"
timeout = 0.1
learners = { name = "consistent", class = "faulty:Hangs" }
"""


def direct_counts(seed):
    target = make_member("dnf", {"inputs": 5, "terms": 2, "width": 2}, seed)
    return asdict(npo.learn(target, learner="consistent", concept_class="dnf:2", seed=seed).queries)


def stored(folder):
    with suppress(InputError), Store.read(folder) as store:
        return sum(count for outcome, count in store.outcomes().items() if outcome != "pending")
    return 0


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_local_cluster_records_every_outcome_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    suite, out = tmp_path / "suite.toml", tmp_path / "out"

    def run(text):
        suite.write_text(text)
        plan = Plan(read_suite(suite))
        with Store.write(out) as store:
            store.set_plan("", text, ((run.key, run.case) for run in plan))
            run_pending(plan, store, client, lambda: None)
            return store.added, store.superseded(), [entry.result for entry in store.entries()]

    before = psutil.Process().net_connections()
    with connect(None, jobs=1) as client:
        ports = [port for port in psutil.Process().net_connections() if port.status == "LISTEN" and port not in before]
        assert {port.laddr.ip for port in ports} == {"127.0.0.1"}
        assert client.scheduler.address.startswith("tls://")

        added, _, results = run(FAULTS + DNF)
        outcomes = ["crash", "crash", "memory", "memory", "skipped", "skipped", "budget", "timeout", "proved"]
        assert (added, [result["outcome"] for result in results]) == (9, outcomes)
        for place, words in {0: "signal 9", 1: "oops", 2: "512 MB", 4: "not monotone", 5: "no concept class"}.items():
            assert words in results[place]["reason"]
        assert results[-1]["record"]["queries"] == direct_counts(0)
        assert results[-1]["error"] == 0
        assert results[-1]["machine"]["versions"]["python-sat"]

        added, superseded, more = run(DNF + "seeds = 3")
        assert (added, superseded, more[0]) == (2, 8, results[-1])
        assert run(DNF.replace("width = 2", "width = 3"))[:2] == (1, 11)
        assert run(FAULTS + DNF) == (0, 3, results)
    assert not [child for child in psutil.Process().children() if "nporacle.bench.server" in child.cmdline()]
    with Store.write(out) as store:
        store.forget_failures()
        assert store.outcomes() == {"pending": 5, "skipped": 2, "budget": 1, "proved": 1}


def test_killing_a_worker_and_the_driver_loses_and_doubles_nothing(tmp_path):
    seeds, out, card = 120, tmp_path / "out", tmp_path / "scheduler.json"
    (tmp_path / "suite.toml").write_text(DNF + f"seeds = {seeds}")
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        worker = ("dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        command = ("bench", tmp_path / "suite.toml", "--out", out, "--scheduler", address)

        first, driver = start(*worker), start("nporacle", *command)
        wait_until(lambda: stored(out) >= 5)
        (server,) = [child for child in psutil.Process(first.pid).children() if "-P" in child.cmdline()]
        first.kill()
        at_the_kill = stored(out)
        start(*worker)
        wait_until(lambda: stored(out) >= at_the_kill + 25)
        driver.kill()
        assert driver.wait() == -signal.SIGKILL
        assert stored(out) < seeds
        assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
        finished = run_cli(*command, timeout=PATIENCE)

    assert (finished.returncode, finished.stdout) == (0, f"{seeds} runs: {seeds} proved\n")
    assert "resuming" in finished.stderr
    frame = load(out)
    assert frame["seed"].tolist() == list(range(seeds))
    assert frame["equivalence"].tolist() == [direct_counts(seed)["equivalence"] for seed in range(seeds)]
    assert len((out / "results.csv").read_text().splitlines()) == seeds + 1


def test_two_drivers_cannot_share_a_folder(tmp_path):
    with Store.write(tmp_path), pytest.raises(InputError, match="another"), Store.write(tmp_path):
        pass


def test_a_refused_suite_leaves_the_stored_plan(tmp_path):
    suite = tmp_path / "suite.toml"
    suite.write_text(DNF + DNF.replace("width = 2", "width = 9"))
    with Store.write(tmp_path) as store:
        store.set_plan("old", "", [("key", {})])
    refused = run_cli("bench", suite, "--out", tmp_path)
    assert (refused.returncode, refused.stderr) == (
        2,
        f"nporacle: {suite}:8: 9 different inputs cannot be chosen from 5\n",
    )
    with Store.read(tmp_path) as store:
        assert (store.suite()[0], store.outcomes()) == ("old", {"pending": 1})
