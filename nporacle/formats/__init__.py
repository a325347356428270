"""Reading and writing circuits, one file per format."""

from nporacle.formats.formula import parse_formula
from nporacle.formats.reading import Reading
from nporacle.formats.suffixes import (
    READABLE,
    WRITABLE,
    check_output_path,
    is_formula,
    load_circuit,
    read_circuit,
    write_circuit,
)

__all__ = [
    "READABLE",
    "WRITABLE",
    "Reading",
    "check_output_path",
    "is_formula",
    "load_circuit",
    "parse_formula",
    "read_circuit",
    "write_circuit",
]
