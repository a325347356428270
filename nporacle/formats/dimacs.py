"""DIMACS CNF, with XOR lines and a projection set."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from nporacle.circuits import Circuit, Signal
from nporacle.errors import InputError
from nporacle.formats.source import MAX_BYTES, MAX_PORTS, MAX_VARIABLES, parse_count, quote, read_text

__all__ = ["Formula", "read_dimacs", "read_dimacs_circuit"]

_PROJECTION = re.compile(r"c\s+(?:ind|p\s+show)((?:\s++-?[0-9]++)++)(.*)", re.IGNORECASE)
# The counting competition's weights and its weighted tracks, then Cachet's weights.
_WEIGHTS = re.compile(r"c\s+(?:p\s+weight\s+-?[0-9]|t\s+p?wmc\b|weights\s+[-0-9.])|w\s|p\s+p?wcnf\b", re.IGNORECASE)


@dataclass
class Formula:
    """The AND of some clauses and XOR constraints over the variables 1 to `variables`. It is a `ClauseSink`."""

    variables: int
    clauses: list[list[int]] = field(default_factory=list)
    xors: list[list[int]] = field(default_factory=list)
    """In each, the XOR of the literals is true."""
    projection: list[int] | None = None
    """The variables to count or sample over, sorted, if the file names any."""

    def new_variable(self) -> int:
        self.variables += 1
        return self.variables

    def add_clause(self, literals: Iterable[int]) -> None:
        self.clauses.append(list(literals))


def read_dimacs(path: str | PathLike[str], ignore_weights: bool = False) -> Formula:
    """Weights would change a count or a sample, so they are refused unless those in comments may be ignored."""
    path = Path(path)
    formula = Formula(0)
    header: tuple[int, int] | None = None
    shown: list[tuple[int, list[str]]] = []
    pending: list[int] = []
    last_line = 0
    for line, raw in enumerate(read_text(path).split("\n"), 1):
        content = raw.strip()
        if not content:
            continue
        kind = content[0].lower()
        if kind in "cwp" and not ignore_weights and _WEIGHTS.match(content):
            raise InputError(path, f"weights are not supported: {quote(content)}; remove them to count models", line)
        if kind == "c":
            # Numbers that run on into words are prose, unless the list has ended with its 0.
            projection = _PROJECTION.fullmatch(content)
            if projection and (not projection[2] or projection[1].split()[-1] == "0"):
                shown.append((line, projection[1].split()))
            elif projection and not re.search("[a-z]{2}", projection[2], re.IGNORECASE):
                raise InputError(path, f"expected whole numbers, not {quote(content)}", line)
        elif kind == "%":
            break
        elif kind == "p":
            claimed = _header(content, path, line)
            if header not in (None, claimed):
                raise InputError(path, "this `p cnf` line contradicts an earlier one", line)
            header, formula.variables = claimed, claimed[0]
        elif header is None:
            raise InputError(path, f"expected `p cnf VARIABLES CLAUSES`, not {quote(content)}", line)
        elif kind == "x":
            literals = _literals(content[1:].split(), formula.variables, path, line)
            if pending:
                raise InputError(path, "the clause does not end with 0", last_line)
            if literals[-1:] != [0] or 0 in literals[:-1]:
                raise InputError(path, "an XOR line must hold one constraint and end with 0", line)
            formula.xors.append(literals[:-1])
        else:
            last_line = line
            for literal in _literals(content.split(), formula.variables, path, line):
                if literal:
                    pending.append(literal)
                else:
                    formula.clauses.append(pending)
                    pending = []
    if header is None:
        raise InputError(path, "there is no `p cnf VARIABLES CLAUSES` line")
    if pending:
        raise InputError(path, "the last clause does not end with 0; is the file truncated?", last_line)
    if (found := len(formula.clauses) + len(formula.xors)) < header[1]:
        raise InputError(
            path, f"the header promises {header[1]} clauses, but there are {found}; is the file truncated?"
        )
    if shown:
        formula.projection = _projection(shown, formula.variables, path)
    return formula


def read_dimacs_circuit(path: Path) -> Circuit:
    """The formula as one output `f` of every variable, whatever the projection and weights."""
    formula = read_dimacs(path, ignore_weights=True)
    if formula.variables > MAX_PORTS:
        raise InputError(path, f"{formula.variables} inputs are more than the limit of {MAX_PORTS:,}")
    circuit = Circuit((f"x{variable}" for variable in range(1, formula.variables + 1)), path.stem)

    def signals(literals: list[int]) -> list[Signal]:
        return [circuit.inputs[abs(literal) - 1] ^ (literal < 0) for literal in literals]

    constraints = [circuit.any_(signals(clause)) for clause in formula.clauses]
    constraints += [circuit.parity(signals(xor)) for xor in formula.xors]
    circuit.add_output(circuit.all_(constraints), "f")
    return circuit


def _header(content: str, path: Path, line: int) -> tuple[int, int]:
    words = content.lower().split()
    # A third number is the size of the projection.
    if len(words) not in (4, 5) or words[:2] != ["p", "cnf"] or not words[-1].isdigit():
        raise InputError(path, f"expected `p cnf VARIABLES CLAUSES`, not {quote(content)}", line)
    variables = parse_count(words[2], "variables", MAX_VARIABLES, path, line)
    return variables, parse_count(words[3], "clauses", MAX_BYTES, path, line)


def _literals(words: list[str], variables: int, path: Path, line: int) -> list[int]:
    try:
        literals = list(map(int, words))
    except ValueError:
        raise InputError(path, f"expected whole numbers, not {quote(' '.join(words))}", line) from None
    if (largest := max(map(abs, literals), default=0)) > variables:
        raise InputError(path, f"variable {largest} is past the {variables} that the header declares", line)
    return literals


def _projection(shown: list[tuple[int, list[str]]], variables: int, path: Path) -> list[int]:
    union: set[int] = set()
    for line, words in shown:
        listed = _literals(words, variables, path, line)
        if min(listed) < 0:
            raise InputError(path, "a projection lists variables, not negative literals", line)
        union.update(listed)
    return sorted(union - {0})
