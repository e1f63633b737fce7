"""The manual's code, its commands, the examples and the docstrings all run."""

import doctest
import pkgutil
import re
import runpy
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import reducts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The guide runs the script that makes its tables.
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.py") if path.name != "make_tables.py")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def output_of(command, run, capsys):
    program, *arguments = shlex.split(command)
    if program == "reducts":
        return run(*arguments).out
    runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
    return capsys.readouterr().out


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, run, capsys):
    for session in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", session, re.MULTILINE):
            printed, abridged = output_of(command, run, capsys).strip(), shown.strip().removesuffix("...")
            assert (printed if abridged == shown.strip() else printed[: len(abridged)]) == abridged
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {"__name__": "page"})
    session = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert not doctest.DocTestRunner().run(session).failed


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert "%" in capsys.readouterr().out


def test_docstrings():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(reducts.__path__, "reducts.")]
    results = [doctest.testmod(module) for module in modules]
    assert not any(result.failed for result in results) and any(result.attempted for result in results)
