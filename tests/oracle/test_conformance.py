import random
import subprocess
from pathlib import Path

import pycosat
import pytest

from nporacle.oracle import Abilities, Backend, Verdict
from nporacle.oracle.conformance import check_solver
from tests.oracle.support import EVERY_SOLVER
from tests.support import needs, needs_tool


def failures(solver, **options):
    return {result.name: result.failure for result in check_solver(solver, **options) if result.failure}


class Sound(Backend):
    abilities = Abilities(incremental=True)

    def __init__(self):
        self.clauses = []

    def add_clause(self, literals):
        self.clauses.append(literals)

    def solve(self, assumptions, conflicts):
        reply = pycosat.solve(self.clauses + [[literal] for literal in assumptions])
        return Verdict.UNSATISFIABLE if reply == "UNSAT" else reply


class KeepsAssumptions(Sound):
    def solve(self, assumptions, conflicts):
        self.clauses += [[literal] for literal in assumptions]
        return super().solve([], conflicts)


class Moody(Sound):
    def solve(self, assumptions, conflicts):
        reply = super().solve([*assumptions, random.SystemRandom().choice([-1, 1])], conflicts)
        return super().solve(assumptions, conflicts) if reply is Verdict.UNSATISFIABLE else reply


@pytest.mark.parametrize("solver", [*EVERY_SOLVER, Sound])
def test_every_solver_conforms(solver):
    assert failures(solver, sequences=10) == {}


@needs(any(Path("/usr/lib").rglob("libcadical.a")), "libcadical-dev")
@needs_tool("g++")
def test_an_ipasir_library_conforms(tmp_path):
    library = tmp_path / "libsolver.so"
    # Naming one symbol pulls CaDiCaL's IPASIR interface out of its static library.
    command = ["g++", "-shared", "-o", library, "-Wl,-u,ipasir_init", "-l:libcadical.a"]
    subprocess.run(command, check=True)
    assert failures(f"ipasir:{library}", sequences=10) == {}


def test_a_wrong_unsat_is_reported_with_a_seed_that_replays_it():
    failure = failures(KeepsAssumptions, seed=100)["random sequences"]
    assert "UNSAT, though there is a model" in failure
    seed = int(failure.split()[2].rstrip(":"))
    assert failures(KeepsAssumptions, seed=seed, sequences=1)["random sequences"] == failure


def test_a_solver_that_is_not_reproducible_is_reported():
    assert list(failures(Moody, sequences=1)) == ["reproducibility"]
