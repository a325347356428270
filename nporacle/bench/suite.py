"""Reading a suite file. Every name in it is checked here, before any run starts."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from nporacle.errors import InputError, UsageError, unknown_name
from nporacle.families.registry import family_parameters
from nporacle.formats.source import read_text
from nporacle.learners.registry import DEFAULT_LEARNER, make_parameters, parameter_names
from nporacle.ledger import Ledger
from nporacle.oracle.registry import find_solver
from nporacle.teachers.assembly import TEACHERS

__all__ = ["DEFAULT", "MAX_RUNS", "Block", "Entrant", "Suite", "read_suite"]

MAX_RUNS = 1_000_000
DEFAULT = "default"
"""The solver's name for what `learn` uses when none is named."""

_MAX_CHARACTERS = 1 << 20
_SOURCES = ("family", "files", "file_list", "formula")
_T = TypeVar("_T")
_Model = TypeVar("_Model", bound=BaseModel)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _seed_list(value: object) -> object:
    if not (isinstance(value, list) or (type(value) is int and 1 <= value <= MAX_RUNS)):
        raise ValueError(f"give a number of seeds from 1 to {MAX_RUNS:,}, or a list of seeds")
    return list(range(value)) if type(value) is int else value


_Some = Annotated[list[_T], BeforeValidator(_listed), Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="allow", allow_inf_nan=False)


class Entrant(_Table):
    """A learner with its settings. Further keys are the learner's parameters."""

    name: str
    label: str | None = None
    concept_class: str | None = Field(None, alias="class")
    noise: Annotated[float, Field(ge=0, lt=0.5)] | None = None
    bias: Annotated[float, Field(gt=0, lt=1)] | None = None
    checks: Annotated[int, Field(ge=1)] | None = None
    check_epsilon: Annotated[float, Field(gt=0, lt=1)] | None = None
    check_delta: Annotated[float, Field(gt=0, lt=1)] | None = None
    max_queries: dict[str, int] | None = None

    @property
    def options(self) -> dict[str, Any]:
        """Keywords of `learn`."""
        return self.model_dump(exclude={"name", "label", "concept_class"}, exclude_none=True)

    @property
    def title(self) -> str:
        shown = self.model_dump(exclude={"name", "label"}, exclude_none=True, by_alias=True)
        return self.label or " ".join([self.name, *(f"{key}={value}" for key, value in shown.items())])


class _Settings(_Table):
    """Given for the whole suite, or for one block of targets."""

    learners: _Some[Annotated[Entrant, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)]] = Field(
        [Entrant.model_validate({"name": DEFAULT_LEARNER})]
    )
    teachers: _Some[str] = Field(["random"])
    solvers: _Some[str] = Field([DEFAULT])
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], BeforeValidator(_seed_list), Field(min_length=1)] = Field([0])
    timeout: Annotated[float, Field(gt=0)] = 60.0
    memory: Annotated[int, Field(ge=256, le=1 << 30)] = 4096


class _Head(_Settings):
    title: str | None = None
    targets: _Some[dict[str, Any]]


class Block(_Settings):
    """One `[[targets]]` table. Further keys are the family's parameters."""

    name: str | None = None
    family: Annotated[str, StringConstraints(to_lower=True)] | None = None
    files: _Some[str] | None = None
    file_list: str | None = None
    formula: str | None = None
    concept_class: str | None = Field(None, alias="class")
    output: int | None = None
    shuffle: bool = False
    unknown_gates: _Some[Annotated[int, Field(ge=1)]] | None = None

    @property
    def parameters(self) -> dict[str, list[Any]]:
        given = {name: _listed(value) for name, value in (self.model_extra or {}).items()}
        return given | ({"unknown_gates": self.unknown_gates} if self.unknown_gates else {})


@dataclass(frozen=True)
class Suite:
    path: Path
    text: str
    title: str
    blocks: list[Block]

    @contextmanager
    def blaming(self, block: int | None = None) -> Iterator[None]:
        """Give a usage error this file's name, and the line that holds the word it quotes or else opens the block."""
        try:
            yield
        except UsageError as error:
            lines = self.text.split("\n")
            heads = [number for number, line in enumerate(lines, 1) if re.match(r"\s*\[\[\s*targets\s*\]\]", line)]
            start = heads[block] if block is not None and block < len(heads) else None
            found: Iterator[int] = iter(())
            if quoted := re.search(r"'([^']+)'", str(error)):
                word = re.compile(rf"[^#]*(?<![\w-]){re.escape(quoted[1])}(?![\w-])")
                found = (number for number, line in enumerate(lines, 1) if number >= (start or 0) and word.match(line))
            raise InputError(self.path, str(error), next(found, start)) from None


def read_suite(path: Path) -> Suite:
    text = read_text(path)
    if len(text) > _MAX_CHARACTERS:
        raise InputError(path, f"a suite holds at most {_MAX_CHARACTERS:,} characters")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"not valid TOML: {error}") from None
    draft, blocks = Suite(path, text, path.stem, []), []
    with draft.blaming():
        _refuse_unknown("key", table, _keys(_Head))
        head = _validated(_Head, table)
        _check_settings(head)
    shared = {key: value for key, value in table.items() if key in _Settings.model_fields}
    for index, own in enumerate(head.targets):
        with draft.blaming(index):
            blocks.append(_validated(Block, shared | own))
            _check_block(blocks[-1])
    return Suite(path, text, head.title or path.stem, blocks)


def _keys(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _refuse_unknown(kind: str, given: Iterable[str], known: Iterable[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown_name(kind, name, known)


def _refuse_repeats(key: str, values: list[Any]) -> None:
    if not values or len(set(map(repr, values))) < len(values):
        raise UsageError(f"{key!r} must list at least one value, and none twice")


def _validated(model: type[_Model], table: Mapping[str, Any]) -> _Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        key = [part for part in first["loc"] if isinstance(part, str)][-1]
        if first["type"] == "missing":
            raise UsageError(f"the key {key!r} is missing") from None
        raise UsageError(
            f"{key!r} cannot be {first['input']!r:.60}: {first['msg'].removeprefix('Value error, ')}"
        ) from None


def _check_settings(settings: _Settings) -> None:
    for entrant in settings.learners:
        own, given = parameter_names(entrant.name), entrant.model_extra or {}
        # A learner with no ε or δ of its own passes them on to its tests.
        known = dict.fromkeys([*own, "epsilon", "delta", *_keys(Entrant)])
        _refuse_unknown(f"setting of the learner {entrant.name}", given, known)
        make_parameters(entrant.name, {key: value for key, value in given.items() if key in own})
        _validated(Entrant, {"name": entrant.name} | {f"check_{key}": given[key] for key in given.keys() - own})
        Ledger(limits=entrant.max_queries)
    for teacher in settings.teachers:
        TEACHERS.find(teacher)
    for solver in settings.solvers:
        if solver != DEFAULT:
            find_solver(solver)
    _refuse_repeats("learners", [entrant.title for entrant in settings.learners])
    for key in ("teachers", "solvers", "seeds"):
        _refuse_repeats(key, getattr(settings, key))


def _check_block(block: Block) -> None:
    sources = [key for key in _SOURCES if getattr(block, key) is not None]
    known = [*_keys(Block), *(family_parameters(block.family) if block.family is not None else ())]
    if not sources:
        # The likely cause is a misspelt source, which is nearer to the truth than any parameter after it.
        _refuse_unknown("key", list(block.model_extra or {})[:1], known)
    if len(sources) != 1:
        raise UsageError(f"a block of targets needs exactly one of {', '.join(_SOURCES)}")
    _refuse_unknown("key", block.model_extra or {}, known)
    if block.unknown_gates and (block.concept_class or any(entrant.concept_class for entrant in block.learners)):
        raise UsageError("'unknown_gates' makes a sketch, which is the class; give one or the other")
    for name, values in block.parameters.items():
        _refuse_repeats(name, values)
    _check_settings(block)
