"""`dualize`: the minimal DNF and CNF of a monotone function, from membership queries and the NP oracle."""

from dataclasses import asdict, dataclass
from typing import Any

from nporacle.api.binding import TargetSpec
from nporacle.api.learning import learn
from nporacle.api.result import Result
from nporacle.errors import UsageError

__all__ = ["Dualization", "NormalForms", "dualize"]


@dataclass(frozen=True)
class NormalForms:
    """Each term or clause is a tuple of input names. The empty term is true, and the empty clause false."""

    dnf: list[tuple[str, ...]]
    cnf: list[tuple[str, ...]]


@dataclass(frozen=True)
class Dualization:
    """What `dualize` gives."""

    forms: dict[str, NormalForms]
    """By output name. An output that the budget left unfinished is absent."""
    result: Result
    """The run, with its status and query counts."""

    @classmethod
    def of(cls, result: Result) -> "Dualization":
        """From a run of `two-sided` that listed its forms, even one that was stopped."""
        names = result.circuit.input_names

        def named(sets: list[list[int]]) -> list[tuple[str, ...]]:
            return [tuple(names[position] for position in members) for members in sorted(sets, key=len)]

        finished = [output for output in result.outputs if "dnf" in output.details]
        return cls({o.name: NormalForms(named(o.details["dnf"]), named(o.details["cnf"])) for o in finished}, result)

    def record(self) -> dict[str, Any]:
        """The run record, with names in each output's `dnf` and `cnf`."""
        record = self.result.record()
        for output in record["outputs"]:
            if output["name"] in self.forms:
                output |= asdict(self.forms[output["name"]])
        return record


def dualize(target: TargetSpec, **options: Any) -> Dualization:
    """Run `two-sided` on each output of a monotone target. The options are those of `learn`.

    Raises `TargetError`, with a witness, if the answers show that the target is not monotone. A circuit too wide for
    the spot checks to cover gets one closing equivalence query, so that its forms are proved.

    >>> dualize("a & b | c").forms.popitem()[1]
    NormalForms(dnf=[('c',), ('a', 'b')], cnf=[('a', 'c'), ('b', 'c')])
    """
    for name in options.keys() & {"learner", "forms"}:
        raise UsageError(f"dualize sets `{name}` itself")
    return Dualization.of(learn(target, learner="two-sided", forms=True, **{"prove": True, **options}))
