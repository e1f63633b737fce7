"""What an engine would do differently if it were left to itself."""

from datetime import time

import duckdb
import polars as pl
import pytest

from reducts import InputError, find_reduct

CASES = "SELECT {a} AS a, id % 3 AS b, id % 2 AS c, id % 6 AS y FROM range(600) AS numbers(id)"
LETTERS = "substr('xXyYzZ', CAST(id % 6 + 1 AS INT), 1)"


def test_duckdb_compares_in_binary(hold):
    hold(50)
    connection = duckdb.connect()
    connection.sql("CREATE TABLE t (a VARCHAR COLLATE NOCASE, b INT, c INT, y INT)")
    connection.sql(f"INSERT INTO t {CASES.format(a=LETTERS)}")
    result = find_reduct(connection.table("t"), "y")
    assert (result.attributes, result.dependency) == (("a",), 1)


def test_spark_compares_in_binary(spark, hold):
    hold(50)
    result = find_reduct(spark.sql(CASES.format(a=f"collate({LETTERS}, 'UTF8_LCASE')")), "y")
    assert (result.attributes, result.dependency) == (("a",), 1)


def test_a_partition_at_a_url_is_no_default_decision(spark, tmp_path):
    for year in 2023, 2024:
        pl.DataFrame({"a": [0, 1], "y": [0, 1]}).write_parquet(
            tmp_path / f"year={year}/0.parquet", mkdir=True
        )
    assert find_reduct(f"file://{tmp_path}", engine="spark").target == "y"


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"t": pl.Series([1, 2]).cast(pl.Datetime("ns"))}, "nanoseconds"),
        ({"t": [time(1), time(2)]}, "times of day"),
        ({"a": [1, 2], "A": [2, 1]}, "only by case"),
    ],
)
def test_what_spark_cannot_read_has_a_remedy(spark, tmp_path, columns, cause):
    pl.DataFrame(columns | {"y": [0, 1]}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match=f"{cause}.*duckdb"):
        find_reduct(tmp_path / "t.parquet", engine="spark")
