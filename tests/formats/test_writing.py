import io
import pickle
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reducts import InputError, find_reduct, read_table
from reducts.engines.output import write_columns
from reducts.formats.files import as_source
from reducts.formats.writing import TABLE_SUFFIXES, check_output, replacing, write_frame
from reducts.options.reading import Reading

TEXT = "code,skip,size,note,y\n007,a,1.50,=1+1,p\n12,b,?,{=2},\n3,c,1e3,it's,q\n"
KEPT = ["y", "code", "size", "note"]


def kept(path, **options):
    return as_source(path, Reading(**options)).for_writing()


def write(path, names, output, **options):
    write_columns(kept(path, **options), names, ["y"], output, Reading(**options))


NUMBERS = "a,b,y\n1.10,7,p\n2.50,?,q\n"


def test_a_file_is_not_opened_again(file, tmp_path, either_reader):
    source = kept(path := file(NUMBERS))
    path.unlink()
    for held in source, pickle.loads(pickle.dumps(source)):
        write_columns(held, ["a", "b"], ["y"], tmp_path / "out.csv", Reading())
        assert (tmp_path / "out.csv").read_text() == NUMBERS


@pytest.mark.parametrize("command", ["find", "select"])
def test_columns_of_a_pipe_are_written(run, tmp_path, monkeypatch, command):
    text = "a,b,y\n" + "".join(f"{i % 2}.50,{i % 3},{'pq'[i % 2]}\n" for i in range(60))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert run(command, "-", "--output", tmp_path / "out.csv").status == 0
    assert (tmp_path / "out.csv").read_text() == "a,y\n" + "0.50,p\n1.50,q\n" * 30


def test_a_source_is_not_written_over_its_file(file):
    with pytest.raises(InputError, match="it is the input"):
        write(path := file(NUMBERS), ["a"], path)


def test_a_mapped_file_that_was_overwritten_is_refused(file, tmp_path, monkeypatch):
    monkeypatch.setattr("reducts.formats.text.delimited._SMALL_FILE", 0)
    monkeypatch.setattr("reducts.formats.paths._WORTH_MAPPING", 1)
    source = kept(path := file(NUMBERS))
    path.write_text("")
    with pytest.raises(InputError, match="has changed since it was read"):
        write_columns(source, ["a"], ["y"], tmp_path / "out.csv", Reading())


def test_the_dates_of_an_arff_file_are_written_as_dates(file, tmp_path, either_reader):
    source = file("@relation r\n@attribute d date yyyyMMdd\n@attribute y string\n@data\n20240102,p\n")
    write(source, ["d"], tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [(datetime(2024, 1, 2), "p")]


def test_csv_keeps_every_row_as_it_was_written(file, tmp_path, either_reader):
    write(file(TEXT), KEPT, tmp_path / "out.csv")
    assert (
        tmp_path / "out.csv"
    ).read_text() == "code,size,note,y\n007,1.50,=1+1,p\n12,?,{=2},\n3,1e3,it's,q\n"


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_every_format_reads_back(file, tmp_path, cells, suffix):
    write(file(TEXT), KEPT, tmp_path / f"out{suffix}")
    table = read_table(tmp_path / f"out{suffix}")
    assert (cells(table), table.unlabelled) == ([["007", 1.5, "=1+1", "p"], ["3", 1000, "it's", "q"]], 1)


def test_a_formula_stays_text_in_a_workbook(file, tmp_path):
    write(file(TEXT), KEPT, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "B2", "C2", "C3")] == [
        ("007", "s"),
        (1.5, "n"),
        ("=1+1", "s"),
        ("{=2}", "s"),
    ]


def test_infinity_survives_a_workbook(file, tmp_path, cells):
    write(file("a,y\ninf,p\n1.5,q\n"), ["a", "y"], tmp_path / "out.xlsx")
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
    write(tmp_path / "in.parquet", frame.columns, tmp_path / "out.parquet")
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


AWKWARD = {
    "milliseconds": [datetime(2024, 1, 1, 9, 0, 0, 1000), datetime(2024, 1, 1, 9, 0, 0, 2000)],
    "microseconds": [datetime(2024, 1, 1, 9, 0, 0, 1), datetime(2024, 1, 1, 9, 0, 0, 2)],
    "seconds": [datetime(2024, 1, 1, 9, 0, 1), datetime(9999, 12, 31, 23, 59, 59)],
    "zoned": pl.Series([datetime(2024, 1, 1, 9), None]).dt.replace_time_zone("Asia/Kolkata"),
    "old days": [date(1850, 1, 2), date(1900, 2, 28)],
    "first day": [date(1900, 3, 1), None],
    "times": [time(9, 30), time(9, 30, 0, 500)],
    "17 digits": [0.1 + 0.2, 0.3],
    "long integers": [2**53, 2**53 + 1],
    "wide decimals": [Decimal(10**30), Decimal(10**30 + 1)],
    "decimals": [Decimal("1.10"), None],
    "short waits": pl.Series([1, 2], dtype=pl.Duration("ns")),
    "escapes": ["_x0041_", "<null>"],
}


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@pytest.mark.parametrize("values", AWKWARD.values(), ids=AWKWARD)
def test_awkward_values_read_back(tmp_path, cells, values, suffix):
    pl.DataFrame({"a": values, "y": ["p", "q"]}).write_parquet(source := tmp_path / "in.parquet")
    write(source, ["a", "y"], tmp_path / f"out{suffix}")
    assert cells(read_table(tmp_path / f"out{suffix}")) == cells(read_table(source))


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_nanoseconds_stay_apart(tmp_path, suffix):
    moments = np.array([10**18 + 1, 10**18 + 2], "datetime64[ns]")
    write_frame(pl.DataFrame({"a": moments, "y": ["p", "q"]}), tmp_path / f"out{suffix}")
    assert read_table(tmp_path / f"out{suffix}").codes.tolist() == [[0], [1]]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_decimal_commas_read_back(file, tmp_path, cells, suffix):
    source = file("a;b;c;skip;y\n1,250;1.200;2,500 €;0,5;p\n2,125;950;3,125 €;1;q\n")
    write(source, ["a", "b", "c", "y"], tmp_path / f"out{suffix}")
    assert cells(read_table(tmp_path / f"out{suffix}")) == [[1.25, 1200, 2.5, "p"], [2.125, 950, 3.125, "q"]]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_nominal_column_keeps_its_spelling(file, tmp_path, table, cells, suffix):
    write(file("v,y\n1.10,p\n1.1,q\n"), ["v", "y"], tmp_path / f"out{suffix}", nominal=["v"])
    assert cells(table(tmp_path / f"out{suffix}", nominal=["v"])) == [["1.10", "p"], ["1.1", "q"]]
    if suffix in (".parquet", ".arff"):  # They can say so themselves.
        assert cells(table(tmp_path / f"out{suffix}")) == [["1.10", "p"], ["1.1", "q"]]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_none_reads_back_as_a_class_and_as_a_missing_number(file, tmp_path, cells, suffix):
    source = file("v;x;y\nNone;0,5;None\n1;1;1\n2;1;2\n3;1;NA\n")
    write(source, ["v", "y"], tmp_path / f"out{suffix}")
    assert cells(read_table(tmp_path / f"out{suffix}")) == [[None, "None"], [1, "1"], [2, "2"]]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_missing_outcome_does_not_become_a_class(file, tmp_path, cells, suffix):
    source, output = file("v,y\nNA,ill\nEU,well\nUS,NA\nEU,N/A\n"), tmp_path / f"out{suffix}"
    write(source, ["v", "y"], output)
    assert cells(read_table(output)) == [["NA", "ill"], ["EU", "well"]]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_quantities_with_a_decimal_comma_read_back(file, tmp_path, suffix):
    source = file("w;x;y\n" + "".join(f"{n},250 kg;0,5;{n > 20}\n" for n in range(1, 41)))
    write(source, ["w", "y"], tmp_path / f"out{suffix}")
    assert find_reduct(tmp_path / f"out{suffix}").bins == find_reduct(source).bins == {"w": (21,)}


def test_a_value_that_would_read_as_missing_is_refused(file, tmp_path, cells):
    source = file("@relation r\n@attribute a {'?'}\n@attribute y {p,q}\n@data\n'?',p\n?,q\n")
    write(source, ["a", "y"], tmp_path / "out.arff")
    assert cells(read_table(tmp_path / "out.arff")) == [["?", "p"], [None, "q"]]
    with pytest.raises(InputError, match="would read as missing"):
        write(source, ["a", "y"], tmp_path / "out.csv")


FULL_DISK = """
import resource, sys, tempfile
from pathlib import Path
import numpy as np, polars as pl
from reducts import InputError
from reducts.formats.writing import TABLE_SUFFIXES, write_frame
tempfile.tempdir = sys.argv[1]
frame = pl.DataFrame({"a": np.random.default_rng(0).random(20_000)})
for rows, limit in (20_000, 20_000), (3, 20):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for suffix in TABLE_SUFFIXES:
        try:
            write_frame(frame.head(rows), Path(sys.argv[1], "out" + suffix))
        except InputError as error:
            print(error)
"""


def test_a_full_disk_gets_one_line_and_leaves_nothing(tmp_path):
    pytest.importorskip("resource")
    run = subprocess.run([sys.executable, "-Bc", FULL_DISK, tmp_path], capture_output=True, text=True)
    assert (run.stderr, list(tmp_path.iterdir())) == ("", [])
    assert [line[:12] for line in run.stdout.splitlines()] == ["cannot write"] * 2 * len(TABLE_SUFFIXES)
