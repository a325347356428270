"""Learning with no class: each output meets the learners in turn, under budgets that grow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nporacle.circuits import Bits, all_points
from nporacle.diagrams import Diagram
from nporacle.diagrams.field import Field
from nporacle.learners.algebraic.automaton import learn_output
from nporacle.learners.algebraic.evidence import Evidence
from nporacle.learners.algebraic.growth import Grown, Reordering, Sapling, grow
from nporacle.learners.auto.finishing import Finisher
from nporacle.learners.auto.implicants import learn_cover
from nporacle.learners.auto.workers import run_jobs
from nporacle.learners.base import Context, Learned, Status
from nporacle.ledger import BudgetSpent

__all__ = ["learn_freely"]

# A whole truth table is asked for if it has at most this many rows for each output.
_ROWS_PER_OUTPUT, _TABLE_INPUTS = 128, 16
_EXHAUSTED = "Some outputs have no decision diagram, cover or automaton small enough to be learned."


@dataclass(frozen=True)
class _Stage:
    work: int
    """For a decision diagram, in membership queries."""
    resumes: bool = False
    """Whether it goes on from the last hypothesis. If not, it starts afresh from another background."""
    reordering: Reordering = "sifting"
    rank: int = 0
    """For automata, which are tried if the diagram fails."""
    terms: int = 0
    """Likewise for a DNF and a CNF."""
    density: float = 0
    """It skips an output if less of its hypothesis than this is decisions. Parities make nearly every node one."""


# The first stage's work grows with the square of the inputs, which is what a long thin diagram takes.
_FIRST_WORK, _WORK_PER_PAIR, _MOST_FIRST_WORK = 1 << 18, 16, 1 << 21
_STAGES = (
    _Stage(1 << 20, reordering="linear", density=0.8),
    _Stage(1 << 22, resumes=True, terms=256),
    _Stage(1 << 22),
    _Stage(1 << 20, reordering="linear", rank=32),
    _Stage(1 << 24, resumes=True),
    _Stage(1 << 22),
    _Stage(1 << 26, resumes=True),
    _Stage(1 << 23, rank=96, terms=2048),
    _Stage(1 << 28, resumes=True),
    _Stage(1 << 25, rank=256, terms=8192),
    _Stage(1 << 31, resumes=True),
)
_LONG_WORK = 1 << 24
_PRIMES = (2, 3, 5)
_BACKGROUNDS = 8


@dataclass(frozen=True)
class _Attempt:
    """How far an output has come."""

    output: int
    state: Grown | Sapling | None = None
    points: Bits | None = None
    labels: Bits | None = None
    """The counterexamples of the latest stage, and every output's value on them."""


def _suits(stage: _Stage, attempt: _Attempt) -> bool:
    state = attempt.state
    return not isinstance(state, Sapling) or state.diagram.decisions >= stage.density * state.diagram.nodes


def learn_freely(context: Context) -> Iterator[Learned]:
    finisher, rows = Finisher(context), 1 << min(context.teacher.inputs, _TABLE_INPUTS + 1)
    if rows <= min(_ROWS_PER_OUTPUT * len(context.outputs), 1 << _TABLE_INPUTS, context.ledger.remaining("membership")):
        yield from _tabulate(context, finisher)
    else:
        try:
            yield from _run_stages(context, finisher)
        except BudgetSpent:
            yield from finisher.finish()
            raise
    yield from finisher.finish()


def _tabulate(context: Context, finisher: Finisher) -> Iterator[Learned]:
    table = context.teacher.membership(all_points(context.teacher.inputs))
    for output in context.outputs:
        diagram = Diagram.of_table(table[:, [output]]).trimmed()
        learned = Learned(
            (output,), Status.PROVED, diagram.circuit(context.teacher.inputs), details={"learner": "table"}
        )
        finisher.add(learned, diagram)
        yield learned


def _run_stages(context: Context, finisher: Finisher) -> Iterator[Learned]:
    evidence = Evidence(context)
    attempts = {output: _Attempt(output) for output in context.outputs}

    def absorb(attempt: _Attempt) -> None:
        attempts[attempt.output] = attempt
        if attempt.points is not None and attempt.labels is not None:
            evidence.add(attempt.points, attempt.labels)
        if isinstance(attempt.state, Grown):
            del attempts[attempt.output]
            if attempt.state.diagram is not None:
                evidence.diagrams.append(attempt.state.diagram)
                finisher.add(attempt.state.learned, attempt.state.diagram)

    first = _Stage(min(_FIRST_WORK + _WORK_PER_PAIR * context.teacher.inputs**2, _MOST_FIRST_WORK), resumes=True)
    for stage in (first, *_STAGES):
        # A deadline or Ctrl-C leaves no time to finish, so that is done before each long stage.
        if stage.work >= _LONG_WORK:
            yield from finisher.finish()
        # Easy outputs gain more from sharing every answer than from other cores.
        crew = replace(context, may_fork=False) if stage is first else context
        jobs = [attempt for attempt in attempts.values() if _suits(stage, attempt)]
        for attempt in run_jobs(crew, jobs, partial(_attempt, evidence, stage), absorb):
            if isinstance(attempt.state, Grown):
                yield attempt.state.learned
        if not attempts:
            return
    for output in attempts:
        yield Learned((output,), Status.BUDGET, notes=[_EXHAUSTED])


def _attempt(shared: Evidence, stage: _Stage, context: Context, last: _Attempt) -> _Attempt:
    evidence, output, known = shared.copy(), last.output, len(shared.points)
    start = earlier = last.state if isinstance(last.state, Sapling) else None
    if not stage.resumes:
        point = _sensitive_point(context, evidence, last)
        start = Sapling(Diagram.constant(context.teacher.membership(point[None])[0, output]), point)
    state = grow(context, evidence, output, stage.work, start, stage.reordering)
    if isinstance(state, Grown):
        state = replace(state, learned=_won_by("obdd", state.learned))
    else:
        if earlier is not None and not stage.resumes:
            # The better order is the one that got through more variables.
            state = max(earlier, state, key=lambda sapling: len(sapling.diagram.order))
        if (learned := _try_others(context, evidence, output, stage, state.diagram.order)) is not None:
            state = Grown(learned, None)
    return _Attempt(output, state, evidence.points[known:].copy(), evidence.labels[known:].copy())


def _try_others(context: Context, evidence: Evidence, output: int, stage: _Stage, order: list[int]) -> Learned | None:
    for value in (True, False) if stage.terms else ():
        if (learned := learn_cover(context, evidence, output, value, stage.terms)) is not None:
            return _won_by("implicants", learned)
    order = list(dict.fromkeys([*order, *range(context.teacher.inputs)]))
    for prime in _PRIMES if stage.rank else ():
        if (learned := learn_output(context, evidence, output, Field(prime), order, stage.rank)) is not None:
            return _won_by("automaton", learned)
    return None


def _won_by(name: str, learned: Learned) -> Learned:
    """A winner's bounds say nothing of the queries that the others asked."""
    return replace(learned, bounds={}, details={"learner": name, **learned.details})


def _sensitive_point(context: Context, evidence: Evidence, last: _Attempt) -> Bits:
    """Of some counterexamples and other known points, the one at which most single inputs change the output."""
    points = evidence.points[context.rng.integers(len(evidence.points), size=_BACKGROUNDS)]
    if last.points is not None:
        points = np.vstack([points, last.points])[-2 * _BACKGROUNDS :]
    flips = np.eye(context.teacher.inputs + 1, context.teacher.inputs, -1, np.bool_)
    values = (context.teacher.membership(point ^ flips)[:, last.output] for point in points)
    return points[np.argmax([np.count_nonzero(column != column[0]) for column in values])]
