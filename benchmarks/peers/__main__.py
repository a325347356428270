"""nporacle beside every peer, one comparison after another, as tables.

python benchmarks/peers [DATA] [--only NAME,...]

It needs `pip install '.[peers]'` and ABC. DATA holds sets/reach.txt and cnf/*.cnf; without it, the examples stand in.
Exits with 1 if a peer is missing or a comparison fails.
"""

import argparse
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


def comparisons(data: Path | None, scratch: Path) -> dict[str, tuple[str, list[str], list[str | Path]]]:
    """Each one's title, the packages that it needs, and its command."""
    circuits = [] if data else ["alarm.bench", "alu.bench"]
    formulas = data or shutil.copytree(EXAMPLES, scratch / "cnf").parent
    return {
        "aalpy": ("Learning: AALpy", ["aalpy"], ["aalpy_learners.py", data or EXAMPLES, scratch / "runs", *circuits]),
        "abc": ("Exact synthesis: ABC", [], ["abc_exact.py"]),
        "sample": ("Sampling: UniGen and CMSGen", ["pyunigen", "pycmsgen"], ["samplers.py", "sample", formulas]),
        "count": ("Counting: ApproxMC", ["pyapproxmc"], ["samplers.py", "count", formulas]),
        "polish": (
            "Polishing: aigverse and ABC",
            ["aigverse", "pyosys"],
            ["polishers.py", data or EXAMPLES, *circuits],
        ),
        "boofun": ("The Fourier transform: boofun", ["boofun"], ["boofun_transform.py"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", metavar="NAME,...")
    options, failed = parser.parse_args(), []
    if options.data is not None and not (options.data / "sets" / "reach.txt").is_file():
        parser.error(f"{options.data} has no sets/reach.txt")
    with TemporaryDirectory() as scratch:
        known = comparisons(options.data, Path(scratch))
        names = options.only.split(",") if options.only else list(known)
        if unknown := [name for name in names if name not in known]:
            parser.error(f"unknown comparison {unknown[0]!r} (known: {', '.join(known)})")
        for name in names:
            title, packages, (script, *arguments) = known[name]
            print(f"\n## {title}\n", flush=True)
            if missing := [package for package in packages if find_spec(package) is None]:
                print(f"Not run: {', '.join(missing)} is not installed.")
            if missing or subprocess.run([sys.executable, HERE / script, *arguments], check=False).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"not completed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
