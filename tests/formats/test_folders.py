import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import psutil
import pytest

from reducts import InputError, read_table
from reducts.engines.output import write_columns
from reducts.formats.files import as_source
from reducts.formats.parts import parquet_parts
from reducts.formats.paths import expand, usable_memory
from reducts.formats.writing import check_output
from reducts.options.reading import Reading


@pytest.fixture
def folder(tmp_path):
    """Write text as it is and frames as Parquet, and return the folder."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content) if isinstance(content, str) else pl.DataFrame(content).write_parquet(
                path
            )
        return tmp_path / "data"

    return write


def test_text_files_are_one_table(folder, cells):
    parts = {"1.csv": "a,y\n7,p\n8,q\nTotal,15\n", "2.csv": "y,a\nq,007\n", "3.csv": "a,y\n"}
    root = folder(parts | {"_SUCCESS": "", "README.txt": "About these files", ".1.csv": "x"})
    assert cells(read_table(root)) == [["7", "p"], ["8", "q"], ["007", "q"]]
    assert cells(read_table(root / "[13].csv")) == [[7, "p"], [8, "q"]]


def test_text_files_with_other_columns_are_refused(folder):
    with pytest.raises(InputError, match=r"header of .*2\.csv differs .* in 'b'"):
        read_table(folder({"1.csv": "a,y\n1,p\n", "2.csv": "a,b,y\n1,2,p\n"}))


def test_a_fault_names_its_file(folder):
    with pytest.raises(InputError, match=r"2\.csv: line 3 has 1 cell"):
        read_table(folder({"1.csv": "a,y\n1,p\n", "2.csv": "a,y\n1,p\n2\n3,q\n"}))


def test_an_existing_path_is_never_a_pattern(folder, cells):
    root = folder({"a[1]/t[1].csv": "a,y\n1,p\n", "a[1]/t1.csv": "a,y\n2,q\n", "a1/t1.csv": "a,y\n3,r\n"})
    assert cells(read_table(root / "a[1]/t[1].csv")) == [[1, "p"]]
    assert cells(read_table(root / "a[1]")) == cells(read_table(root / "a[1]/*.csv")) == [[2, "q"], [1, "p"]]


@pytest.mark.parametrize("part", ["a,y\n1,p\n", {"a": [1], "y": ["p"]}], ids=["text", "Parquet"])
def test_partitions_are_columns_and_never_the_decision(folder, cells, part):
    keys = ["year=2023/shop=007", "year=2024/shop=a%20b", "year=__HIVE_DEFAULT_PARTITION__/shop=7"]
    table = read_table(folder({f"{key}/part.csv": part for key in keys}))
    assert (table.names, table.target.name) == (["a", "year", "shop"], "y")
    assert cells(table) == [[1, 2023, "007", "p"], [1, 2024, "a b", "p"], [1, None, "7", "p"]]


def test_a_column_inside_the_files_wins_over_a_folder(folder, cells):
    assert cells(read_table(folder({"a=1/t.csv": "a,y\n5,p\n"}))) == [[5, "p"]]


@pytest.mark.parametrize(
    ("first", "second", "united"),
    [
        ([1], [1.5], [1, 1.5]),
        (pl.Series([1], dtype=pl.Int8), [70_000], [1, 70_000]),
        (pl.Series([0.1], dtype=pl.Float32), [0.1], [0.1, 0.1]),
        (pl.Series([2**63 + 1], dtype=pl.UInt64), [1], [2**63 + 1, 1]),
        ([7], ["007"], ["7", "007"]),
        ([None], ["x"], [None, "x"]),
        ([Decimal("1.5")], [Decimal("1.25")], [1.5, 1.25]),
        ([date(2024, 1, 1)], [datetime(2024, 1, 1, 9)], [datetime(2024, 1, 1), datetime(2024, 1, 1, 9)]),
    ],
)
def test_parquet_parts_of_different_types_lose_nothing(folder, cells, first, second, united):
    root = folder({"1.parquet": {"a": first, "y": ["p"]}, "2.parquet": {"a": second, "y": ["q"]}})
    assert [row[0] for row in cells(read_table(root))] == united


@pytest.mark.parametrize(("first", "second"), [([2**53 + 1], [0.5]), ([1], [date(2024, 1, 1)])])
def test_types_that_nothing_holds_are_refused(folder, first, second):
    with pytest.raises(InputError, match="column 'a' the types"):
        read_table(folder({"1.parquet": {"a": first, "y": ["p"]}, "2.parquet": {"a": second, "y": ["q"]}}))


def test_a_column_of_later_parts_is_kept_and_written(folder, cells, tmp_path):
    root = folder({"1.parquet": {"a": [1], "y": ["p"]}, "2.parquet": {"a": [2.5], "y": ["q"], "new": [3]}})
    table = read_table(root)
    assert (cells(table), [note.kind for note in table.notes]) == ([[1, None, "p"], [2.5, 3, "q"]], ["parts"])
    write_columns(as_source(root, Reading()), ["a", "new"], ["y"], tmp_path / "out.parquet", Reading())
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [(1, None, "p"), (2.5, 3, "q")]
    with pytest.raises(InputError, match="it is the input"):
        check_output(root / "2.parquet", [root])


def test_an_engine_gets_agreeing_parquet_files_without_a_copy(folder, tmp_path):
    paths, root = expand(str(folder({f"k={k}/p.parquet": {"a": [k], "y": ["p"]} for k in (1, 2)})))
    parts = parquet_parts(paths, root, Reading(), tmp_path / "absent")
    assert (parts.paths, parts.columns, parts.partitions) == (
        paths,
        ["a", "y", "k"],
        [{"k": "1"}, {"k": "2"}],
    )


def test_nanoseconds_of_one_part_are_kept(folder):
    moments = np.array([1, 2], "datetime64[ns]")
    parts = {
        "1.parquet": {"a": [datetime(2024, 1, 1)], "y": ["p"]},
        "2.parquet": {"a": moments, "y": ["p", "q"]},
    }
    assert len(read_table(folder(parts)).columns[0].values) == 3


def test_memory_is_known_without_the_calls_of_unix(monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: type("Memory", (), {"total": 123_456_789}))
    assert usable_memory() == 123_456_789
