import pytest
from tables.conftest import cells, file, table  # noqa: F401


@pytest.fixture(params=["csv module", "polars"])
def either_reader(request, monkeypatch):
    """Send a small file down the path of small files, and then down that of the largest."""
    if request.param == "polars":
        monkeypatch.setattr("reducts.formats.delimited._SMALL_FILE", 0)
        monkeypatch.setattr("reducts.formats.survey._WINDOW", 7)
        monkeypatch.setattr("reducts.formats.large_text._FEW_VALUES", 2)
        monkeypatch.setattr("reducts.formats.unpacking._WORTH_MAPPING", 1)
