"""What the scripts here share: tables, and ABC's verdict."""

import csv
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def write_csv(rows: Iterable[dict], file: TextIO) -> list[dict]:
    """Write each row as it arrives, so that a run that is stopped keeps them. Returns them all."""
    written, writer = [], None
    for each in rows:
        if writer is None:
            (writer := csv.DictWriter(file, each, lineterminator="\n")).writeheader()
        writer.writerow(each)
        file.flush()
        written.append(each)
    return written


def abc_equivalent(first: Path, second: Path, by_position: bool = False) -> bool:
    command = ["berkeley-abc", "-c", f"cec {'-n ' * by_position}{first} {second}"]
    return "Networks are equivalent" in subprocess.run(command, capture_output=True, text=True, check=False).stdout
