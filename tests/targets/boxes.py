"""Small programs to stand in for black boxes."""

import sys
import textwrap
import time
from contextlib import closing, contextmanager
from pathlib import Path

from nporacle.ledger import Ledger


def script(folder, body):
    path = folder / "box.py"
    path.write_text("import os, subprocess, sys, time\n" + textwrap.dedent(body))
    return [sys.executable, "-I", "-S", str(path)]


@contextmanager
def opened(target, ledger=None):
    with closing(target):
        target.open(ledger or Ledger())
        yield target


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True
