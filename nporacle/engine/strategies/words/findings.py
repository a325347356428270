"""What a search for words has found so far, and how a formula gets the teacher's verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from nporacle.circuits import Bits
from nporacle.engine.strategies.words.christening import Christener
from nporacle.engine.strategies.words.claiming import claim, is_tidy, repolarised
from nporacle.engine.strategies.words.formulas.explainer import Explainer
from nporacle.engine.strategies.words.formulas.question import Question
from nporacle.engine.strategies.words.layout.hints import buses, is_anonymous, partition
from nporacle.engine.strategies.words.layout.linking import Effects
from nporacle.engine.strategies.words.probe import Code, Source
from nporacle.engine.strategy import Solved
from nporacle.engine.workspace import Workspace
from nporacle.learners.base import Learned, Status
from nporacle.teachers.interface import Accepted
from nporacle.words import Expression, Operand, Word, circuit_of

__all__ = ["Findings"]

# Counterexamples that one formula may take: a constant can need one for each bit.
_MOST_ROUNDS = 40


class Findings:
    def __init__(self, workspace: Workspace) -> None:
        context, teacher = workspace.context, workspace.context.teacher
        input_names = context.input_names or [f"x{position}" for position in range(teacher.inputs)]
        output_names = context.output_names or [f"y{position}" for position in range(teacher.outputs)]
        self._workspace, self._christener = workspace, Christener(input_names, output_names)
        # A generator of its own leaves the other strategies' runs as they would have been.
        self.source = Source(self._ask, teacher.inputs, teacher.outputs, context.rng.spawn(1)[0])
        self.probe = self.source.probe({})
        self.hinted = [Operand(bits) for bits in buses(input_names)]
        """The operands that names suggest."""
        self.buses, self.is_anonymous = buses(output_names), is_anonymous(input_names)
        self.known: list[Word] = []
        self.evidence: list[Effects] = []
        self.open = list(context.outputs)
        """The outputs that have no formula."""
        self.ordered: list[Code] = []
        """Words whose order is known, and which are no polynomial that is worth writing."""
        self.is_patient = False
        self._tried: set[tuple[Code, tuple[Operand, ...]]] = set()

    def _ask(self, points: Bits) -> Bits:
        self._workspace.context.ledger.check_deadline()
        return self._workspace.context.teacher.membership(points)

    def wanted(self) -> list[int]:
        """The open outputs that no other strategy has solved."""
        return [output for output in self.open if output not in self._workspace.signals]

    def is_wanted(self, code: Code) -> bool:
        return code[-1] >> 1 in self.open and not self._workspace.signals.keys() >= {bit >> 1 for bit in code}

    def settle(self, attempt: Callable[[], list[Word]]) -> Iterator[Solved]:
        """Offer what `attempt` finds to the teacher, and have it try again on each counterexample."""
        workspace = self._workspace
        for _ in range(_MOST_ROUNDS):
            if not (words := attempt()):
                return
            outputs = tuple(output for word in words for output in word.outputs)
            circuit = circuit_of(words, self.source.inputs)
            answer = workspace.challenge(circuit, outputs)
            if not isinstance(answer, Accepted):
                self.source.kept += self.source.ask(answer[None])
                continue
            self.known += words
            self.open = [output for output in self.open if output not in outputs]
            named = tuple(part for word in words for part in self._christener.christened(word))
            learned = Learned.accepted(outputs, circuit, answer, words=named)
            proved = {o for each, _ in workspace.solved if each.status is Status.PROVED for o in each.outputs}
            if learned.status is not Status.PROVED and proved & set(outputs):
                # An output that is already proved stays so.
                places = [place for place, output in enumerate(outputs) if output not in proved]
                learned = replace(learned, outputs=tuple(outputs[at] for at in places), circuit=circuit.cone(places))
            if learned.outputs:
                yield Solved(learned)
            return

    def explain(
        self,
        code: Code,
        operands: Sequence[Operand],
        *,
        is_found: bool = False,
        nesting: int = 2,
        hunches: Sequence[Expression] = (),
    ) -> Iterator[Solved]:
        """Solve the word over these operands, if it has a formula. If `is_found`, its top bits may be mistaken."""
        layout = partition(operands, self.source.inputs)
        if (code, layout) in self._tried:
            return
        self._tried.add((code, layout))
        own, oracles = {bit >> 1 for bit in code}, self._workspace.context.oracles
        reserved = {bit >> 1 for bus in self.buses if own.isdisjoint(bit >> 1 for bit in bus) for bit in bus}

        def attempt() -> list[Word]:
            question = Question(self.probe, code, layout, nesting)
            available = set(self.open) - reserved if len(code) > 1 else own
            # Outputs that differ only at rare points are told apart by the formula that fits all the others.
            for each in [replace(question, nesting=0, is_rough=True)] * is_found + [question]:
                expression = Explainer(self.known, oracles, hunches).answer(each)
                if expression is None:
                    continue
                if not self.is_patient and not is_tidy(expression):
                    self._tried.remove((code, layout))
                    return []
                expression = repolarised(expression, code) if is_found and not self.buses else expression
                word = claim(expression, code, question.pool, available)
                if word is not None and (not each.is_rough or word.width >= len(own & available)):
                    return [word]
            return []

        yield from self.settle(attempt)
