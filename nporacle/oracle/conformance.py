"""Tests that any back end must pass. Wrong models are caught in every run; a wrong UNSAT can only be caught here."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from nporacle.circuits import Bits, all_points
from nporacle.errors import SolverError
from nporacle.ledger import BudgetSpent, Ledger
from nporacle.oracle.adapter import Oracle, Oracles
from nporacle.oracle.answers import Verdict
from nporacle.oracle.registry import SolverSpec, find_solver

__all__ = ["CheckResult", "add_pigeonhole", "check_solver"]

_PURPOSE = "conformance"
# Every check is easy, so a solver that takes this long has hung.
_CHECK_SECONDS = 60
# The deadline that is tested, and how late a loaded machine may make it.
_DEADLINE_SECONDS = 0.2
_ALLOWED_OVERRUN_SECONDS = 2
# Out of reach of any solver that works by resolution.
_HARD_HOLES = 14


@dataclass(frozen=True)
class CheckResult:
    """`failure` is None if the check passed."""

    name: str
    failure: str | None


class _Failure(Exception):
    pass


def check_solver(spec: SolverSpec, seed: int = 0, sequences: int = 40) -> Iterator[CheckResult]:
    """Run the checks that apply to a solver, each against an answer known independently."""
    solver = find_solver(spec)
    solver.warm_up()
    checks: dict[str, Callable[[Oracles], None]] = {
        "edge cases": _edge_cases,
        "random sequences": partial(_random_sequences, seed, sequences),
        "enumeration": _enumeration,
        "pigeonhole": _pigeonhole,
        "reproducibility": partial(_reproducibility, seed),
    }
    if solver.abilities.conflict_budget:
        checks["conflict budget"] = _conflict_budget
    # A crash must be reported, so nothing runs in this process.
    for name, check in checks.items():
        yield _run(name, check, Oracles(replace(solver, punctual=False), Ledger(_CHECK_SECONDS)))
    yield _run("deadline", _deadline, Oracles(replace(solver, punctual=False), Ledger(_DEADLINE_SECONDS)))


def add_pigeonhole(oracle: Oracle, pigeons: int, holes: int, guard: tuple[int, ...] = ()) -> None:
    """Every pigeon has a hole to itself, unless a literal of `guard` is true. Hard to refute with a hole too few."""
    seats = [oracle.new_variables(holes) for _ in range(pigeons)]
    oracle.add_clauses([*row, *guard] for row in seats)
    oracle.add_clauses([-a, -b] for hole in zip(*seats, strict=True) for a, b in combinations(hole, 2))


def _run(name: str, check: Callable[[Oracles], None], oracles: Oracles) -> CheckResult:
    try:
        with oracles:
            check(oracles)
    except BudgetSpent:
        return CheckResult(name, f"no answer within {_CHECK_SECONDS} seconds")
    except (SolverError, _Failure) as error:
        return CheckResult(name, str(error))
    return CheckResult(name, None)


class _Twin:
    """An oracle beside the list of its formula's models, found by brute force."""

    def __init__(self, oracle: Oracle, variables: int) -> None:
        self._oracle = oracle
        self._variables = oracle.new_variables(variables)
        self._models = all_points(variables)
        self._calls: list[str] = []

    def add_clause(self, literals: list[int]) -> None:
        self._calls.append(f"clause {literals}")
        self._oracle.add_clause(literals)
        self._models = self._models[self._values(literals).any(axis=1)]

    def add_xor(self, literals: list[int], parity: bool) -> None:
        self._calls.append(f"xor {literals} = {parity:d}")
        self._oracle.add_xor(literals, parity)
        self._models = self._models[self._values(literals).sum(axis=1) % 2 == parity]

    def solve(self, assumptions: list[int]) -> Bits | None:
        self._calls.append(f"solve {assumptions}")
        expected = self._models[self._values(assumptions).all(axis=1)]
        model = self._oracle.find(assumptions, purpose=_PURPOSE)
        if model is None:
            if len(expected):
                raise _Failure(f"UNSAT, though there is a model, after: {'; '.join(self._calls)}")
            return None
        values = model.values(self._variables)
        if not (expected == values).all(axis=1).any():
            raise _Failure(f"a wrong model after: {'; '.join(self._calls)}")
        return values

    def _values(self, literals: list[int]) -> Bits:
        signed = np.array(literals, np.intp)
        return self._models[:, np.abs(signed) - 1] == (signed > 0)


def _edge_cases(oracles: Oracles) -> None:
    formulas: list[list[list[int]]] = [[], [[]], [[1]], [[1], [-1]], [[1, -1]], [[2, 2], [-2, -2, 1]]]
    for clauses in formulas:
        with oracles.open() as oracle:
            twin = _Twin(oracle, 3)
            for clause in clauses:
                twin.add_clause(clause)
            for assumptions in ([3], [-1, -1], [2, -2], [], [-3, 1]):
                twin.solve(assumptions)


def _random_sequences(seed: int, sequences: int, oracles: Oracles) -> None:
    for sequence_seed in range(seed, seed + sequences):
        try:
            _random_sequence(sequence_seed, oracles)
        except (SolverError, _Failure) as error:
            raise _Failure(f"with seed {sequence_seed}: {error}") from error


def _random_sequence(seed: int, oracles: Oracles) -> list[list[bool] | None]:
    rng = np.random.default_rng(seed)
    variables = int(rng.integers(2, 13))

    def literals(fewest: int, most: int) -> list[int]:
        count = rng.integers(fewest, most + 1)
        return (rng.integers(1, variables + 1, count) * rng.choice([-1, 1], count)).tolist()

    answers = []
    with oracles.open(xor=True) as oracle:
        twin = _Twin(oracle, variables)
        for _ in range(8):
            for _ in range(rng.integers(variables // 2 + 1)):
                twin.add_clause(literals(2, 4))
            if rng.random() < 0.4:
                twin.add_xor(literals(1, 10), bool(rng.integers(2)))
            values = twin.solve(literals(0, 3))
            answers.append(None if values is None else values.tolist())
    return answers


def _enumeration(oracles: Oracles) -> None:
    with oracles.open(xor=True) as oracle:
        twin = _Twin(oracle, 7)
        twin.add_xor([1, -2, 3, 4, 5, 6, -7], True)
        twin.add_xor([2, 3, 5, 7], False)
        twin.add_clause([1, 2])
        while (values := twin.solve([])) is not None:
            twin.add_clause([-variable if value else variable for variable, value in enumerate(values, 1)])


def _pigeonhole(oracles: Oracles) -> None:
    for pigeons, expected in ((5, Verdict.SATISFIABLE), (6, Verdict.UNSATISFIABLE)):
        with oracles.open() as oracle:
            add_pigeonhole(oracle, pigeons, 5)
            _expect(expected, oracle.solve(purpose=_PURPOSE).verdict, f"{pigeons} pigeons in 5 holes")


def _reproducibility(seed: int, oracles: Oracles) -> None:
    for sequence_seed in range(seed, seed + 3):
        if _random_sequence(sequence_seed, oracles) != _random_sequence(sequence_seed, oracles):
            raise _Failure(f"with seed {sequence_seed}: the same calls gave different models")


def _conflict_budget(oracles: Oracles) -> None:
    with oracles.open() as oracle:
        excuse = oracle.new_variable()
        add_pigeonhole(oracle, _HARD_HOLES + 1, _HARD_HOLES, (excuse,))
        if oracle.solve([-excuse], purpose=_PURPOSE, conflicts=50).verdict is Verdict.SATISFIABLE:
            raise _Failure("a model of an unsatisfiable formula")
        add_pigeonhole(oracle, 7, 6)
        _expect(Verdict.UNSATISFIABLE, oracle.solve([excuse], purpose=_PURPOSE).verdict, "the call after a budget")


def _deadline(oracles: Oracles) -> None:
    with oracles.open() as oracle:
        add_pigeonhole(oracle, _HARD_HOLES + 1, _HARD_HOLES)
        try:
            _expect(Verdict.UNSATISFIABLE, oracle.solve(purpose=_PURPOSE).verdict, "too many pigeons")
        except BudgetSpent:
            if (overrun := time.monotonic() - oracles.ledger.deadline) > _ALLOWED_OVERRUN_SECONDS:
                raise _Failure(f"it stopped {overrun:.1f} seconds late") from None


def _expect(expected: Verdict, verdict: Verdict, question: str) -> None:
    if verdict is not expected:
        raise _Failure(f"{question}: {verdict.value} in place of {expected.value}")
