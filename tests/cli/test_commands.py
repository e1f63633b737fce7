import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

import reducts
from reducts.cli.main import build

COMMAND = [sys.executable, "-m", "reducts"]


@pytest.fixture
def xor(tmp_path):
    rows = [f"0{a},{b}.50,{c},{'ny'[a ^ b]}" for a in (0, 1) for b in (0, 1) for c in "pq"]
    (tmp_path / "xor.csv").write_text("\n".join(["a,b,c,y", *rows, ""]))
    return tmp_path / "xor.csv"


def test_find_states_the_columns_the_core_and_the_proof(run, xor):
    done = run("find", xor)
    assert done.status == 0
    assert done.out.splitlines()[:4] == [
        "2 of 3 columns decide y as well as all of them do.",
        "  a  (core: in every reduct)",
        "  b  (core: in every reduct)",
        "Proven: no shorter set exists.",
    ]


def test_json_is_alone_on_stdout_with_the_fields_of_the_result(run):
    printed = json.loads(run("find", "wine", "--json").out)
    assert list(printed) == [item.name for item in fields(reducts.Reduct)]
    assert printed["attributes"] == list(reducts.find_reduct("wine").attributes)


def test_output_keeps_original_values_and_spares_the_input(run, xor):
    before = xor.read_text()
    assert run("find", xor, "--output", xor.with_name("out.csv")).status == 0
    assert xor.with_name("out.csv").read_text().splitlines()[:2] == ["a,b,y", "00,0.50,n"]
    refused = run("find", xor, "--output", xor)
    assert refused.status == 2 and "it is the input" in refused.err and xor.read_text() == before


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "no file"),
        ("", [], "empty"),
        ("a,b,y\n", [], "empty|no rows"),
        ("a,b,y\n1,2,3\n1,2,3,4\n1,2,3\n", [], "line 3"),
        ("age,class\n1,2\n", ["--target", "clas"], "did you mean 'class'"),
        ("age,class\n1,2\n", ["--method", "exakt"], "did you mean 'exact'"),
        ("age,class\n1,2\n", ["--groups", "age"], "NAME=COLUMN"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, tmp_path, content, options, message):
    if content is not None:
        (tmp_path / "t.csv").write_text(content)
    done = run("find", tmp_path / "t.csv", *options)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert any(part in done.err for part in message.split("|"))


@pytest.mark.parametrize("text", ["column,cost\n{}", "{}"])
def test_costs_file_and_groups(run, tmp_path, text):
    (tmp_path / "costs.csv").write_text(text.format("Muscle,1\nHeadache,2.5\nsnivel,4\n"))
    assert (
        "Cost 6.5; all columns cost 7.5. Proven: no cheaper set"
        in run("find", "flu", "--costs", tmp_path / "costs.csv").out
    )
    assert (
        run("find", "flu", "--costs", tmp_path / "costs.csv", "--output", tmp_path / "costs.csv").status == 2
    )
    assert json.loads(run("find", "flu", "--groups", "head=Headache,Snivel", "--json").out)["cost"] == 1


def test_an_approximate_subset_is_never_called_a_reduct(run):
    out = run("find", "tic-tac-toe", "--epsilon", "0.01").out
    assert "7 of 9 columns keep 99.2% of the dependency: an approximate subset." in out


def test_columns_kept_for_a_few_contradicted_rows_are_named(run, tmp_path):
    X = np.random.default_rng(0).integers(0, 3, (400, 9))
    rows = np.column_stack([X, X[:, 0] == X[:, 1]])
    rows = np.vstack([rows, [*X[0], 1 - rows[0, -1]]])
    np.savetxt(tmp_path / "t.csv", rows, "%d", ",", header=",".join("abcdefghiy"), comments="")
    done = run("find", tmp_path / "t.csv")
    assert "2 contradict each other" in done.out and "Without those rows, 2 of these columns" in done.err


def test_list_and_count(run):
    listed = run("list", "tic-tac-toe")
    assert len(listed.out.splitlines()) == 9 and "9 reducts in all" in listed.err
    cut = run("list", "tic-tac-toe", "--limit", 2, "--json")
    assert (
        len(json.loads(cut.out)["reducts"]) == 2
        and not json.loads(cut.out)["complete"]
        and "Cut short" in cut.err
    )
    assert "88.9%" in run("list", "tic-tac-toe", "--count").out
    assert json.loads(run("list", "tic-tac-toe", "--count", "--json").out)["by_length"] == {"8": 9}


@pytest.mark.parametrize(
    ("attributes", "status", "words"),
    [("a,b", 0, "A reduct"), ("A,B,C", 1, "c is redundant"), ("a", 1, "confuses rows 2 and 3")],
)
def test_check(run, xor, attributes, status, words):
    done = run("check", xor, "--attributes", attributes)
    assert done.status == status and words in done.out
    assert json.loads(run("check", xor, "--attributes", attributes, "--json").out)["is_reduct"] == (
        not status
    )


def test_approximations(run):
    arguments = "check", "flu", "--approximations", "--attributes", "Headache"
    assert "rows 3, 4, 5" in run(*arguments).out
    assert json.loads(run(*arguments, "--json").out)["lower"] == {"No": [], "Yes": [0, 1]}


def test_tradeoff(run, tmp_path):
    done = run("tradeoff", "flu", "--plot", tmp_path / "curve.png")
    assert "approximate" in done.out.splitlines()[1] and "reduct" in done.out.splitlines()[2]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert [p["dependency"] for p in json.loads(run("tradeoff", "flu", "--json").out)["points"]] == [0.4, 1]


def imported_by(*arguments):
    log = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    assert log.returncode == 0
    return {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}


def test_help_points_from_an_option_to_the_one_that_it_is_taken_for():
    commands = get_command(build()).commands
    helps = {name: {each.name: each.help for each in commands[name].params} for name in ("find", "predict")}
    assert helps["find"]["missing"].endswith("use --missing-values.")
    assert helps["find"]["missing_values"].endswith("use --missing.")
    assert "--missing" not in helps["predict"]["missing_values"]  # It has no such option.


def test_start_up_imports_only_what_it_uses(xor):
    assert not imported_by("find", "--help") & {"numba", "numpy", "polars", "sklearn"}
    assert not imported_by("find", xor) & {"sklearn", "highspy", "matplotlib", "pandas", "jinja2", "duckdb"}


def test_ctrl_c_prints_the_best_so_far(tmp_path):
    table = np.random.default_rng(0).integers(0, 2, (1500, 120))
    np.savetxt(tmp_path / "hard.csv", table, "%d", ",")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, "find", tmp_path / "hard.csv"], stdout=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        try:
            shown = b""
            while b"lower bound" not in shown:
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            out = process.communicate(timeout=60)[0].decode()
        finally:
            process.kill()
    os.close(ours)
    assert process.returncode == 130 and "Unproven" in out and "interrupted" in out


def test_a_read_only_install_without_kernels_compiles_them(tmp_path):
    """Files stand where the cache folders would go, which stops the superuser too."""
    package = shutil.copytree(
        Path(reducts.__file__).parent, tmp_path / "reducts", ignore=lambda *_: ["__pycache__", "compiled"]
    )
    for folder in [package, *package.rglob("*/")]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([*COMMAND, "find", "flu"], env=environment, capture_output=True, text=True)
    assert "Proven" in done.stdout and "Compiling" in done.stderr and not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize(("target", "first"), [("day", "2024-05-01"), ("b,c", "('p', 'u')")])
def test_approximations_print_as_json_whatever_the_classes_are(run, tmp_path, target, first):
    (path := tmp_path / "t.csv").write_text("a,b,c,day\n1,p,u,2024-05-01\n2,q,v,2024-06-01\n")
    printed = json.loads(run("check", path, "--approximations", "--target", target, "--json").out)
    assert printed["lower"][first] == [0]


def test_approximations_refuse_an_engine(run, xor):
    assert run("check", xor, "--approximations", "--engine", "duckdb").status == 2


def test_a_listing_ends_quietly_when_its_reader_has_had_enough():
    arguments = [*COMMAND, "list", "digits", "--as-is"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("pixel")
        process.stdout.close()
        assert "Error" not in process.stderr.read() and process.wait() == 141


def test_the_certificate_is_that_of_the_function(run, tmp_path):
    assert "Wrote" in run("find", "led", "--certificate", tmp_path / "command.lp").err
    reducts.write_certificate(reducts.find_reduct("led"), tmp_path / "function.lp", "led")
    assert (tmp_path / "command.lp").read_text() == (tmp_path / "function.lp").read_text()
    refused = run("find", "led", "--epsilon", 0.1, "--certificate", tmp_path / "none.lp")
    assert refused.status == 2 and "--epsilon" in refused.err and not refused.out
