"""`learn`: joins a target, a teacher and a learner."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from nporacle.api.binding import TargetSpec, bind_sketch, make_target, select_outputs
from nporacle.api.result import Interrupted, Result
from nporacle.api.run import Run
from nporacle.circuits import Circuit
from nporacle.encodings import ConceptClass, parse_class
from nporacle.errors import NporacleError, UsageError
from nporacle.formats import read_circuit
from nporacle.learners.base import Context, Progress
from nporacle.learners.registry import DEFAULT_LEARNER, find_learner, make_parameters, names_that, parameter_names
from nporacle.ledger import BudgetSpent, Ledger, Queries
from nporacle.oracle import Oracles, SolverSpec
from nporacle.oracle.dump import Dump
from nporacle.spectra.product import Bias, Product
from nporacle.targets.journal import JournalledTarget
from nporacle.teachers.assembly import TEACHERS, Classroom
from nporacle.teachers.cache import CachedTeacher
from nporacle.teachers.counted import CountedTeacher
from nporacle.teachers.interface import Teacher
from nporacle.teachers.noise import NoisyTeacher
from nporacle.teachers.sampled import Checking

__all__ = ["learn"]


def learn(
    target: TargetSpec,
    *,
    learner: str = DEFAULT_LEARNER,
    concept_class: ConceptClass | str | None = None,
    sketch: str | PathLike[str] | Circuit | None = None,
    unknowns: str | None = None,
    inputs: int | Sequence[str] | None = None,
    vectorized: bool = False,
    journal: str | PathLike[str] | None = None,
    outputs: Sequence[str] | None = None,
    teacher: str = "random",
    bias: Bias | None = None,
    noise: float = 0,
    solver: SolverSpec | None = None,
    dump_queries: str | PathLike[str] | None = None,
    seed: int = 0,
    timeout: float | None = None,
    max_queries: Mapping[str, int] | None = None,
    checks: int = Checking.checks,
    check_epsilon: float | None = None,
    check_delta: float | None = None,
    progress: Callable[[Progress, Queries], None] | None = None,
    **parameters: Any,
) -> Result:
    """Learn a hidden function from its answers to queries. docs/python.md describes every argument.

    `target` is a netlist file, a formula, a `Circuit`, a `Target`, or a function of `inputs` bits. Further keywords
    are the learner's parameters. Raises `NporacleError` for bad input, and `Interrupted` on Ctrl-C; both carry the
    outputs learned so far.

    >>> result = learn(lambda x: x[0] and not x[5], inputs=8, learner="halving", concept_class="dnf:2")
    >>> result.status.value, result.circuit.simulate([[1, 0, 0, 0, 0, 0, 0, 0], [1] * 8]).tolist()
    ('proved', [[True], [False]])
    """
    ledger = Ledger(timeout, max_queries)
    if seed < 0:
        raise UsageError("the seed cannot be negative")
    algorithm, make_examiner = find_learner(learner), TEACHERS.find(teacher)
    own = (
        [] if algorithm.parameters_need_class and concept_class is None and sketch is None else parameter_names(learner)
    )
    checking = _checking(own, parameters, checks, check_epsilon, check_delta)
    _check_examples(learner, teacher, checking, bias, noise)
    settings = make_parameters(learner, parameters)
    concepts = _concept_class(learner, concept_class, sketch is not None, unknowns)
    netlist = sketch if sketch is None or isinstance(sketch, Circuit) else read_circuit(sketch, unknowns=True)
    box = make_target(target, inputs, vectorized)
    if journal is not None:
        box = JournalledTarget(box, Path(journal))
    dump = None if dump_queries is None else Dump(Path(dump_queries))
    learner_rng, teacher_rng = np.random.default_rng(seed).spawn(2)
    run = Run()

    def result() -> Result:
        circuit, entries = run.assemble(box.name if netlist is None else netlist.name)
        return Result(
            circuit,
            entries,
            ledger.queries,
            run.bounds(),
            ledger.oracle_calls,
            learner,
            None if concepts is None else str(concepts),
            teacher,
            oracles.name,
            seed,
            ledger.seconds,
            None if box.circuit is None else box.circuit.cone(run.outputs).gates,
            box.replayed if isinstance(box, JournalledTarget) else None,
            run.notes(),
            noise,
            run.bias,
        )

    with ExitStack() as stack:
        oracles = stack.enter_context(Oracles(solver, ledger, dump=dump))
        teacher_oracles = stack.enter_context(Oracles(None, ledger, "teacher_np"))
        stack.callback(box.close)
        try:
            box.open(ledger)
            run.input_names, run.output_names = box.input_names, box.output_names
            if netlist is not None:
                concepts, run.input_names, run.output_names = bind_sketch(netlist, unknowns, box, outputs)
            run.outputs = select_outputs(run.output_names, outputs)
            distribution = Product(len(run.input_names), 0.5 if bias is None else bias)
            run.bias = None if bias is None else distribution.means.tolist()
            room = Classroom(box, len(run.outputs), concepts, checking, teacher_oracles, teacher_rng, distribution)
            run.examiner = examiner = make_examiner(room)
            counted = CountedTeacher(box, examiner, room.checker, ledger, teacher_rng, distribution)
            asked: Teacher = NoisyTeacher(counted, noise, teacher_rng) if noise else counted
            if algorithm.caches:
                asked = CachedTeacher(asked)

            def report(step: Progress) -> None:
                if progress is not None:
                    progress(step, ledger.queries)

            may_fork = box.is_pure and asked.is_exact and not ledger.limits
            context = Context(
                asked,
                run.outputs,
                concepts,
                oracles,
                ledger,
                learner_rng,
                report,
                may_fork,
                run.input_names,
                run.output_names,
            )
            for learned in algorithm.run(context, settings):
                run.learned |= dict.fromkeys(learned.outputs, learned)
            if bias is not None and not distribution.is_uniform and not ledger.queries.example:
                run.closing_note = "The learner drew no examples, so the bias played no part."
            elif teacher != "random" and not ledger.queries.equivalence:
                run.closing_note = f"The learner asked no equivalence query, so the teacher {teacher!r} played no part."
        except BudgetSpent as reason:
            run.closing_note = f"Stopped: {reason}."
        except KeyboardInterrupt:
            cause = "interrupted" if monotonic() < ledger.deadline else "the time limit was reached"
            run.closing_note = f"Stopped: {cause}."
            raise Interrupted(result()) from None
        except NporacleError as error:
            error.result = result()
            raise
    return result()


def _check_examples(learner: str, teacher: str, checking: Checking, bias: Bias | None, noise: float) -> None:
    """Refuse a way of making examples, or of testing, that the learner would not honour."""
    if not 0 <= noise < 0.5:
        raise UsageError(f"the noise rate must be at least 0 and below 0.5, not {noise}")
    algorithm = find_learner(learner)
    if noise and not algorithm.takes_noise:
        raise UsageError(f"{learner} trusts every label; with noise, use one of {names_that('takes_noise')}")
    if algorithm.tests_itself:
        if teacher != "random" or checking != Checking():
            raise UsageError(f"{learner} sizes its own tests from epsilon and delta, and takes no teacher or checks")
    elif bias is not None and teacher != "pac" and not algorithm.takes_bias:
        raise UsageError(f"a bias shapes random examples, and {learner} draws none unless the teacher is pac")


def _checking(
    own: list[str], parameters: dict[str, Any], checks: int, epsilon: float | None, delta: float | None
) -> Checking:
    """A learner with no ε or δ of its own passes those on to the tests of its hypotheses."""
    if epsilon is None and "epsilon" not in own:
        epsilon = parameters.pop("epsilon", None)
    if delta is None and "delta" not in own:
        delta = parameters.pop("delta", None)
    return Checking(checks, epsilon, Checking.delta if delta is None else delta)


def _concept_class(
    learner: str, given: ConceptClass | str | None, has_sketch: bool, unknowns: str | None
) -> ConceptClass | None:
    algorithm = find_learner(learner)
    if unknowns is not None and not has_sketch:
        raise UsageError("unknowns belong to a sketch, and there is none")
    if has_sketch and given is not None:
        raise UsageError("a sketch is the concept class; give one or the other")
    if (has_sketch or given is not None) and not algorithm.takes_class:
        raise UsageError(f"the learner {learner} takes no concept class or sketch")
    if given is None and not has_sketch:
        given = algorithm.default_class
    if not isinstance(given, str | ConceptClass | None):
        raise UsageError(f"a concept class is a name or a ConceptClass instance, such as DNF(terms=2), not {given!r}")
    return parse_class(given) if isinstance(given, str) else given
