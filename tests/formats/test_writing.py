from datetime import date, timedelta

import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reducts import InputError, read_table
from reducts.formats.writing import TABLE_SUFFIXES, check_output, replacing, write_columns, write_frame
from reducts.tables.options import Reading

TEXT = "code,skip,size,note,y\n007,a,1.50,=1+1,p\n12,b,?,{=2},\n3,c,1e3,it's,q\n"
KEPT = ["y", "code", "size", "note"]


def test_csv_keeps_every_row_as_it_was_written(file, tmp_path, either_reader):
    write_columns(file(TEXT), KEPT, tmp_path / "out.csv", Reading())
    assert (
        tmp_path / "out.csv"
    ).read_text() == "code,size,note,y\n007,1.50,=1+1,p\n12,?,{=2},\n3,1e3,it's,q\n"


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_every_format_reads_back(file, tmp_path, cells, suffix):
    write_columns(file(TEXT), KEPT, tmp_path / f"out{suffix}", Reading())
    table = read_table(tmp_path / f"out{suffix}")
    assert (cells(table), table.unlabelled) == ([["007", 1.5, "=1+1", "p"], ["3", 1000, "it's", "q"]], 1)


def test_a_formula_stays_text_in_a_workbook(file, tmp_path):
    write_columns(file(TEXT), KEPT, tmp_path / "out.xlsx", Reading())
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "B2", "C2", "C3")] == [
        ("007", "s"),
        (1.5, "n"),
        ("=1+1", "s"),
        ("{=2}", "s"),
    ]


def test_infinity_survives_a_workbook(file, tmp_path, cells):
    write_columns(file("a,y\ninf,p\n1.5,q\n"), ["a", "y"], tmp_path / "out.xlsx", Reading())
    assert cells(read_table(tmp_path / "out.xlsx")) == [[float("inf"), "p"], [1.5, "q"]]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_duration_reads_back_as_seconds(tmp_path, cells, suffix):
    write_frame(pl.DataFrame({"wait": [timedelta(minutes=2)], "y": ["p"]}), tmp_path / f"out{suffix}")
    assert cells(read_table(tmp_path / f"out{suffix}")) == [[120, "p"]]


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {"day": [date(2024, 1, 1), None], "n": pl.Series([1, None], dtype=pl.Int16), "y": ["1", "2"]}
    )
    frame.write_parquet(tmp_path / "in.parquet")
    write_columns(tmp_path / "in.parquet", frame.columns, tmp_path / "out.parquet", Reading())
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert written.equals(frame) and written.schema == frame.schema


WORDS = st.text("ab,%{}'\"\\\n\t é", max_size=5).map("w{}w".format)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(WORDS, st.lists(st.tuples(WORDS | st.none(), st.floats(-1e9, 1e9), WORDS), min_size=1, max_size=6))
def test_arff_round_trip(tmp_path, cells, name, rows):
    write_frame(
        pl.DataFrame(rows, {name: pl.String, "n": pl.Float64, "y": pl.String}, orient="row"),
        tmp_path / "t.arff",
    )
    table = read_table(tmp_path / "t.arff")
    assert (table.names, cells(table)) == ([name, "n"], [list(row) for row in rows])


def test_bad_outputs_are_refused(file, tmp_path):
    source = file(TEXT)
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    problems = {
        "table.csv": "the input",
        "link.csv": "the input",
        "no/out.csv": "no folder",
        "out.doc": "must end in",
        "folder.csv": "not a file",
    }
    for name, message in problems.items():
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / name, [source])


def test_a_failed_write_leaves_the_old_file(file, tmp_path):
    path = file("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
