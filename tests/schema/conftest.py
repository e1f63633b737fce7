import pytest

from reducts.options.reading import Reading
from reducts.tables.loading import load


@pytest.fixture(scope="session")
def table():
    return lambda X, y=None, **options: load(X, y, Reading(**options)).table


@pytest.fixture(scope="session")
def binned():
    return lambda X, y=None, **options: load(X, y, Reading(**options))


@pytest.fixture
def csv(tmp_path):
    """Write some columns of text as a file, and return its path."""

    def write(separator=",", file="table.csv", **columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / file).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), "utf-8")
        return tmp_path / file

    return write


@pytest.fixture(scope="session")
def values():
    """The value in each row of a column, before any binning."""

    def decode(table, name):
        codes, column = (table.decisions, table.target) if name in table.targets else table.cells(name)
        return [column.values[code] for code in codes]

    return decode
