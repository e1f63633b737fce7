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


def cheapest_tests(printed):
    assert "Fewest tests (proven)" in printed and "Cheapest tests (proven)" in printed
    fewest, cheapest, nearly = re.findall(r"proven\): (.*)\n  price (\d+), decides (.*)%", printed)
    assert len(fewest[0].split(", ")) == 4 and int(fewest[1]) >= 95 and fewest[2] == "100.0"
    assert cheapest[1:] == ("95", "100.0")
    assert nearly[1] == "47" and 95 <= float(nearly[2]) < 100


def own_method(printed):
    rows = re.findall(r"^(\w+) +(\w+) +mean length +([\d.]+),.* in (\d+)% of the runs", printed, re.MULTILINE)
    methods, minima = ["hill_climbing", "qssoar", "rfsa", "eerqg", "random"], {"wdbc": 7, "digits": 5}
    assert [row[:2] for row in rows] == [(table, method) for table in minima for method in methods]
    assert rows[0][2:] == ("7.00", "100")
    for table, _, length, at_minimum in rows:
        assert float(length) >= minima[table]
        assert (float(length) == minima[table]) == (at_minimum == "100")


def pipeline(printed):
    whole, shortest, predictive = re.findall(r": (\d+) columns, accuracy (.*)%", printed)
    assert (whole[0], shortest[0]) == ("13", "5") and 2 <= int(predictive[0]) <= 7
    assert all(float(accuracy) >= 93 for _, accuracy in (whole, shortest, predictive))
    assert set(re.findall(r"^ ?\d+\. if x\d+ .* then (\d) ", printed, re.MULTILINE)) == {"0", "1", "2"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, capsys):
    """Each example has a function of its name above, which checks what it prints."""
    checks = {check.__name__: check for check in (cheapest_tests, own_method, pipeline)}
    runpy.run_path(str(example), run_name="__main__")
    checks[example.stem](capsys.readouterr().out)


def test_docstrings():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(reducts.__path__, "reducts.")]
    results = [doctest.testmod(module) for module in modules]
    assert not any(result.failed for result in results) and any(result.attempted for result in results)
