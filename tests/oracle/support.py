"""Solvers and process checks for the oracle's tests."""

import subprocess

import pytest

from nporacle.oracle.registry import solver_names
from tests.support import needs_tool

EXECUTABLES = [
    pytest.param(f"exec:{command}", marks=needs_tool(command.split()[0]))
    for command in ("cadical -q", "picosat", "minisat")
]
EVERY_SOLVER = [*solver_names(), *EXECUTABLES]


def processes():
    """The parent and the state of every process but `ps`, by id."""
    with subprocess.Popen(["ps", "-A", "-o", "pid=,ppid=,stat="], stdout=subprocess.PIPE, text=True) as ps:
        rows = [line.split() for line in ps.stdout]
    return {int(pid): (int(parent), state) for pid, parent, state in rows if int(pid) != ps.pid}


def descendants(root):
    table, found = processes(), {root}
    while children := {pid for pid, (parent, _) in table.items() if parent in found} - found:
        found |= children
    return found - {root}


def add_random_clauses(oracle, rng, variables, count):
    oracle.new_variables(variables)
    clauses = [(rng.choice(variables, 3, replace=False) + 1) * rng.choice([-1, 1], 3) for _ in range(count)]
    oracle.add_clauses(clauses)
    return clauses
