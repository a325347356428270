"""Timing solvers on the same stored queries, and comparing their answers."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from nporacle.errors import InputError, SolverError, UsageError
from nporacle.formats.dimacs import Formula
from nporacle.oracle.answers import Verdict
from nporacle.oracle.dump import read_query
from nporacle.oracle.registry import SolverSpec, find_solver
from nporacle.oracle.session import Call, Solver
from nporacle.oracle.verification import Verifier
from nporacle.oracle.xor import normal_xor, xor_clauses
from nporacle.runtime.child import Crashed, Fork, ready
from nporacle.runtime.clock import cpu_seconds

__all__ = ["Replay", "Score", "replay"]

_SAT, _UNSAT = Verdict.SATISFIABLE.value, Verdict.UNSATISFIABLE.value
# The system's waits overflow not far above this.
_LONGEST_TIMEOUT = 1e6


@dataclass
class Score:
    """How one solver did on all the queries."""

    solver: str
    outcomes: Counter[str] = field(default_factory=Counter)
    """Of satisfiable, unsatisfiable, timeout, failed (a crash or a false model) and disputed."""
    seconds: float = 0.0
    """CPU time on the queries that it answered."""
    slowest: float = 0.0
    par2: float = 0.0
    """`seconds`, and twice the timeout for each other query."""


@dataclass
class Replay:
    """The scores, and every answer that failed or was disputed."""

    scores: list[Score]
    """Best first. A solver with a fault comes after those with none."""
    queries: int = 0
    trivial: int = 0
    """Files left out because they hold an empty clause or no variable, which no solver is ever asked."""
    faults: list[str] = field(default_factory=list)


class _Reply(NamedTuple):
    outcome: str
    seconds: float = 0.0
    reason: str = ""


def replay(
    folder: str | PathLike[str],
    solvers: Sequence[SolverSpec],
    timeout: float = 10,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Replay:
    """Give every .cnf file under `folder` to a fresh instance of each solver, for up to `timeout` seconds."""
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise UsageError(f"the timeout must be a positive number of seconds up to {_LONGEST_TIMEOUT:,.0f}")
    found = {solver.name: solver for solver in map(find_solver, solvers)}
    if not (paths := sorted(Path(folder).rglob("*.cnf"))):
        raise InputError(folder, "there are no .cnf files here; `nporacle learn --dump-queries DIR` writes them")
    result = Replay([Score(name) for name in found])
    with ExitStack() as stack:
        lanes = [stack.enter_context(closing(_Lane(solver))) for solver in found.values()]
        for done, path in enumerate(paths):
            progress(done, len(paths))
            query = read_query(path)
            plain, native = _call(query.plain, has_xor=False), _call(query.native, has_xor=True)
            if plain is None or native is None:
                result.trivial += 1
                continue
            # The solvers take turns on each query, so that other load on the machine falls on all alike.
            replies = [lane.ask(native if lane.solver.abilities.xor else plain, timeout) for lane in lanes]
            _judge(result, path, query.answer, replies, timeout)
    result.scores.sort(key=lambda score: (score.outcomes["failed"] + score.outcomes["disputed"] > 0, score.par2))
    return result


def _judge(result: Replay, path: Path, recorded: str | None, replies: list[_Reply], timeout: float) -> None:
    """A verified model settles a disagreement. Failing that, the recorded answer stands."""
    witness = next((s.solver for s, reply in zip(result.scores, replies, strict=True) if reply.outcome == _SAT), None)
    result.queries += 1
    if witness and recorded == _UNSAT:
        result.faults.append(f"{path}: recorded as unsatisfiable, but {witness} found a model")
    for score, (outcome, seconds, reason) in zip(result.scores, replies, strict=True):
        if outcome == _UNSAT and (witness or recorded == _SAT):
            against = f"{witness} found a model" if witness else "it is recorded as satisfiable"
            outcome, reason = "disputed", f"{score.solver} says unsatisfiable, but {against}"
        if reason:
            result.faults.append(f"{path}: {reason}")
        score.outcomes[outcome] += 1
        if outcome in (_SAT, _UNSAT):
            score.seconds, score.slowest = score.seconds + seconds, max(score.slowest, seconds)
        score.par2 += seconds if outcome in (_SAT, _UNSAT) else 2 * timeout


def _call(formula: Formula, has_xor: bool) -> Call | None:
    """The formula as the adapter would pass it on, or None if the adapter would answer by itself."""
    call = Call([list(dict.fromkeys(clause)) for clause in formula.clauses], [], [], None)
    fresh = count(formula.variables + 1)
    for variables, parity in (normal_xor(literals, True) for literals in formula.xors):
        if has_xor and len(variables) > 1:
            call.xors.append((variables, parity))
        else:
            call.clauses.extend(xor_clauses(variables, parity, fresh.__next__))
    highest = next(fresh) - 1
    call.clauses.append([highest, -highest])
    return call if highest and all(call.clauses) else None


class _Lane:
    """A solver in a child of its own, where it is timed without the cost of talking to it."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        solver.warm_up()
        self._child: Fork | None = None

    def ask(self, call: Call, timeout: float) -> _Reply:
        child = self._child = self._child or Fork(partial(_serve, self.solver))
        child.send(call)
        try:
            if ready([child.connection], timeout):
                return child.receive()
            reply = _Reply("timeout")
        except Crashed as ending:
            reply = _Reply("failed", reason=f"solver {self.solver.name!r} crashed ({ending})")
        self.close()
        return reply

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.stop()


def _serve(solver: Solver, connection: Connection) -> None:
    while True:
        call = connection.recv()
        try:
            connection.send(_solve(solver, call))
        except SolverError as error:
            connection.send(_Reply("failed", reason=str(error)))


def _solve(solver: Solver, call: Call) -> _Reply:
    verifier = Verifier(solver.name)
    verifier.add(call.clauses, call.xors)
    start = cpu_seconds(with_living=False)
    try:
        backend = solver.build()
        for clause in call.clauses:
            backend.add_clause(clause)
        for variables, parity in call.xors:
            backend.add_xor(variables, parity)
        reply = backend.solve([], None)
        seconds = cpu_seconds(with_living=False) - start
        if reply is not Verdict.UNSATISFIABLE:
            verifier.model(reply, [])
        backend.close()
    except SolverError:
        raise
    except Exception as error:
        raise SolverError(f"solver {solver.name!r} failed: {type(error).__name__}: {error}") from error
    return _Reply(_UNSAT if reply is Verdict.UNSATISFIABLE else _SAT, seconds)
