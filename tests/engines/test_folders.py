"""A folder of text is read and written alike in memory and on an engine."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from reducts import InputError, find_reduct

ROUTES = ["memory", "duckdb", "polars"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "points",
    [
        "a,y\n1.250,p\n2.500,q\n",
        "a;y\n1.25;p\n2.500;q\n",
        "a,y\n1.250 kg,p\n2.500 kg,q\n",
        "a,y\n" + "1,p\n" * 20_000 + "2.500,q\n",
    ],
    ids=["either way", "same header", "units", "late"],
)
def test_files_with_different_decimal_marks_are_refused(tmp_path, route, points):
    (tmp_path / "1.csv").write_text("a;y\n1,5;p\n2,5;q\n")
    (tmp_path / "2.csv").write_text(points)
    with pytest.raises(InputError, match=r"1\.csv seems to have decimal commas and .*2\.csv decimal points"):
        find_reduct(tmp_path, engine=route)


@pytest.mark.parametrize("route", ROUTES)
def test_one_decimal_mark_serves_all_files(tmp_path, route):
    (tmp_path / "1.csv").write_text("a,y\n1250,p\n2,q\n")
    (tmp_path / "2.csv").write_text("a;y\n1,250;q\n2,5;q\n")
    assert find_reduct(tmp_path, engine=route, as_is=True).contradicted == 0
    (tmp_path / "3.csv").write_text("a;y\n1.250;q\n")
    assert find_reduct(tmp_path, engine=route, as_is=True, decimal=",").contradicted == 2


@pytest.mark.parametrize("route", ROUTES)
def test_a_note_names_the_files_that_are_passed_over(tmp_path, route):
    for name in "1.csv", "2.xlsx", "README.txt", "_SUCCESS":
        (tmp_path / name).write_text("a,y\n1,p\n2,q\n")
    assert any(note.endswith("leaves out '2.xlsx'.") for note in find_reduct(tmp_path, engine=route).notes)
    assert not any("leaves out" in note for note in find_reduct(tmp_path / "*.csv", engine=route).notes)


@pytest.mark.parametrize("name", ["few.parquet", "few.csv"])
@pytest.mark.parametrize("classes", [["None", "1", "2"], ["0,125", "1,250", "NA"], ["low", "high", "NA"]])
def test_output_is_the_same_by_either_route(run, tmp_path, monkeypatch, name, classes):
    monkeypatch.setattr("reducts.engines.output._EXAMPLES", 3)
    lines = ["dose;count;mass;code;version;word;y"]
    lines += [f"{i},250;{i};{i},250 kg;{i};1,{i};w{i % 2};{classes[i % 3]}" for i in range(1, 12)]
    lines += [f"NA;1.250;?;007;1,10;?;{classes[0]}"]
    (path := tmp_path / "t.csv").write_text("\n".join(lines) + "\n")
    flags = "--as-is", "--nominal", "version", "--require", "dose,count,mass,code,version,word"
    written = []
    for route in "memory", "duckdb":
        assert run("find", path, *flags, "--engine", route, "--output", tmp_path / name).status == 0
        written.append((pl.read_csv if name == "few.csv" else pl.read_parquet)(tmp_path / name))
    assert_frame_equal(*written, categorical_as_str=True)
    assert written[1]["dose"][0] == 1.25 and written[1]["count"][-1] == 1250
