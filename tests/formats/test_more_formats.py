"""Arrow, JSON, archives, statistics packages, svmlight and FASTA."""

import json
import pickle
import zipfile
from compression import bz2, gzip, lzma, zstd
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reducts import InputError, find_reduct, read_table

FRAME = pl.DataFrame(
    {"channel": ["call", "web", None], "size": [9.5, None, 3], "deal": ["won", "lost", "won"]}
)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def compressed(module):
    return lambda path: path.write_bytes(module.compress(FRAME.write_csv().encode()))


def statistical(name):
    return lambda path: getattr(pytest.importorskip("pyreadstat"), name)(FRAME, path)


WRITERS = {
    "records": FRAME.write_json,
    "lines": FRAME.write_ndjson,
    "wrapped records": lambda path: path.write_text(json.dumps({"n": 3, "data": FRAME.to_dicts()}, indent=1)),
    "Feather": lambda path: FRAME.write_ipc(path, compression="lz4"),
    "Arrow stream": FRAME.write_ipc_stream,
    "zip": lambda path: zipped(
        path, {"t/t.csv": FRAME.write_csv(), "__MACOSX/._t.csv": "x", "README.txt": "x"}
    ),
    "gzipped lines": lambda path: path.write_bytes(gzip.compress(FRAME.write_ndjson().encode())),
    "bzip2": compressed(bz2),
    "xz": compressed(lzma),
    "Zstandard": compressed(zstd),
    "SPSS": statistical("write_sav"),
    "Stata": statistical("write_dta"),
    "SAS transport": statistical("write_xport"),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_gives_the_same_table(tmp_path, cells, write):
    write(tmp_path / "table")
    table = read_table(tmp_path / "table")
    assert ([*table.names, table.target.name], cells(table)) == (FRAME.columns, list(map(list, FRAME.rows())))


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, write):
    write(path := tmp_path / "table")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 5])
    with pytest.raises(InputError) as caught:
        read_table(path)
    assert "\n" not in str(caught.value)


def test_json_keeps_late_keys_long_integers_and_truth(file, cells):
    records = [
        {"id": 2**64, "on": True, "y": "p", "tags": [1]},
        {"id": 2**64 + 1, "on": 1, "y": "q", "new": 2},
    ]
    table = read_table(file(json.dumps(records)))
    assert (table.names, list(table.set_aside)) == (["id", "on", "new"], ["tags"])
    assert (table.codes[0] != table.codes[1]).all()


def test_value_labels_and_missing_codes(tmp_path, cells):
    frame = pd.DataFrame({"age": [30, 41, 52, 90, 999], "fit": [1, 2, 3, 4, 9], "y": [1, 2, 1, 2, 1]})
    frame.insert(0, "day", date(1850, 1, 2))
    labels = {
        "age": {90: "90 or more"},
        "fit": {1: "ok", 2: "ok", 3: "?", 9: "refused"},
        "y": {1: "NA", 2: "no"},
    }
    missing = {"age": [999], "fit": [9]}
    pytest.importorskip("pyreadstat").write_sav(
        frame, tmp_path / "t.sav", variable_value_labels=labels, missing_ranges=missing
    )
    rows = cells(read_table(tmp_path / "t.sav"))
    assert rows[0][0] == date(1850, 1, 2)
    assert [row[1:] for row in rows] == [
        [30, "ok (1)", "NA"],
        [41, "ok (2)", "no"],
        [52, "?", "NA"],
        [90, "4", "no"],
        [None, None, "NA"],
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_svmlight(file, cells, end):
    table = read_table(file("# made by hand\n-1 1:0.5 3:2\n+1\n+1 2:7 # remark\n".replace("\n", end)))
    assert cells(table) == [[0.5, 0, 2, -1], [0, 0, 0, 1], [0, 7, 0, 1]]
    with pytest.raises(InputError, match="one label in each row"):
        read_table(file("1,2 1:0.5\n3 2:1\n"))


def test_times_of_day_are_not_svmlight(file):
    assert list(read_table(file("1 10:30 11:15\n2 9:05 12:00\n"), header=False).names) == ["x0", "x1"]


def test_fasta(file, cells):
    path = file(">one strain\r\nACg\r\nT-\r\n\r\n>two\r\nANGTT\r\n>three\r\nRCGAT\r\n")
    table = read_table(path)
    assert (table.names[::4], table.target.name, table.missing) == (["pos1", "pos5"], "name", "wildcard")
    assert cells(table) == [
        [*"ACGT-", "one strain"],
        ["A", None, *"GTT", "two"],
        [None, *"CGAT", "three"],
    ]
    with pytest.raises(InputError, match="not aligned: 'b' has 2 positions"):
        read_table(file(">a\nACG\n>b\nAC\n>c\nACT\n"))


def test_in_a_protein_n_is_a_residue(file, cells):
    assert cells(read_table(file(">a\nMNLE\n>b\nMXLF\n"))) == [[*"MNLE", "a"], ["M", None, *"LF", "b"]]


def test_real_fasta_equals_its_table(shared, cells):
    sequences = read_table(shared / "data/jobs/chlamydia.fasta.gz")
    assert sequences.codes.shape[0] == len(set(sequences.decisions)) == 56
    assert sequences.codes.shape == read_table(shared / "data/jobs/chlamydia.csv.gz", 1).codes.shape


def test_other_formats_say_what_to_export(file, tmp_path):
    refused = {
        file(pickle.dumps([1]), "t.pkl"): "a pickle",
        file('{"a": {"0": 1}, "y": {"0": 2}}', "t.json"): 'orient="records"',
        zipped(tmp_path / "t.zip", {"a.csv": "", "b.csv": ""}): "one table, not a.csv, b.csv",
    }
    for path, remedy in refused.items():
        with pytest.raises(InputError, match=remedy):
            read_table(path)


@pytest.mark.parametrize("name", ["PAR1", "FEA1", "ORC", "species,DUCK", "C#skills", ">old"])
def test_a_header_is_not_taken_for_another_format(file, name):
    width = name.count(",") + 1
    path = file(f"{name},y\n" + ("1," * width + "p\n") + ("2," * width + "q\n"))
    assert read_table(path).names == read_table(path.parent).names == name.split(",")


def test_parquet_zones_nanoseconds_and_wide_decimals(tmp_path, cells):
    columns = {
        "zoned": pa.array([0, 1000], pa.timestamp("ms", "+05:30")),
        "moment": pa.array([1, 2], pa.timestamp("ns")),
        "time": pa.array([1, 2], pa.time64("ns")),
        "code": pa.array([Decimal(10**37), Decimal(10**37 + 1)], pa.decimal128(38, 0)),
        "y": ["p", "q"],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert (table.codes[0] != table.codes[1]).all()
    assert cells(table)[1][0] == datetime(1970, 1, 1, 0, 0, 1)
    assert find_reduct(tmp_path / "t.parquet", as_is=True).contradicted == 0


def test_a_parquet_type_that_cannot_be_read_is_named(tmp_path):
    wide = pa.array([Decimal(10**50)], pa.decimal256(60, 0))
    pq.write_table(pa.table({"a": wide, "y": ["p"]}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"type cannot be read .*60"):
        read_table(tmp_path / "t.parquet")
