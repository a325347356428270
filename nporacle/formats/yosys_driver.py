"""A program that has Yosys flatten one module into single-bit cells. Yosys ends its process on any error.

It runs in a scratch folder and reads its job from job.json. It writes result.json, which is either Yosys's JSON of the
module or a `refusal`. No name from the user is ever parsed as part of a command.
"""

import json
from pathlib import Path
from typing import Any

_REGISTERS = "$_DFF_?_ $_DFF_???_ $_DFFSR_???_ $_DLATCH_?_ $_DLATCH_???_ $_DLATCHSR_???_"
_LOWER = (
    "proc -norom -noopt",
    # Of the names of a register's output, the one that was declared `reg` is the latch's.
    "setattr -set nporacle_register 1 t:$*ff* t:$*FF* t:$*latch* %u %u %x:+[Q] w:* %i",
    "setattr -unset keep_hierarchy",
    "setattr -mod -unset keep_hierarchy",
    "flatten -wb",
    "hierarchy -purge_lib",
    # Later passes would settle a conflict between drivers without a word.
    "check",
    "opt_expr -keepdc",
    "opt_clean",
    "memory_collect",
    "memory_map",
    "opt_muxtree",
    "techmap",
    "opt_clean",
    "dfflegalize " + " ".join(f"-cell {cell} 01" for cell in _REGISTERS.split()),
    "aigmap t:$_XOR_ t:$_XNOR_ t:$_MUX_ %u %u %n",
    "write_json result.json",
)


def main() -> None:
    from pyosys import libyosys

    job, design = json.loads(Path("job.json").read_text()), libyosys.Design()

    def run(*commands: str) -> None:
        for command in commands:
            libyosys.run_pass(command, design)

    def refuse(kind: str, names: Any) -> None:
        Path("result.json").write_text(json.dumps({"refusal": kind, "names": sorted(names)}))
        raise SystemExit

    def modules() -> dict[str, Any]:
        return {name.str().removeprefix("\\"): module for name, module in design.modules_.items()}

    def cell_types(module: Any) -> set[str]:
        return {cell.type.str().removeprefix("\\") for cell in module.cells_.values()}

    run(job["read"])
    own = {name: module for name, module in modules().items() if not module.get_blackbox_attribute(False)}
    top = job["top"]
    if len(own) == 1:
        [top] = own
    elif top is None:
        roots = set(own).difference(*map(cell_types, own.values()))
        if len(roots) != 1:
            refuse("tops", roots or own)
        [top] = roots
    elif top not in own:
        refuse("top", own)
    run(*job["libraries"])
    libyosys.Pass.call(design, ["hierarchy", "-top", own[top].name.str()])
    used = modules()
    types = set().union(*map(cell_types, used.values()))
    if undefined := {name for name in types if name not in used and not name.startswith("$")}:
        refuse("cells", undefined)
    run("hierarchy -check", *_LOWER)


if __name__ == "__main__":
    main()
