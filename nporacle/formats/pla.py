"""Espresso's PLA format. The function is the ON-set."""

from pathlib import Path

from nporacle.circuits import Circuit, Signal
from nporacle.circuits.covers import sum_of_products
from nporacle.errors import InputError
from nporacle.formats.gates import cube
from nporacle.formats.names import Spelling, numbered, restore_names
from nporacle.formats.source import MAX_BYTES, MAX_PORTS, parse_count, quote, read_text

__all__ = ["MAX_CUBES", "read_pla", "write_pla"]

MAX_CUBES = 20_000
"""The most rows that are written. Reading has no such limit."""

_COUNTS = {".i": ("inputs", MAX_PORTS), ".o": ("outputs", MAX_PORTS), ".p": ("cubes", MAX_BYTES)}
# Espresso's synonyms, and the bar that may separate inputs from outputs.
_SYMBOLS = str.maketrans("234", "-~1", "|")


def read_pla(path: Path) -> Circuit:
    text = read_text(path)
    reader = _Reader(path)
    for line, raw in enumerate(text.split("\n"), 1):
        if words := raw.partition("#")[0].split():
            reader.read_line(words, line)
    circuit = reader.build()
    restore_names(circuit, text)
    return circuit


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: dict[str, int] = {}
        self.labels: dict[str, tuple[list[str], int]] = {}
        self.rows: list[tuple[str, str]] = []
        self.ended = False
        # A cube may run over several lines.
        self.partial_row, self.row_line = "", 0

    def read_line(self, words: list[str], line: int) -> None:
        keyword, value = words[0].lower(), " ".join(words[1:])
        if self.ended:
            raise InputError(self.path, f"unexpected {quote(words[0])} after .e", line)
        if not keyword.startswith("."):
            self._add_symbols([word.translate(_SYMBOLS) for word in words], line)
        elif keyword in _COUNTS:
            count = parse_count(value, *_COUNTS[keyword], self.path, line)
            if self.counts.setdefault(keyword, count) != count:
                raise InputError(self.path, f"this {keyword} contradicts an earlier one", line)
        elif keyword in (".ilb", ".ob"):
            self.labels.setdefault(keyword, ([], line))[0].extend(words[1:])
        elif keyword in (".e", ".end"):
            self.ended = True
        elif not (
            keyword == ".model"
            or (keyword == ".type" and value.lower() in ("f", "fd", "fr", "fdr"))
            or (keyword == ".phase" and not value.strip("1"))
        ):
            raise InputError(self.path, f"{quote(' '.join(words))} is not supported", line)

    def _add_symbols(self, words: list[str], line: int) -> None:
        symbols = "".join(words)
        if ".i" not in self.counts or ".o" not in self.counts:
            raise InputError(self.path, f"expected .i and .o before {quote(symbols)}", line)
        if not self.partial_row:
            self.row_line = line
        self.partial_row += symbols
        inputs, outputs = self.counts[".i"], self.counts[".o"]
        if len(self.partial_row) < inputs + outputs:
            # Two fields with the gap in the wrong place are a whole row that is too short, not the start of one.
            if self.row_line == line and len(words) == 2 and len(words[0]) != inputs and len(words[1]) == outputs:
                raise self._bad_row()
        else:
            pattern, values = self.partial_row[:inputs], self.partial_row[inputs:]
            if len(values) != outputs or pattern.strip("01-") or values.strip("01-~"):
                raise self._bad_row()
            self.rows.append((pattern, values))
            self.partial_row = ""

    def _bad_row(self) -> InputError:
        wanted = f"{self.counts['.i']} inputs (0 1 -) and {self.counts['.o']} outputs (0 1 - ~)"
        return InputError(self.path, f"expected a cube of {wanted}, not {quote(self.partial_row)}", self.row_line)

    def build(self) -> Circuit:
        if self.partial_row:
            raise self._bad_row()
        if ".i" not in self.counts or not self.counts.get(".o"):
            raise InputError(self.path, "a PLA needs an .i line, and an .o line with at least one output")
        if len(self.rows) < self.counts.get(".p", 0):
            cause = f".p promises {self.counts['.p']} cubes, but there are {len(self.rows)}; is the file truncated?"
            raise InputError(self.path, cause)
        if not (self.rows or self.ended or ".p" in self.counts):
            raise InputError(self.path, "there is neither a cube nor .e; is the file truncated?")
        circuit = Circuit(self._names(".ilb", ".i", "x"), self.path.stem)
        if len(set(circuit.input_names)) < len(circuit.inputs):
            raise InputError(self.path, ".ilb gives two inputs the same name", self.labels[".ilb"][1])
        terms: list[list[Signal]] = [[] for _ in range(self.counts[".o"])]
        for pattern, values in self.rows:
            term = cube(circuit, pattern, circuit.inputs)
            for output_terms, value in zip(terms, values, strict=True):
                if value == "1":
                    output_terms.append(term)
        for name, output_terms in zip(self._names(".ob", ".o", "z"), terms, strict=True):
            circuit.add_output(circuit.any_(output_terms), name)
        return circuit

    def _names(self, keyword: str, count_keyword: str, prefix: str) -> list[str]:
        count = self.counts[count_keyword]
        if keyword not in self.labels:
            return numbered(prefix, count)
        names, line = self.labels[keyword]
        if len(names) != count:
            raise InputError(self.path, f"{keyword} lists {len(names)} names, but {count_keyword} is {count}", line)
        return names


def write_pla(circuit: Circuit) -> bytes | None:
    """None if no cover of at most `MAX_CUBES` rows was found."""
    cover = sum_of_products(circuit, MAX_CUBES)
    if cover is None or len(cover) * (len(circuit.inputs) + len(circuit.outputs)) > MAX_BYTES // 2:
        return None
    # Every output of a PLA is a node of its own, so none may share an input's name.
    spelling = Spelling(circuit, r"(?!.*[|#])[!-~]+", feedthrough=False)
    lines = [f"# {note}" for note in spelling.notes]
    lines += [f".i {len(circuit.inputs)}", f".o {len(circuit.outputs)}"]
    lines += [" ".join([".ilb", *spelling.inputs]), " ".join([".ob", *spelling.outputs]), f".p {len(cover)}"]
    for term, outputs in cover.items():
        pattern, values = ["-"] * len(circuit.inputs), ["0"] * len(circuit.outputs)
        for position, value in term:
            pattern[position] = "01"[value]
        for position in outputs:
            values[position] = "1"
        lines.append(f"{''.join(pattern)} {''.join(values)}")
    return "\n".join([*lines, ".e", ""]).encode()
