import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reducts import InputError
from reducts.cli.main import build

TABLE = "a,[red]b,c,y\n0,0,0,n\n0,1,0,y\n1,0,0,y\n1,1,1,n\n1,1,0,n\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zoo.csv").write_text(TABLE)

    def invoke(line):
        result = CliRunner().invoke(build(), f"{line} --runs 2 --jobs 1", catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return invoke


def test_compare_prints_tables_and_writes_runs_tables_and_plots(run):
    result = run("compare zoo.csv flu --methods gars,greedy --output out.csv --plot out.svg")
    assert ["zoo", "gars", "2", "2", "2.00", "100%"] in [
        line.split()[:6] for line in result.stdout.splitlines()
    ]
    runs = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert len(runs) == 8
    assert json.loads(runs[0]["attributes"]) == ["a", "[red]b"]
    written = {"out.csv", "out-tables.csv", "out-lengths.csv", "out-effort.csv", "out-tests.csv"}
    assert {path.name for path in Path().glob("out*")} == written | {
        "out.svg",
        "out-time.svg",
        "out-ranks.svg",
    }


def test_json_is_alone_on_stdout_and_equals_the_file(run):
    result = run("reproduce rfsa --data . --json --output all.json")
    assert json.loads(result.stdout) == json.loads(Path("all.json").read_text())
    assert "spect.csv" in result.stderr


def test_settings_go_to_the_methods_that_have_them(run):
    result = run("compare flu --methods gars,pso,greedy --set iterations=3 --set gars.mutation=0.2 --json")
    labels = dict.fromkeys(run["method"] for run in json.loads(result.stdout)["runs"])
    assert list(labels) == ["gars(iterations=3, mutation=0.2)", "pso(iterations=3)", "greedy"]


def test_a_users_module_is_found_in_the_current_folder(run):
    Path("all_of_them.py").write_text("def take(evaluator, rng):\n    return [True] * evaluator.width\n")
    [row] = json.loads(run("compare zoo.csv --methods all_of_them:take --json").stdout)["tables"]["lengths"][
        "rows"
    ]
    assert (row["method"], row["raw_shortest"], row["shortest"]) == ("all_of_them:take", 3, 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare zoo.csv --output zoo.csv", "it is the input"),
        ("reproduce rfsa --data . --output zoo.csv", "it is the input"),
        ("compare zoo.csv --plot curves.doc", "must end in"),
        ("compare zoo.csv --methods greedy --set population=5", "none of the compared methods"),
        ("compare zoo.csv --methods gars --set gar.population=5", "did you mean 'gars'"),
    ],
)
def test_refusals(run, line, message):
    with pytest.raises(InputError, match=message):
        run(line)
    assert Path("zoo.csv").read_text() == TABLE
