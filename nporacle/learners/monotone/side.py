"""The hypothesis of the Λ algorithm (Fact 6.13) or of its dual."""

from collections.abc import Iterable

import numpy as np

from nporacle.circuits import FALSE, Bits, Circuit, Signal
from nporacle.circuits.bits import pack_rows
from nporacle.learners.monotone.extension import Extension
from nporacle.learners.monotone.transcript import Transcript
from nporacle.learners.monotone.walks import walk_together

__all__ = ["Side"]


class Side:
    """The points where one output is known to equal `value`: an AND of extensions, one for each point of a basis.

    With `value` true this is Λ's hypothesis, below the target. With `value` false it is that for the target's
    negation, which is the dual. Each extension lies below the true M_a, and has at most one term for each term of
    any DNF of the function, since its points are local minima.
    """

    def __init__(self, transcript: Transcript, output: int, value: bool, basis: Iterable[Bits] = ()) -> None:
        self.value, self._transcript, self._output = value, transcript, output
        self.extensions = [Extension(origin) for origin in basis]
        self._starts: list[Bits] = []
        # One circuit holds every hypothesis so far, so that a new one costs only its new terms.
        self._circuit = Circuit(transcript.inputs)
        self._circuit.add_output(FALSE)
        self._built: dict[Extension, tuple[int, Signal]] = {}

    @property
    def terms(self) -> int:
        return sum(len(extension.terms) for extension in self.extensions)

    @property
    def size(self) -> int:
        """No DNF of the function has fewer terms."""
        return max((len(extension.terms) for extension in self.extensions), default=0)

    def holds(self, points: Bits) -> Bits:
        """Ask whether the output equals `value` at each point."""
        return self._transcript.ask(points, self._output) == self.value

    def include(self, point: Bits) -> None:
        """Grow to cover a point where the output equals `value`, and every such point met on the way."""
        self._include(point[None])

    def explore(self, rng: np.random.Generator) -> None:
        """Look for counterexamples just outside an extension, n at a time, for as long as that finds some."""
        while True:
            extension = self.extensions[rng.integers(len(self.extensions))]
            points = extension.frontier(rng, self._transcript.inputs)
            before = self.terms
            self._include(points[self.holds(points)])
            if self.terms == before:
                return

    def exclude(self, point: Bits) -> None:
        """Make a point that was wrongly covered part of the basis."""
        self.extensions.append(Extension(point))
        if self._starts:
            self._include(np.array(self._starts))

    def hypothesis(self) -> Circuit:
        """As a guess at the output. The circuit is reused by the next call."""
        circuit = self._circuit
        for extension in self.extensions:
            done, signal = self._built.get(extension, (0, FALSE))
            for term in extension.terms[done:]:
                signal = circuit.or_(signal, extension.term_signal(circuit, term))
            self._built[extension] = len(extension.terms), signal
        circuit.outputs[0] = circuit.all_(signal for _, signal in self._built.values()) ^ (not self.value)
        return circuit

    def circuit(self) -> Circuit:
        """The hypothesis as a circuit of its own, with balanced gates."""
        circuit = Circuit(self._transcript.inputs)
        parts = [circuit.any_(part.term_signal(circuit, term) for term in part.terms) for part in self.extensions]
        circuit.add_output(circuit.all_(parts) ^ (not self.value))
        return circuit

    def _include(self, points: Bits) -> None:
        pending = [points]

        def ask(batch: Bits) -> Bits:
            holds = self.holds(batch)
            met.append(batch[holds])
            return holds

        while pending:
            self._transcript.ledger.check_deadline()
            points = pending.pop()
            rows = pack_rows(points)
            covered = np.array([extension.covers(rows) for extension in self.extensions])
            if not len(uncovered := np.flatnonzero(~covered.all(axis=0))):
                continue
            start, met = points[uncovered[0]].copy(), [points[uncovered[1:]]]
            lacking = [self.extensions[index] for index in np.flatnonzero(~covered[:, uncovered[0]])]
            ends = walk_together(start, [extension.origin for extension in lacking], ask)
            for extension, end in zip(lacking, ends, strict=True):
                extension.add(end)
            self._starts.append(start)
            pending += [met[0], np.concatenate([points[:0], *met[1:]])]
