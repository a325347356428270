"""The loop that the membership learners of a class share, and its honest ending."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from nporacle.circuits import Bits
from nporacle.encodings import Example, Universal, VersionSpace
from nporacle.learners.base import Context, Learned, Outputs, Progress, Status
from nporacle.teachers.interface import Accepted

__all__ = ["Ask", "Questioner", "Settled", "question"]

_UNSPECIFIED = "Where the chosen input was outside the care set, an equivalence query was asked in its place."


@dataclass(frozen=True)
class Ask:
    point: Bits
    bits_left: float | None = None
    note: str | None = None
    """A shortcut taken in choosing it."""


@dataclass(frozen=True)
class Settled:
    """No question is left to ask."""

    description: Bits
    is_proved: bool = True
    """Whether the oracle showed that no consistent concept differs from this one."""
    note: str | None = None


class Questioner(Protocol):
    """Chooses the membership queries for one version space."""

    def step(self) -> Ask | Settled | None:
        """None if the oracle shows that no concept is consistent."""

    def close(self) -> None: ...


def question(
    context: Context,
    outputs: Outputs,
    start: Callable[[VersionSpace], Questioner],
    bound: Callable[[Universal], int] | None = None,
) -> Iterator[Learned]:
    """Query until one function is left, then spot-check it. A failed check is one more example."""
    notes: dict[str | None, None] = {}
    teacher = context.teacher
    with context.growing_space() as growing:
        while True:
            with closing(start(growing.space)) as questioner:
                while (step := questioner.step()) is not None:
                    if isinstance(step, Ask):
                        notes[step.note] = None
                        stage = str(growing.concept_class)
                        context.report(Progress(outputs, len(growing.space.examples) + 1, stage, step.bits_left))
                        labels = teacher.membership(step.point[None])[0, outputs]
                        if not teacher.is_partial or teacher.care(step.point[None])[0, outputs].all():
                            growing.add(Example(step.point, labels))
                            continue
                        if (description := growing.space.find()) is None:
                            break
                        step = Settled(description, is_proved=False, note=_UNSPECIFIED)
                    universal = growing.space.universal
                    hypothesis, details = universal.concept(step.description), growing.details(step.description)
                    # If the run ends during the checks, the hypothesis is kept, and these details with it.
                    yield Learned(outputs, Status.BUDGET, details=details)
                    # Spot checks could miss a small care set altogether.
                    answer = (teacher.equivalence if teacher.is_partial else teacher.check)(hypothesis, outputs)
                    if isinstance(answer, Accepted):
                        yield Learned(
                            outputs,
                            _status(answer, step, growing.is_fixed),
                            hypothesis,
                            answer.approximation,
                            bounds={} if bound is None else {"membership": bound(universal)},
                            details=details,
                            notes=[note for note in [*notes, step.note] if note],
                            reference=hypothesis,
                        )
                        return
                    yield Learned(outputs, Status.BUDGET)
                    growing.add(answer)
            if not growing.grow():
                yield Learned(outputs, Status.NO_CONCEPT, details=growing.details())
                return


def _status(checked: Accepted, settled: Settled, is_fixed: bool) -> Status:
    if checked.approximation is None:
        return Status.PROVED
    # A size that was grown may have stopped short of a rare term.
    return Status.EXACT_IN_CLASS if is_fixed and settled.is_proved else Status.APPROXIMATE
