"""Where the outcome is written, and what a spreadsheet makes of a class."""

import polars as pl
import pytest

from reducts import find_reduct, find_rules, read_table, write_table
from reducts.relations import working


@pytest.mark.parametrize("engine", ["memory", "polars"])
def test_a_named_outcome_is_written_last(file, tmp_path, monkeypatch, engine):
    monkeypatch.setattr(working, "MOST_ROWS", 8)
    path = file("y,a,b\n" + "p,0,0\nq,0,1\nq,1,0\np,1,1\n" * 5)
    result = find_reduct(path, "y", engine=engine)
    for X in None, path:
        write_table(result, tmp_path / "out.csv", X)
        assert list(read_table(tmp_path / "out.csv").header) == ["a", "b", "y"]


def test_names_of_rows_keep_their_place(file, tmp_path):
    path = file("strain,a,b\ns0,0,0\ns1,0,1\ns2,1,0\ns3,1,1\n")
    for X in None, path:
        write_table(find_reduct(path, "strain"), tmp_path / "out.csv", X)
        assert (tmp_path / "out.csv").read_text() == path.read_text()


def test_a_predicted_class_is_no_formula(tmp_path):
    run, inert = ["=3+3", "@SUM(A1)", "-2+3", "+ve"], ["+", "-", "+/-", "-1.5", "a=b"]
    X = {"a": [*"abcdefghi"] * 6}
    rules = find_rules(X, (run + inert) * 6, folds=0, penalty=0).rules
    rules.apply(X).write(tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False)["prediction"][:9].to_list()
    assert written == [f"'{text}" for text in run] + inert


def test_copied_cells_stay_as_they_were(file, tmp_path):
    path = file("a,y\n-x,=3+3\nz,q\n-x,=3+3\n")
    write_table(find_reduct(path, header=True), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == path.read_text()


@pytest.mark.parametrize(
    ("text", "rows", "target"),
    [
        ("+1 3:10 11:25\n-1 5:12 14:30\n", 2, "y"),
        ("1 3:10 11:25\n0 5:12\n", 2, "y"),
        ("1 3:10 11:25\n2 5:12 14:30\n3 3:10 11:25\n", 3, "x2"),
        ("@relation r\n@attribute a {x,'y z'}\n@attribute c {p,q}\n@data\nx p\n'y z'  q\n", 2, "c"),
    ],
)
def test_formats_that_look_like_others(file, text, rows, target):
    table = read_table(file(text))
    assert (len(table.codes), table.target.name) == (rows, target)
