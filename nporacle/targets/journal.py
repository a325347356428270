"""Keeping a target's answers from one run to the next."""

import hashlib
import json
from pathlib import Path

import numpy as np

from nporacle.circuits import Bits
from nporacle.circuits.answers import AnswerTable
from nporacle.errors import Contradiction, InputError, UsageError
from nporacle.ledger import Ledger
from nporacle.targets.black_box import BlackBox
from nporacle.targets.journal_file import Header, JournalFile
from nporacle.targets.target import Target

__all__ = ["JournalledTarget"]


class JournalledTarget(Target):
    """Stores each answer as it arrives, and replays those of earlier runs.

    It lies beneath the ledger, so it changes no count. An input that recurs within the run that first asked it goes
    to the target again, as it would with no journal: only so can a target be caught contradicting itself.
    """

    def __init__(self, target: Target, path: Path) -> None:
        self._target, self._path = target, Path(path)
        self.name, self.has_names, self.circuit = target.name, target.has_names, target.circuit
        self.replayed = 0
        """How many of this run's queries the journal answered."""
        self._file: JournalFile | None = None
        self._table: AnswerTable | None = None
        self._inherited = 0
        self._identity: dict[str, str] = {}
        self._take_ports()

    def open(self, ledger: Ledger) -> None:
        self._file, self._table, self._inherited, self.replayed = JournalFile(self._path), None, 0, 0
        if isinstance(self._target, BlackBox):
            self._load(self._file, ledger)
            self._target.open_through(ledger, self.evaluate)
        else:
            self._target.open(ledger)
            self._load(self._file, ledger)
        self._take_ports()

    def evaluate(self, points: Bits) -> Bits:
        if self._table is None or not self._inherited:
            return self._ask(points)
        places = self._table.find(points)
        is_old = (places >= 0) & (places < self._inherited)
        answers = np.empty((len(points), self._table.outputs), np.bool_)
        answers[is_old] = self._table.answers(places[is_old])
        self.replayed += int(is_old.sum())
        if not is_old.all():
            answers[~is_old] = self._ask(points[~is_old])
        return answers

    def close(self) -> None:
        file, self._file = self._file, None
        try:
            self._target.close()
        finally:
            if file is not None:
                file.close()

    def _take_ports(self) -> None:
        self.input_names = self._target.input_names
        self.output_names = getattr(self._target, "output_names", [])

    def _describe(self) -> dict[str, str]:
        ports = [self._target.input_names, self._target.output_names if self.has_names else None]
        return {**self._target.identity(), "list of ports": hashlib.sha256(json.dumps(ports).encode()).hexdigest()}

    def _load(self, file: JournalFile, ledger: Ledger) -> None:
        self._identity = self._describe()
        if (header := file.read_header()) is None:
            return
        changed = [part for part, digest in header.target.items() if self._identity.get(part) != digest]
        outputs = len(self._target.output_names) or header.outputs
        if (header.inputs, header.outputs) != (len(self._target.input_names), outputs):
            changed.append("number of ports")
        if changed:
            cause = f"this journal belongs to a different target (the {changed[0]} differs); name a new file"
            raise InputError(self._path, cause)
        self._table = AnswerTable(header.inputs, header.outputs)
        try:
            for points, answers in file.read_rows(header):
                ledger.check_deadline()
                self._table.add(points, answers)
        except Contradiction as error:
            raise InputError(self._path, f"this journal cannot be replayed, since {error}") from None
        self._inherited = self._table.size

    def _ask(self, points: Bits) -> Bits:
        if self._file is None:
            raise UsageError("the journal is not open")
        if not len(points):
            return np.zeros((0, len(self.output_names)), np.bool_)
        pieces, done = [], 0
        for answers in self._target.stream(points):
            if self._table is None:
                # What the target changes by answering, such as its log or a counter, is no part of what it is.
                now = self._describe()
                steady = {part: digest for part, digest in self._identity.items() if now.get(part) == digest}
                self._file.begin(Header(points.shape[1], answers.shape[1], steady))
                self._table = AnswerTable(points.shape[1], answers.shape[1])
            self._file.append(points[done : done + len(answers)], answers)
            self._table.add(points[done : done + len(answers)], answers)
            pieces.append(answers)
            done += len(answers)
        return np.concatenate(pieces)
