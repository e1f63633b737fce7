import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

import reducts
from reducts import InputError
from reducts.analysis import survey


def text_of(page):
    return " ".join(page.select_one(".reducts").get_text().split())


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def test_find_has_every_section_and_names_only_the_file(awkward, report, tmp_path):
    page = report("find", tmp_path / "awkward.csv")
    assert page.title.string == "Columns to keep: awkward.csv"
    assert str(tmp_path) not in str(page)
    assert "93% of the rows are decided. If <b>y</b> is noisy" in page.select_one(".answer").get_text()
    assert "Proven: no shorter set exists." in page.select_one(".answer").get_text()
    assert len(page.find_all("h2")) == 6
    assert "9 rows fall into 1 group" in text_of(page)
    assert "<i>no</i> (8 rows)" in text_of(page)
    assert "There is no other reduct." in text_of(page)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--criterion generalized", "that curve measures decided rows"),
        ("--missing wildcard", "No column can decide 9 rows"),
        ("--require 5", "no other minimal set"),
        ("--groups g=1,2", "Substitutes are left out, because columns come in groups"),
        ("--costs costs.csv", "that curve counts columns whatever they cost"),
        ("--max-size 2", "Left out, because this answer does not keep everything"),
        ("--max-size 0", "0 of 5 columns"),
        ("--epsilon 0.6", "an approximate subset"),
        ("--method fsce", "Method fsce"),
        ("--no-target", "tell the rows apart"),
        ("--ignore 5", "Set aside (ignored)"),
        ("--engine duckdb", "they need the table in memory"),
    ],
)
def test_each_goal_is_honoured_or_its_analysis_left_out(awkward, report, options, expected):
    Path("costs.csv").write_text("column,cost\n" + "".join(f"{i},{i}.5\n" for i in range(1, 6)))
    assert expected in text_of(report("find", "awkward.csv", *options.split()))


def test_the_empty_reduct_has_a_page(report, tmp_path):
    (tmp_path / "flat.csv").write_text("a,b,y\n0,1,n\n1,0,n\n")
    assert "No column is needed: y never varies." in text_of(report("find", tmp_path / "flat.csv"))


def test_what_was_cut_short_says_so(report, monkeypatch):
    monkeypatch.setattr(survey, "_EFFORT", 1)
    text = text_of(report("find", "tic-tac-toe"))
    assert text.count("cut short") == 2
    assert "unproven" in text


def test_an_interrupted_search_gets_no_further_analyses(tmp_path):
    stopped = replace(reducts.find_reduct("flu"), stop_reason="interrupted", optimal=False, lower_bound=1)
    reducts.write_report(stopped, tmp_path / "page.html", "flu")
    text = text_of(parsed((tmp_path / "page.html").read_text(encoding="utf-8")))
    assert "Unproven" in text
    assert "left out, because the search was interrupted" in text


def test_python_writes_the_page_that_the_command_does(awkward, report):
    reducts.write_report(
        reducts.find_reduct("awkward.csv", evidence=True, verify=True), "twin.html", "awkward.csv"
    )
    twin = parsed(Path("twin.html").read_text(encoding="utf-8"))
    untimed = [str(page).partition("<h2>The search")[0] for page in (twin, report("find", "awkward.csv"))]
    assert untimed[0] == untimed[1]


def test_another_table_or_reading_or_kind_of_result_is_refused(tmp_path):
    best = reducts.find_reduct("wine")
    for X, options in ("flu", {}), ("wine", {"bins": 2}):
        with pytest.raises(InputError, match="not of this table"):
            reducts.write_report(best, tmp_path / "page.html", X, **options)
    with pytest.raises(InputError, match="no page for a list"):
        reducts.write_report([], tmp_path / "page.html")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["find", "rules", "compare"])
def test_the_path_is_checked_first_and_the_input_is_safe(report, tmp_path, command):
    source = tmp_path / "page.html"
    source.write_text("no table")
    with pytest.raises(InputError, match="it is the input"):
        report(command, source)
    assert source.read_text() == "no table"


def test_rules_and_studies(awkward, report, tmp_path):
    assert "Held-out accuracy" in text_of(report("rules", "awkward.csv"))
    Path("zoo.csv").write_bytes(Path("awkward.csv").read_bytes())
    page = report("reproduce", "rfsa", "--data", tmp_path, "--runs", 1, "--jobs", 1)
    assert "zoo" in [cell.string for cell in page.find_all("td")]
    assert str(tmp_path) not in str(page)


def test_names_stay_text_in_plots():
    names = ["温度", "$x_1$", "<script>\x1b"]
    study = reducts.compare(dict.fromkeys(names, "flu"), ["gars"], runs=1, n_jobs=1)
    picture = b64decode(parsed(study._repr_html_()).img["src"].partition(",")[2])
    assert {"温度", "$x_1$", "<script>\\x1b"} <= set(ElementTree.fromstring(picture).itertext())


def test_without_matplotlib_the_tables_remain(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for page in (
        report("find", "flu"),
        report("compare", "flu", "--methods", "gars", "--runs", 1, "--jobs", 1),
    ):
        assert page.table and not page.img
        assert text_of(page).count("pip install 'reducts[plot]'") == 1


def test_find_alone_imports_neither_jinja_nor_matplotlib():
    command = [sys.executable, "-X", "importtime", "-m", "reducts", "find", "flu"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "reducts.api.find" in imported
    assert "jinja2" not in imported and "matplotlib" not in imported


def test_results_show_in_a_notebook(awkward):
    table = reducts.read_table("awkward.csv")
    found = reducts.find_rules(table)
    expected = [
        (reducts.find_reduct(table, require=[awkward[4]]), "no shorter set exists with the required columns"),
        (reducts.tradeoff(table), "best of its size"),
        (reducts.check_reduct(table, attributes=awkward[:5]), "Not a reduct"),
        (reducts.count_reducts(table), "1 reduct in all"),
        (reducts.count_reducts(table, require=[awkward[4]]), "1 minimal set in all"),
        (found, "Held-out accuracy"),
        (found.rules, "The class with most points wins"),
    ]
    for result, words in expected:
        fragment = parsed(result._repr_html_())
        assert words in text_of(fragment)
        assert awkward[0] in text_of(fragment)
        assert not fragment.select("script, i, html, img[src=x]")
