import pytest
from tables.conftest import binned, cells, file, table  # noqa: F401


@pytest.fixture(params=["csv module", "polars"])
def either_reader(request, monkeypatch):
    """Send a small file down the path of small files, and then down that of the largest."""
    if request.param == "polars":
        monkeypatch.setattr("reducts.formats.text.delimited._SMALL_FILE", 0)
        monkeypatch.setattr("reducts.formats.text.large._WINDOW", 7)
        monkeypatch.setattr("reducts.formats.text.large._FEW_VALUES", 2)
        monkeypatch.setattr("reducts.formats.paths._WORTH_MAPPING", 1)
