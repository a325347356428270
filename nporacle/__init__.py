"""Learn a hidden Boolean function exactly, with a SAT solver as the NP oracle."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nporacle.api.analysis import spectrum as spectrum
    from nporacle.api.learning import learn as learn
    from nporacle.api.result import Interrupted as Interrupted
    from nporacle.api.result import Result as Result
    from nporacle.circuits import Circuit as Circuit
    from nporacle.duality import dualize as dualize
    from nporacle.encodings import CNF as CNF
    from nporacle.encodings import DNF as DNF
    from nporacle.encodings import Choice as Choice
    from nporacle.encodings import Circuits as Circuits
    from nporacle.encodings import ConceptClass as ConceptClass
    from nporacle.encodings import DecisionLists as DecisionLists
    from nporacle.encodings import DecisionTrees as DecisionTrees
    from nporacle.encodings import Encoding as Encoding
    from nporacle.encodings import Thresholds as Thresholds
    from nporacle.errors import NporacleError as NporacleError
    from nporacle.formats import parse_formula as parse_formula
    from nporacle.formats import read_circuit as read_circuit
    from nporacle.formats import write_circuit as write_circuit
    from nporacle.learners.base import Status as Status
    from nporacle.spectra.exact import Spectrum as Spectrum
    from nporacle.targets.iccad import IccadTarget as IccadTarget
    from nporacle.targets.program import ProgramTarget as ProgramTarget
    from nporacle.targets.target import Target as Target
    from nporacle.teachers.lower_bound import LowerBoundAdversary as LowerBoundAdversary

# Names are imported on first use, so that a solver's child process does not load the whole package.
_MODULES = {
    "api.analysis": ["spectrum"],
    "api.learning": ["learn"],
    "circuits": ["Circuit"],
    "duality": ["dualize"],
    "encodings": [
        *("CNF", "DNF", "Circuits", "DecisionLists", "DecisionTrees", "Thresholds"),
        *("Choice", "ConceptClass", "Encoding"),
    ],
    "errors": ["NporacleError"],
    "formats": ["parse_formula", "read_circuit", "write_circuit"],
    "learners.base": ["Status"],
    "api.result": ["Interrupted", "Result"],
    "spectra.exact": ["Spectrum"],
    "targets.iccad": ["IccadTarget"],
    "teachers.lower_bound": ["LowerBoundAdversary"],
    "targets.program": ["ProgramTarget"],
    "targets.target": ["Target"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nporacle' has no attribute {name!r}")
    return getattr(import_module(f"nporacle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
