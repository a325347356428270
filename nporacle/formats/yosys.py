"""Having Yosys read what the flat readers cannot: hierarchy, behavioural Verilog, standard cells and its own JSON."""

import json
import math
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nporacle.errors import InputError, unknown_name
from nporacle.formats.netlist import NeedsYosys
from nporacle.formats.reading import Reading
from nporacle.formats.source import quote, read_text
from nporacle.runtime.child import Program, describe_exit

__all__ = ["flatten_with_yosys"]

_VERILOG = "read_verilog -icells -nodisplay -I {folder}"
_READERS = {".v": _VERILOG, ".sv": f"{_VERILOG} -sv", ".blif": "read_blif -sop", ".json": "read_json"}
# Real libraries hold cells with no Boolean function, which matter only if they are used. The design's own modules win.
_LIBERTY = "read_liberty -nooverwrite -ignore_miss_func -ignore_miss_dir -ignore_miss_data_latch -ignore_buses"
_LIBRARY_READERS = {
    **dict.fromkeys((".lib", ".liberty"), _LIBERTY),
    **{suffix: f"{_READERS[suffix]} -nooverwrite -noblackbox" for suffix in (".v", ".sv")},
}
_ERROR = re.compile(r"^(?:(\S+?):(\d+)\S*: )?ERROR: (.*)|^Warning: ((?:multiple|Drivers) conflicting .*\n.*)", re.M)
_MOST_NAMES = 12


def flatten_with_yosys(reason: NeedsYosys, text: str, reading: Reading, top: str | None) -> tuple[str, dict[str, Any]]:
    """The name and JSON of the top module of `text`, which is the file that `reason` is about, in single-bit cells."""
    path = Path(reason.path)
    if find_spec("pyosys") is None:
        raise InputError(path, f"{reason.cause}; reading that takes Yosys: pip install 'nporacle[hdl]'", reason.line)
    try:
        with TemporaryDirectory(prefix="nporacle-") as scratch:
            result = _run(Path(scratch), path, text, reading, top)
    except OSError as error:
        raise InputError(path, f"cannot run Yosys on it: {error.strerror or error}") from error
    names = result.get("names", [])
    listed = ", ".join(map(quote, names[:_MOST_NAMES]))
    if len(names) > _MOST_NAMES:
        listed += f" and {len(names) - _MOST_NAMES} more"
    match result.get("refusal"):
        case "tops":
            raise InputError(path, f"choose a module with --top NAME: {listed}" if names else "no module has logic")
        case "top":
            raise InputError(path, str(unknown_name("module", str(top), names)))
        case "cells":
            raise InputError(
                path, f"nothing defines the cells {listed}; give their Liberty or Verilog with --library FILE"
            )
    return next((name, module) for name, module in result["modules"].items() if "top" in module["attributes"])


def _run(scratch: Path, path: Path, text: str, reading: Reading, top: str | None) -> dict[str, Any]:
    """Yosys sees copies and links with plain names, so a user's names are never read as commands or patterns."""
    originals: dict[str, Path] = {}

    def command(source: Path, content: str, readers: dict[str, str]) -> str:
        if source.suffix.lower() not in readers:
            raise InputError(source, f"a library's suffix must be one of {' '.join(readers)}")
        stem = f"nporacle{len(originals)}"
        originals[f"{stem}.source"] = source
        (scratch / f"{stem}.source").write_text(content + "\n", encoding="utf-8")
        # For `include and $readmemh.
        (scratch / stem).symlink_to(source.resolve().parent)
        return f"{readers[source.suffix.lower()].format(folder=stem)} {stem}.source"

    job = {
        "read": command(path, text, _READERS),
        "libraries": [command(Path(name), read_text(Path(name)), _LIBRARY_READERS) for name in reading.libraries],
        "top": top,
    }
    (scratch / "job.json").write_text(json.dumps(job))
    driver = [sys.executable, "-P", str(Path(__file__).with_name("yosys_driver.py"))]
    with (scratch / "log").open("wb") as output:
        program = Program(driver, cwd=scratch, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            status = program.wait(math.inf) or 0
        finally:
            program.stop()
    log = (scratch / "log").read_text(encoding="utf-8", errors="replace")
    if (found := _ERROR.search(log)) or status:
        cause = (found[3] or found[4]) if found else f"{describe_exit(status)} after {quote(log.strip()[-50:])}"
        for copy, source in originals.items():
            cause = cause.replace(copy, source.name)
        # An error with no place of its own is in the file last read, if that was still being read.
        passes = re.findall(r"^-- Running command `(.*)' --$", log[: found.start() if found else None], re.MULTILINE)
        place = found[1] if found and found[1] else "".join(passes[-1:]).rpartition(" ")[2]
        line = int(found[2]) if found and found[1] in originals else None
        raise InputError(
            originals.get(place, path), f"Yosys cannot read it: {' '.join(cause[:300].split())}", line or None
        )
    return json.loads((scratch / "result.json").read_bytes())
