import pytest

from reducts.options.reading import Reading
from reducts.tables.loading import load


@pytest.fixture
def file(tmp_path):
    """Write text or bytes, and return the path."""

    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def table():
    return lambda X, y=None, **options: load(X, y, Reading(**options)).as_table()


@pytest.fixture(scope="session")
def binned():
    return lambda X, y=None, **options: load(X, y, Reading(**options))


@pytest.fixture(scope="session")
def cells():
    """The rows of a table as the values that its codes stand for, with the decision last."""

    def decode(table):
        columns = [*table.columns, table.target]
        rows = ([*row, decision] for row, decision in zip(table.codes, table.decisions, strict=True))
        return [[column.values[code] for column, code in zip(columns, row, strict=True)] for row in rows]

    return decode
