"""Python callers get all that the command gives, and the command does nothing twice."""

import copy
import dataclasses
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import reducts
from reducts.analysis import notes
from reducts.api import origin, posing
from reducts.engines import opening
from reducts.exact import solver

LEAKING = (
    "id,closed,size,y\n"
    + "".join(f"case{i:03},{'ny'[i % 2]},{i % 3}.50,{i % 2}\n" for i in range(60))
    + "case999,n,0.50,\n"
)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """t.csv has an identifier, a column that gives the outcome away, and a row without an outcome."""
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(LEAKING)


def counting(monkeypatch, module, name):
    function, calls = getattr(module, name), []
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


@pytest.mark.parametrize(
    ("words", "call", "kinds"),
    [
        ("find", reducts.find_reduct, {"leak", "unlabelled"}),
        ("select", reducts.select_columns, {"unlabelled"}),
        ("columns", reducts.describe_columns, {"unlabelled"}),
        ("tradeoff", reducts.tradeoff, {"set_aside", "unlabelled"}),
        ("list", reducts.all_reducts, {"set_aside", "unlabelled"}),
        ("list --count", reducts.count_reducts, {"set_aside", "unlabelled"}),
        ("check --approximations", reducts.approximations, {"set_aside", "unlabelled"}),
        ("check --attributes closed", lambda X: reducts.check_reduct(X, attributes="closed"), {"set_aside"}),
    ],
)
def test_every_note_of_a_command_is_on_the_result(run, words, call, kinds):
    given = call("t.csv").notes
    assert kinds <= {note.kind for note in given}
    printed = run(*words.split(), "t.csv").err.removesuffix("1 reduct in all.\n").splitlines()
    assert printed == [note.replace("ignore removes", "--ignore removes") for note in given]


def test_costly_notes_are_worked_out_once_and_only_when_read(monkeypatch):
    calls = counting(monkeypatch, notes, "_relies_on_missing")
    best = reducts.find_reduct("t.csv", evidence=True, verify=True)
    assert not calls
    assert best.notes is best.notes and len(calls) == 1


@pytest.mark.parametrize(
    "twin_of", [copy.copy, copy.deepcopy, dataclasses.replace, lambda best: pickle.loads(pickle.dumps(best))]
)
def test_a_copy_has_the_notes_and_no_table(twin_of):
    twin, best = twin_of(reducts.find_reduct("t.csv")), reducts.find_reduct("t.csv")
    assert twin == best and hash(twin) == hash(best) and twin.notes[-1].kind == "leak"
    with pytest.raises(reducts.InputError, match="pass the file"):
        reducts.write_table(twin, "out.csv")
    reducts.write_table(twin, "out.csv", "t.csv")
    assert Path("out.csv").read_text().startswith("closed,y\nn,0\n")


def test_unread_notes_are_a_field_like_any_other():
    assert "alone gives" in repr(reducts.find_reduct("t.csv"))
    assert "alone gives" in dataclasses.asdict(reducts.find_reduct("t.csv"))["notes"][-1]
    assert dataclasses.replace(reducts.find_reduct("t.csv"), notes=("mine",)).notes == ("mine",)


@pytest.mark.parametrize("function", [reducts.find_reduct, reducts.select_columns])
def test_a_pickle_holds_no_table(function):
    X = np.random.default_rng(0).integers(2, size=(20_000, 5))
    assert len(pickle.dumps(function(X, X[:, 0]))) < 10_000


@pytest.mark.parametrize("function", [reducts.find_reduct, reducts.select_columns])
def test_write_table_needs_no_second_reading(function):
    result = function("t.csv", require=["size", "closed"])
    with pytest.raises(reducts.InputError, match="it is the input"):
        reducts.write_table(result, "t.csv")
    Path("t.csv").unlink()
    reducts.write_table(result, "out.csv")
    assert Path("out.csv").read_text().splitlines() == [line.partition(",")[2] for line in LEAKING.split()]


def test_write_table_takes_other_rows_and_a_separate_outcome():
    X, y = pl.DataFrame({"a": [1, 1, 2, 2], "b": [5, 6, 5, 6]}), pl.Series("sick", ["p", "q", "p", "q"])
    best = reducts.find_reduct(X, y)
    reducts.write_table(best, "out.parquet", X[:3], y[:3])
    assert pl.read_parquet("out.parquet").to_dict(as_series=False) == {
        "b": [5, 6, 5],
        "sick": ["p", "q", "p"],
    }
    reducts.write_table(reducts.find_reduct(X.to_numpy(), np.array([0, 1, 0, 1])), "out.csv", X.to_numpy(), y)
    assert Path("out.csv").read_text().startswith("x1,sick\n5,p\n")
    for arguments, message in [
        ((best, "out.csv"), "pass the file"),
        ((best, "out.csv", X, y[:3]), "X has 4 rows, but y has 3"),
        ((best, "out.csv", X.drop("b"), y), "there is no column 'b'"),
        ((reducts.tradeoff(X, y), "out.csv", X, y), "needs a result of find_reduct"),
    ]:
        with pytest.raises(reducts.InputError, match=message):
            reducts.write_table(*arguments)


def test_a_page_and_a_certificate_need_no_second_reading():
    best = reducts.find_reduct("t.csv")
    Path("t.csv").unlink()
    assert reducts.write_certificate(best, "proof.lp").is_complete
    reducts.write_report(best, "page.html")
    page = Path("page.html").read_text()
    assert "Columns to keep: t.csv" in page and "What each kept column does" in page
    assert page.count("alone gives") == 1


COUNTING_OPENS = """
import atexit, sys
from reducts.__main__ import main
opens = []
sys.addaudithook(lambda event, given: event == "open" and str(given[0]).endswith("t.csv") and opens.append(1))
atexit.register(lambda: print("opens", len(opens), file=sys.stderr))
main()
"""
EVERY_FILE = ["--output", "kept.tsv", "--report", "page.html", "--certificate", "proof.lp"]


@pytest.mark.parametrize(("command", "flags"), [("find", EVERY_FILE), ("select", EVERY_FILE[:4])])
def test_a_command_reads_its_input_once_whatever_it_writes(command, flags):
    def opens(source, *flags):
        words = [sys.executable, "-c", COUNTING_OPENS, command, source, *flags]
        done = subprocess.run(words, input=LEAKING, capture_output=True, text=True, check=True)
        return int(done.stderr.split()[-1])

    assert opens("-", *flags) == 0
    from_the_pipe = Path("kept.tsv").read_text()
    # To choose between memory and an engine, `find` first looks at the file's opening bytes.
    assert 0 < opens("t.csv", *flags) == opens("t.csv") <= (3 if command == "find" else 1)
    assert Path("kept.tsv").read_text() == from_the_pipe and from_the_pipe.startswith("closed\ty\n")


def test_find_bins_its_table_once(run, monkeypatch):
    calls, again = counting(monkeypatch, posing, "table_for"), counting(monkeypatch, origin, "table_for")
    assert run("find", "wine", *EVERY_FILE).status == 0
    assert len(calls) == 1 and not again


def test_an_engine_converts_its_text_once(run, monkeypatch):
    convert, calls = opening.parquet_parts, []
    monkeypatch.setattr(opening, "parquet_parts", lambda *given: calls.append(given) or convert(*given))
    done = run("find", "t.csv", "--engine", "polars", "--output", "out.csv")
    assert done.status == 0 and "alone gives" in done.err and len(calls) == 1
    written = Path("out.csv").read_text()
    with reducts.open_table("t.csv", engine="polars") as X:
        best = reducts.find_reduct(X)
        reducts.write_table(best, "open.csv", X)
        with pytest.raises(reducts.InputError, match="it is the input"):
            reducts.write_table(best, "t.csv", X)
    assert len(calls) == 2
    reducts.write_table(best, "closed.csv")
    assert Path("open.csv").read_text() == Path("closed.csv").read_text() == written


def test_the_time_limit_binds_the_verdict(run):
    late = reducts.find_reduct("led", evidence=True, time_limit=0)
    assert late.evidence is None and [note.kind for note in late.notes] == ["no_evidence"]
    assert "because --time-limit was reached" in run("find", "led", "--time-limit", 0).err
    assert reducts.find_reduct("led", evidence=True, time_limit=1000).evidence.holds
    assert not reducts.find_reduct("led", evidence=True, no_target=True, time_limit=0).notes


def test_the_command_always_checks_and_python_on_request(run):
    assert reducts.find_reduct("flu").verified is None
    assert reducts.find_reduct("flu", verify=True).verified == "proof"
    assert "Checked independently: the answer and its proof." in run("find", "flu").out
    assert "Checked independently: the answer, but not" in run("find", "wine", "--method", "greedy").out
    assert json.loads(run("find", "flu", "--json").out)["verified"] == "proof"
    assert "Checked" not in run("find", "flu", "--epsilon", 0.5).out


def test_a_mismatch_is_never_an_answer_or_a_file(run, monkeypatch):
    def losing_a_column(problem, meter):
        outcome = solver.solve(problem, meter)
        outcome.subset[outcome.subset.argmax()] = False
        return outcome

    monkeypatch.setattr(posing, "_EXACT", posing._EXACT._replace(search=losing_a_column))
    with pytest.raises(reducts.VerificationError):
        reducts.find_reduct("flu", verify=True)
    done = run("find", "flu", *EVERY_FILE)
    assert (done.status, done.out) == (70, "") and list(Path().iterdir()) == [Path("t.csv")]
    assert done.err.startswith("internal error") and done.err.count("\n") == 1
