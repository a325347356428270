"""`learn` for recorded rows: hold some out, fit the rest, and say how the result does on each."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError
from scipy.special import betaincinv

from nporacle.api.observations import Observations, WordList
from nporacle.api.result import Interrupted, OutputResult, Result
from nporacle.circuits import Circuit
from nporacle.circuits.bits import pack_rows
from nporacle.encodings import ConceptClass, parse_class
from nporacle.errors import UsageError, unknown_name
from nporacle.learners.base import Progress, Status
from nporacle.learners.observed.base import Rows
from nporacle.learners.observed.exact import smallest_concept
from nporacle.learners.observed.selection import FEWEST_ROWS_TO_SPLIT, METHODS, best_hypothesis
from nporacle.ledger import BudgetSpent, Ledger, Queries
from nporacle.oracle import Oracles, SolverSpec
from nporacle.oracle.dump import Dump
from nporacle.teachers.interface import Approximation

__all__ = ["Parameters", "learn_from_observations"]

_DISTRIBUTION = "new inputs that arise as the recorded ones did"
# A tenth of the rows is held out, but a fifth until that makes this many.
_ENOUGH_HELD_OUT = 200


@dataclass(frozen=True)
class Parameters:
    """What the user may set."""

    holdout: Annotated[float, Field(ge=0, le=0.9)] | None = None
    """The share of the distinct inputs that is kept from the learners, to measure the result."""
    delta: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The chance that those rows mislead about an output."""
    contradictions: Literal["refuse", "majority"] = "refuse"


def learn_from_observations(
    target: Observations | str | PathLike[str],
    *,
    learner: str = "auto",
    concept_class: ConceptClass | str | None = None,
    inputs: WordList = None,
    returns: WordList = None,
    outputs: Sequence[str] | None = None,
    solver: SolverSpec | None = None,
    dump_queries: str | PathLike[str] | None = None,
    seed: int = 0,
    timeout: float | None = None,
    max_queries: Mapping[str, int] | None = None,
    progress: Callable[[Progress, Queries], None] | None = None,
    **parameters: Any,
) -> Result:
    """As `learn`, whose other arguments are refused by name. docs/observations.md describes the result."""
    ledger, settings = Ledger(timeout, max_queries), _settings(parameters)
    methods, concepts = _learners(learner, concept_class)
    outputs = [outputs] if isinstance(outputs, str) else outputs
    if not isinstance(target, Observations):
        target = Observations.read(target, outputs or (), inputs, returns)
    elif inputs is not None or returns is not None:
        raise UsageError("give `inputs` and `returns` to Observations itself")
    names, wanted = target.table.output_names, _wanted(target.table.output_names, outputs)
    distinct = _Distinct(target, np.random.default_rng(seed))
    distinct.check(wanted, settings.contradictions == "majority")
    circuit = Circuit(target.table.input_names, "top" if target.path is None else target.path.stem)
    entries = {output: OutputResult(names[output], Status.BUDGET) for output in wanted}
    stop: BaseException | None = None

    def fit(output: int, oracles: Oracles) -> OutputResult:
        def report(stage: str) -> None:
            if progress is not None:
                progress(Progress((output,), 1, stage), ledger.queries)

        unseen, fitted = distinct.split(output, held_out)
        if concepts is None:
            hypothesis, details = best_hypothesis(fitted, methods, len(fitted) == 1 << fitted.inputs, oracles, report)
        else:
            hypothesis, details = smallest_concept(concepts, fitted, oracles, report=report)
        if hypothesis is None:
            # The parities and symmetric functions are classes too. The other learners only gave up.
            is_proof = concepts is not None or learner in ("parity", "symmetric")
            return OutputResult(names[output], Status.NO_CONCEPT if is_proof else Status.BUDGET, None, details)
        entry = _measured(names[output], hypothesis, details, fitted, unseen, settings.delta)
        circuit.add_output(circuit.include(hypothesis, circuit.inputs)[0], names[output])
        return entry

    held_out = _held_out(len(distinct.order), len(circuit.inputs), settings.holdout)
    with Oracles(solver, ledger, dump=None if dump_queries is None else Dump(Path(dump_queries))) as oracles:
        try:
            ledger.charge("example", len(distinct.order) - held_out)
            ledger.charge("check", held_out)
            for output in wanted:
                entries[output] = fit(output, oracles)
        except (BudgetSpent, KeyboardInterrupt) as reason:
            stop = reason
    notes = [*target.table.notes, *distinct.notes, *_notes(list(entries.values()))]
    if oracles.is_watched and not ledger.queries.np:
        notes.append("The learner never called the SAT solver.")
    if stop is not None:
        cause = str(stop) or (
            "interrupted" if timeout is None or ledger.seconds < timeout else "the time limit was reached"
        )
        notes.append(f"Stopped: {cause}.")
    result = Result(
        circuit=circuit,
        outputs=list(entries.values()),
        queries=ledger.queries,
        bounds=Counter(),
        oracle_calls=ledger.oracle_calls,
        learner=learner,
        concept_class=None if concepts is None else str(concepts),
        teacher="observations",
        solver=oracles.name,
        seed=seed,
        seconds=ledger.seconds,
        original_gates=None,
        replayed=None,
        notes=notes,
        log2_class_size=ledger.log2_class_size,
    )
    if isinstance(stop, KeyboardInterrupt):
        raise Interrupted(result)
    return result


class _Distinct:
    """The distinct inputs, in random order. A repeat counts once, so no row held out is one that was also fitted."""

    def __init__(self, observations: Observations, rng: np.random.Generator) -> None:
        self._observations, self._table = observations, observations.table
        packed = pack_rows(self._table.points)
        keys = packed.view(np.dtype((np.void, packed.itemsize * packed.shape[1]))).ravel()
        _, first, self._groups = np.unique(keys, return_index=True, return_inverse=True)
        self.order = rng.permutation(len(first))
        self._points = self._table.points[first[self.order]]
        repeats = len(keys) - len(first)
        self.notes = [f"{repeats:,} of the {len(keys):,} rows repeat an input, which counts once."] * bool(repeats)

    def check(self, outputs: list[int], by_majority: bool) -> None:
        """Refuse, before any long work, an output with no label or with two for one input."""
        for output in outputs:
            name, labelled = self._table.output_names[output], self._table.labelled[:, output]
            if not labelled.any():
                raise UsageError(f"no row has a value for the output {name!r}")
            if not labelled.all():
                self.notes.append(f"{(~labelled).sum():,} rows have no value for {name.partition('[')[0]!r}.")
            zeros, ones = self._votes(output)
            disputed = (zeros > 0) & (ones > 0)
            if disputed.any() and not by_majority:
                rows = np.flatnonzero(disputed[self._groups] & labelled)
                rows = rows[self._groups[rows] == self._groups[rows[0]]]
                labels = self._table.labels[rows, output]
                raise self._observations.contradiction(rows[0], rows[labels != labels[0]][0], name)
            if disputed.any():
                self.notes.append(f"Rows disagree on {name!r} at {disputed.sum():,} inputs; the majority was taken.")
        self.notes = list(dict.fromkeys(self.notes))

    def split(self, output: int, held_out: int) -> tuple[Rows, Rows]:
        """The rows held out and the rest, of those that have a label."""
        zeros, ones = (votes[self.order] for votes in self._votes(output))
        known = zeros + ones > 0
        rows = Rows(self._points if known.all() else self._points[known], (ones > zeros)[known])
        cut = min(int(known[:held_out].sum()), len(rows) - 1)
        return rows[:cut], rows[cut:]

    def _votes(self, output: int) -> tuple[np.ndarray, np.ndarray]:
        labels, labelled = self._table.labels[:, output], self._table.labelled[:, output]
        zeros, ones = (np.bincount(self._groups[labelled & it], minlength=len(self.order)) for it in (~labels, labels))
        return zeros, ones


def _held_out(rows: int, inputs: int, share: float | None) -> int:
    """None by default if the rows are few, or are a whole truth table."""
    if share is not None:
        return int(share * rows)
    return (
        0 if rows < FEWEST_ROWS_TO_SPLIT or rows == 1 << inputs else min(rows // 5, max(rows // 10, _ENOUGH_HELD_OUT))
    )


def _measured(
    name: str, hypothesis: Circuit, details: dict[str, Any], fitted: Rows, unseen: Rows, delta: float
) -> OutputResult:
    """The ε is Clopper and Pearson's bound. The unseen rows played no part in choosing the hypothesis."""
    details |= {"fitted_rows": len(fitted), "fitted_error": len(fitted.mistakes(hypothesis)) / len(fitted)}
    if not len(unseen):
        return OutputResult(name, Status.APPROXIMATE, None, details | {"unseen_rows": 0})
    wrong = len(unseen.mistakes(hypothesis))
    epsilon = 1.0 if wrong == len(unseen) else float(betaincinv(wrong + 1, len(unseen) - wrong, 1 - delta))
    details |= {"unseen_rows": len(unseen), "error": wrong / len(unseen)}
    return OutputResult(name, Status.APPROXIMATE, Approximation(epsilon, delta, _DISTRIBUTION), details)


def _notes(entries: list[OutputResult]) -> list[str]:
    learned = [entry for entry in entries if entry.status is Status.APPROXIMATE]
    if not learned:
        return []
    worst = max(learned, key=lambda entry: (entry.details.get("error", 0), entry.details["fitted_error"]))
    figures = worst.details

    def mistakes(error: str, rows: str) -> str:
        return f"{round(figures[error] * figures[rows]):,} of the {figures[rows]:,} rows"

    subject = f"The output {worst.name!r}" + ", the least accurate," * (len(learned) > 1)
    note = f"{subject} is wrong on {mistakes('fitted_error', 'fitted_rows')} that it was fitted to"
    if figures["unseen_rows"]:
        note += f", and on {mistakes('error', 'unseen_rows')} that it did not see."
        if figures["error"] and not figures["fitted_error"]:
            note += " With `--set holdout=0` it learns from every row, and has no ε."
    else:
        note += ". None was held out, so there is no ε."
    return [note, "This is a fit to the rows; whatever made them may differ from it on other inputs."]


def _settings(values: dict[str, Any]) -> Parameters:
    known = [field.name for field in fields(Parameters)]
    for name in sorted(set(values) - set(known)):
        raise UsageError(f"{name!r} does not apply to recorded rows, whose parameters are {', '.join(known)}")
    try:
        return TypeAdapter(Parameters).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{first['loc'][0]} = {first['input']!r}: {first['msg']}") from None


def _learners(learner: str, given: ConceptClass | str | None) -> tuple[list[str], ConceptClass | None]:
    """The methods to try, or the class to search."""
    if learner not in ("auto", "occam", *METHODS):
        raise UsageError(f"recorded rows answer no query; the learners for them are auto, occam, {', '.join(METHODS)}")
    if given is None and learner not in ("consistent", "occam"):
        return list(METHODS) if learner == "auto" else [learner], None
    if learner not in ("auto", "consistent", "occam"):
        raise UsageError(f"the learner {learner} takes no concept class")
    concepts = parse_class(given or "dnf") if isinstance(given, str | None) else given
    if not isinstance(concepts, ConceptClass) or concepts.outputs != 1:
        raise UsageError("recorded rows are learned one output at a time, by a concept class of one output")
    return [], concepts


def _wanted(names: list[str], outputs: Sequence[str] | None) -> list[int]:
    """A word's name stands for all its bits."""
    chosen: set[int] = set()
    for name in outputs or []:
        if not (found := {at for at, bit in enumerate(names) if name in (bit, bit.rpartition("[")[0])}):
            raise unknown_name("output", name, names)
        chosen |= found
    return sorted(chosen) or list(range(len(names)))
