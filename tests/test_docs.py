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


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, run):
    for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link
    for session in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ reducts (.*)\n((?:[^$].*\n|\n)*)", session, re.MULTILINE):
            printed, abridged = run(*shlex.split(command)).out.strip(), shown.strip().removesuffix("...")
            assert (printed if abridged == shown.strip() else printed[: len(abridged)]) == abridged
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {"__name__": "page"})


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert "%" in capsys.readouterr().out


def test_docstrings():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(reducts.__path__, "reducts.")]
    results = [doctest.testmod(module) for module in modules]
    assert not any(result.failed for result in results) and any(result.attempted for result in results)
