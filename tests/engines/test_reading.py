"""Cells and files mean on an engine what they mean in memory."""

import gzip
import json
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta

import brute
import numpy as np
import pandas as pd
import polars as pl
import pytest

from reducts import InputError, find_reduct
from reducts.engines import opening

ROWS = 1200


def reading(result):
    return result.attributes, result.rows, result.contradicted, result.set_aside, result.lost, result.optimal


@pytest.fixture
def messy():
    """y needs `size`, `answer` and `grade`, each of which is spelt in several ways."""
    rng = np.random.default_rng(0)
    size, answer, grade = rng.normal(size=ROWS), rng.integers(0, 2, ROWS), rng.integers(0, 3, ROWS)
    spellings = (
        [["no", "No ", "NO"], ["yes", " YES", "Yes"]],
        [["1", "1.0", " 1"], ["2"] * 3, ["?", "", "NA"]],
    )
    y = ((size >= 0.5) + answer + grade) % 2
    return pl.DataFrame(
        {
            "patient": [f"p{i}" for i in range(ROWS)],
            "size": [f"{value:.4f}" for value in size],
            "answer": [rng.choice(spellings[0][code]) for code in answer],
            "grade": [rng.choice(spellings[1][code]) for code in grade],
            "noise": rng.choice(["a", "b", None], ROWS).tolist(),
            "y": ["?" if i % 100 == 0 else "ab"[code] for i, code in enumerate(y)],
        }
    )


@pytest.mark.parametrize("held", [ROWS, 400])
def test_text_files(engine, hold, messy, tmp_path, held):
    messy.write_csv(path := tmp_path / "messy.csv", separator=";")
    options = {"cuts": {"size": [0.5]}}
    expected = find_reduct(path, **options)
    hold(held)
    found = find_reduct(path, engine=engine, **options)
    assert reading(found) == reading(expected) and found.attributes == ("size", "answer", "grade")
    assert found.bins == expected.bins and "Left out 12 rows without a decision." in found.notes


def test_cuts_from_the_sample_hold_on_all_rows(lazy, hold):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(ROWS, 3))
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
    hold(300)
    found = find_reduct(lazy(pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": y})), "y", bins=3)
    codes = np.column_stack([np.digitize(X[:, j], found.bins[name]) for j, name in enumerate("abc")])
    assert brute.is_reduct(codes, y, found.indices)
    assert found.unseparated == ROWS - brute.positive(codes, y, range(3)) > 0
    assert (found.lost["binning"], found.contradicted) == (found.unseparated / ROWS, 0)


def test_null_nan_and_marks_are_one_value(lazy, hold):
    a = [None, float("nan"), -9.0, 0.0, -0.0, 1.0] * 50
    frame = pl.DataFrame({"a": a, "b": [1, 2, 3, 1, 2, None] * 50, "y": [0, 1, 1, 0, 1, 2] * 50})
    hold(100)
    options = {"missing_values": [-9], "ignore": ["b"]}
    found = find_reduct(lazy(frame), "y", **options)
    assert reading(found) == reading(find_reduct(frame, "y", **options)) and found.contradicted == 250


def test_binned_types(lazy, hold):
    steps = np.random.default_rng(2).integers(0, 100, (ROWS, 7))
    days = [[date(2020, 1, 1) + timedelta(int(step)) for step in column] for column in steps.T]
    columns = {
        "day": days[0],
        "moment": [datetime(day.year, day.month, day.day, 6) for day in days[1]],
        "zoned": [datetime(day.year, day.month, day.day, tzinfo=UTC) for day in days[2]],
        "iso": [f"{day}T00:30:00" for day in days[3]],
        "local": [f"{day:%d.%m.%Y}" for day in days[4]],
        "single": (steps[:, 5] / 10).astype(np.float32),
        "money": [f"${step * 100:,}.50" for step in steps[:, 6]],
    }
    frame = pl.DataFrame(columns).with_columns(y=(steps >= [40] * 5 + [7, 40]).sum(axis=1) % 2)
    cuts = {name: ["2020-02-10"] for name in list(columns)[:5]} | {"single": [0.7], "money": [4000]}
    hold(500)
    found = find_reduct(lazy(frame), "y", cuts=cuts)
    assert (found.attributes, found.contradicted) == (tuple(columns), 0)


def test_folders_patterns_and_partitions(engine, hold, tmp_path):
    X, y = brute.xor_table()
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": y})
    (tmp_path / "text").mkdir()
    for value, part in frame.group_by("a"):
        (folder := tmp_path / "parts" / f"a=é {value[0]}+%20'").mkdir(parents=True)
        part.drop("a").write_parquet(folder / "data.parquet")
        (tmp_path / "text" / f"{value[0]}.csv.gz").write_bytes(gzip.compress(part.write_csv().encode()))
    (tmp_path / "parts" / "_SUCCESS").touch()
    for source in tmp_path / "parts", tmp_path / "text" / "*.gz":
        for where in engine, "auto":
            found = find_reduct(source, "y", engine=where)
            assert (set(found.attributes), found.rows, found.passes > 0) == ({"a", "b"}, 8, where != "auto")


def test_a_table_too_large_goes_to_duckdb_and_leaves_nothing(messy, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    messy.write_parquet(path := tmp_path / "messy.parquet")
    assert find_reduct(path).passes == 0
    monkeypatch.setattr(opening, "usable_memory", lambda: 4e8)
    monkeypatch.setattr("reducts.engines.opening._BYTES_A_ROW", 1e6)
    assert find_reduct(path).passes > 0

    def interrupt(now):
        assert list(scratch.iterdir())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        find_reduct(path, progress=interrupt)
    with pytest.raises(InputError, match="nothing"):
        find_reduct(path, "nothing")
    assert not list(scratch.iterdir())


def test_faulty_files_are_one_line(engine, tmp_path):
    (tmp_path / "1.csv").write_text("a,b,y\n" + "1,2,x\n2,1,z\n" * 400 + "1,2,3,4,5\n")
    (tmp_path / "2.csv").write_text("b,c,y\n1,2,x\n")
    (tmp_path / "cut.parquet").write_bytes(b"PAR1\x15 and no more")
    cases = {
        "1.csv": "line 802",
        "*.csv": "header",
        "cut.parquet": "cut short",
        "*.tsv": "no Parquet",
        ".": "both",
    }
    for name, message in cases.items():
        with pytest.raises(InputError, match=message) as caught:
            find_reduct(tmp_path / name, engine=engine)
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("engine", "module"), [("duckdb", "duckdb"), ("spark", "pyspark.sql.functions")])
def test_a_missing_extra_gives_its_install_line(tmp_path, monkeypatch, engine, module):
    (path := tmp_path / "t.csv").write_text("a,y\n1,x\n2,z\n")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'reducts\[{engine}\]'"):
        find_reduct(path, engine=engine)


def test_the_commands(messy, tmp_path):
    messy.write_csv(path := tmp_path / "messy.csv")

    def run(name, *flags):
        command = [
            sys.executable,
            "-m",
            "reducts",
            name,
            path,
            "--engine",
            "duckdb",
            "--cuts",
            "size=0.5",
            *flags,
        ]
        return subprocess.run(command, capture_output=True, text=True)

    found = json.loads(run("find", "--json", "--core", "--output", tmp_path / "few.csv").stdout)
    assert found["attributes"] == found["core"] == ["size", "answer", "grade"] and found["passes"] == 2
    assert pl.read_csv(tmp_path / "few.csv", infer_schema=False)["answer"].equals(messy["answer"])
    assert pl.read_csv(tmp_path / "few.csv").columns == ["size", "answer", "grade", "y"]
    verdict = run("check", "--attributes", "size,grade")
    assert verdict.returncode == 1 and "answer = " in verdict.stdout


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_a_named_index_is_not_the_decision(tmp_path, engine):
    table = pd.DataFrame({"a": list("ppqq") * 5, "b": [0, 1] * 10, "y": [0, 0, 1, 1] * 5})
    table.set_index(pd.Index([f"r{i}" for i in range(20)], name="visit")).to_parquet(tmp_path / "t.parquet")
    best = find_reduct(tmp_path / "t.parquet", engine=engine)
    assert (best.target, best.attributes) == ("y", ("a",))


@pytest.mark.parametrize("name", ["few.csv", "few.parquet"])
def test_output_has_every_part_in_order_and_unrounded(run, tmp_path, name):
    for year, doses in (2023, [1, 2]), (2024, [1.25, 2.25]):
        (folder := tmp_path / "parts" / f"year={year}").mkdir(parents=True)
        pl.DataFrame({"^do.*$": doses, "b": 0, "y": ["p", "q"]}).write_parquet(folder / "t.parquet")
    flags = "--engine", "duckdb", "--as-is", "--require", "year", "--output", tmp_path / name
    assert run("find", tmp_path / "parts", *flags).status == 0
    written = (pl.read_csv if name == "few.csv" else pl.read_parquet)(tmp_path / name)
    assert written.columns == ["^do.*$", "year", "y"] and written[:, 0].to_list() == [1, 2, 1.25, 2.25]


def test_a_small_file_is_searched_without_importing_an_engine(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,y\np,yes\nq,no\n")
    search = "import sys, reducts; reducts.find_reduct(sys.argv[1]);"
    check = "assert not {'polars', 'narwhals', 'duckdb'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", search + check, path], check=True)
