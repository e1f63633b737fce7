import duckdb
import polars as pl
import pytest

from reducts.relations import working


@pytest.fixture(scope="session")
def spark():
    pytest.importorskip("pyspark")
    from reducts.engines.adapters import spark_session

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with spark_session("local[2]") as session:
            session.conf.set("spark.sql.shuffle.partitions", "1")
            session.conf.set("spark.sql.codegen.wholeStage", "false")  # slower to compile than to run
            yield session


@pytest.fixture(params=["duckdb", "polars", "spark"])
def engine(request):
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture
def lazy(engine, request):
    """Puts a Polars frame into the engine."""
    connection = duckdb.connect()

    def put(frame: pl.DataFrame):
        if engine == "polars":
            return frame.lazy()
        if engine == "duckdb":
            return connection.from_arrow(frame.to_arrow())
        safe = frame.rename({name: f"in{i}" for i, name in enumerate(frame.columns)})
        return request.getfixturevalue("spark").createDataFrame(safe.to_arrow()).toDF(*frame.columns)

    return put


@pytest.fixture
def hold(monkeypatch):
    """Sets the size of the first working set, so that a small table takes the way of a huge one."""
    monkeypatch.setattr(working, "_ROWS_PER_COLUMN", 0)
    return lambda rows: monkeypatch.setattr(working, "MOST_ROWS", rows)
