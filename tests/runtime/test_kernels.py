import os
import subprocess
import sys

import pytest

from tests.support import ROOT

HEAD = "from nporacle.runtime.kernels import kernel\n"


def run_python(folder, code, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    run = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
    assert run.stderr == ""
    return run.stdout.split()


@pytest.fixture
def package(tmp_path):
    (tmp_path / "loops").mkdir()
    (tmp_path / "loops/limits.py").write_text("STEP = 10\n")
    (tmp_path / "loops/inner.py").write_text(f"{HEAD}@kernel\ndef inner(x):\n    return x + 1\n")
    (tmp_path / "loops/outer.py").write_text(
        f"{HEAD}from loops.inner import inner\nfrom loops.limits import STEP\n"
        "@kernel\ndef outer(x):\n    return inner(x) * STEP\n"
    )
    return tmp_path


def test_the_cache_serves_until_another_file_changes(package):
    code = "from loops.outer import outer; print(outer(1), len(outer.stats.cache_hits))"
    assert [run_python(package, code) for _ in range(2)] == [["20", "0"], ["20", "1"]]
    (package / "loops/inner.py").write_text(f"{HEAD}@kernel\ndef inner(x):\n    return x + 2\n")
    assert run_python(package, code) == ["30", "0"]
    (package / "loops/limits.py").write_text("STEP = 100\n")
    assert run_python(package, code) == ["300", "0"]


def test_no_folder_for_a_cache(package):
    # A file in a folder's place stops even the superuser.
    blocked = package / "loops/__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert run_python(package, "from loops.outer import outer; print(outer(1))", **homes) == ["20"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGALRM"])
def test_a_signal_waits_for_the_compiler(package, name):
    code = f"""
import signal
from numba.core import event
from loops.outer import outer

class Interrupter(event.Listener):
    def on_start(self, _): signal.raise_signal(signal.{name})
    def on_end(self, _): pass

signal.signal(signal.{name}, signal.default_int_handler)
try:
    with event.install_listener("numba:compile", Interrupter()):
        outer(1)
except KeyboardInterrupt:
    print(len(outer.signatures), outer(1), signal.getsignal(signal.{name}) is signal.default_int_handler)
"""
    assert run_python(package, code) == ["1", "20", "True"]


def test_nothing_else_calls_the_compiler():
    callers = [path.name for path in (ROOT / "nporacle").rglob("*.py") if "jit(" in path.read_text()]
    assert callers == ["kernels.py"]
