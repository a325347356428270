"""The manual against the product."""

import doctest
import re

import pytest

from nporacle.learners.registry import LEARNERS
from tests.support import ROOT, run_cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize("page", [page for page in PAGES if ">>> " in page.read_text()], ids=lambda page: page.name)
def test_python_sessions(page):
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_every_learner_and_option_is_listed():
    assert [name for name in LEARNERS if f"`{name}`" not in (ROOT / "docs" / "learners.md").read_text()] == []
    options = set(re.findall(r"--[a-z][a-z-]+", run_cli("learn", "--help", env={"COLUMNS": "200"}).stdout))
    assert "--sketch" in options
    assert options - set(re.findall(r"--[a-z][a-z-]+", (ROOT / "docs" / "commands.md").read_text())) == {"--help"}
