import csv
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from nporacle.bench import figures, load
from nporacle.bench.report import write_report
from nporacle.bench.rows import flatten, write_csv
from nporacle.bench.store import Entry, Store
from nporacle.bench.summary import spread
from nporacle.errors import InputError

# Written by the first release. It must open in every later one, so never write it again.
FORMAT_1 = Path(__file__).parent / "format-1"
NAME = "=1+1 <script>$x_$"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FORMAT_1, tmp_path / "results"))


def entries(folder):
    with Store.read(folder) as store:
        return list(store.entries())


def test_format_1_opens(folder):
    frame = load(folder)
    assert frame["outcome"].value_counts().to_dict() == {"proved": 8, "budget": 2, "skipped": 1, "pending": 1}
    halving = frame[frame["learner"] == "halving"]
    assert halving["size"].tolist() == [1, 1, 2, 2]
    assert halving["equivalence_bound"].tolist() == [42, 42, 78, 78]
    assert (halving["equivalence"] > 1).all()


def test_the_report_is_one_page_that_hides_nothing(folder):
    (folder / "figures").mkdir()
    for name in ("queries-9-old.svg", "mine.svg"):
        (folder / "figures" / name).touch()
    page = write_report(folder).read_text()
    made = {path.name for path in (folder / "figures").iterdir()}
    stems = ("queries-1-small-dnf", "bits-1-small-dnf", "np-purposes", "cactus-learner", "cactus-solver")
    assert {f"{stem}.{suffix}" for stem in stems for suffix in ("svg", "pdf")} | {"mine.svg"} <= made
    assert "queries-9-old.svg" not in made
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "<script" not in page
    for words in ("=1+1 &lt;script&gt;$x_$", "2 budget", "1 pending", "≥ 1", "not monotone", "python-sat"):
        assert words in page


def test_the_figure_draws_the_medians_and_the_bounds(folder):
    rows = [flatten(entry) for entry in entries(folder) if entry.case["learner"] == "halving"]
    axes = figures.queries_by_size(rows).axes[0]
    drawn = {line.get_linestyle(): line.get_xydata().tolist() for line in axes.lines if len(line.get_xdata())}
    asked = [row["equivalence"] for row in rows]
    assert drawn == {"-": [[1, sum(asked[:2]) / 2], [2, sum(asked[2:]) / 2]], "--": [[1, 42], [2, 78]]}


def test_names_stay_text_in_the_csv(folder):
    write_csv(entries(folder), folder / "out.csv")
    with (folder / "out.csv").open(newline="") as file:
        assert {row["group"] for row in csv.DictReader(file)} == {"Small DNF", f"'{NAME}", f"'{NAME} (block 3)"}
    assert NAME in load(folder)["group"].tolist()


def test_a_bound_too_large_for_a_float_is_infinite(folder):
    case, result = entries(folder)[0]
    result["record"]["bounds"]["equivalence"] = 1 << 2000
    assert flatten(Entry(case, result))["equivalence_bound"] == float("inf")


@pytest.mark.parametrize(
    ("stopped_at", "median", "is_floor"), [([], 20, False), ([99], 25, False), ([5], 15, True), ([None] * 4, 0, True)]
)
def test_unfinished_runs_count_in_the_median(stopped_at, median, is_floor):
    rows = [{"outcome": "proved", "np": count} for count in (10, 20, 30)] + [{"outcome": "pending", "np": None}]
    found = spread(rows + [{"outcome": "timeout", "np": count} for count in stopped_at], "np")
    assert (found.median, found.is_floor) == (median, is_floor)


def test_other_files_are_refused_and_left_alone(folder):
    path = folder / "results.sqlite"
    for version, words in ((2, "newer"), (0, "no results")):
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA user_version = {version}")
        with pytest.raises(InputError, match=words), Store.write(folder):
            pass
    path.write_text("my notes " * 50)
    with pytest.raises(InputError, match="not a database"), Store.write(folder):
        pass
    assert path.read_text() == "my notes " * 50
    with pytest.raises(InputError, match=r"no results\.sqlite"):
        load(folder.parent)
