"""Cuts that a sample suggests are placed on all rows, where those near them fit in memory."""

import numpy as np
import polars as pl
import pytest

from reducts import find_reduct
from reducts.engines import sample

ROWS = 30_000
U, V, NOISE = np.random.default_rng(0).random((3, ROWS))
MOMENTS = np.datetime64("2024-01-01", "us") + (V * 1e13).astype("timedelta64[us]")
FORMS = {
    "floats": V,
    "single floats": V.astype(np.float32),
    "integers": (V * 1e6).astype(np.int64),
    "texts": [f"{value:.7f}" for value in V],
    "moments": MOMENTS,
    "zoned nanoseconds": pl.Series(MOMENTS).cast(pl.Datetime("ns", "Asia/Tokyo")),
    "moments a nanosecond apart": np.datetime64("2024-01-01", "ns") + (V * 1e6).astype("timedelta64[ns]"),
    "durations": MOMENTS - MOMENTS.min(),
    "moments as text": np.datetime_as_string(MOMENTS, "s"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_threshold_decides_every_row(engine, lazy, hold, form):
    if engine == "spark" and form != "moments as text":
        pytest.skip("one form is enough for the time that Spark takes")
    hold(2000)
    frame = pl.DataFrame({"v": FORMS[form], "noise": NOISE, "y": V >= 0.3712345})
    found = find_reduct(lazy(frame), "y", numeric=["v"])
    assert (found.attributes, found.dependency, found.optimal) == (("v",), 1, True)
    assert found.for_these_cuts


@pytest.mark.parametrize("partner", [U, np.where(U >= 0.6, "high", "low")], ids=["measurement", "category"])
def test_cuts_that_matter_only_together(hold, partner):
    hold(3000)
    frame = pl.DataFrame({"u": partner, "v": V, "noise": NOISE, "y": (U >= 0.6) ^ (V >= 0.5)})
    found = find_reduct(frame.lazy(), "y")
    assert (found.attributes, found.dependency) == (("u", "v"), 1)


def test_a_cut_with_too_many_rows_near_it_remains_the_samples(hold, monkeypatch):
    hold(2000)
    monkeypatch.setattr(sample, "MOST_CELLS", 4)  # No window fits.
    found = find_reduct(pl.LazyFrame({"v": V, "y": V >= 0.3712345}), "y")
    assert found.for_these_cuts and found.bins["v"] == pytest.approx([0.3712345], abs=0.005)


@pytest.mark.parametrize("form", ["floats", "single floats", "integers", "texts", "moments"])
def test_a_staircase_is_finished_on_all_rows(engine, lazy, hold, form):
    if engine == "spark" and form != "floats":
        pytest.skip("one form is enough for the time that Spark takes")
    hold(2000)
    side, desk = (np.array(["a", "b"])[(NOISE * scale).astype(int) % 2] for scale in (2, 1000))
    u = pl.Series(U).scatter(range(0, ROWS, 50), None)
    y = u.fill_null(0).to_numpy() + V > np.where(side == "a", 0.8, 1.2)
    frame = pl.DataFrame({"u": u, "v": FORMS[form], "side": side, "desk": desk, "y": y})
    found = find_reduct(lazy(frame), "y", numeric=["v"])
    assert (found.attributes, found.dependency) == (("u", "v", "side"), 1)


def test_wrong_labels_outside_the_sample_undo_its_staircase(hold):
    hold(1000)
    y = (U + V > 1) ^ (np.arange(ROWS) < 10)
    found = find_reduct(pl.LazyFrame({"u": U, "v": V, "y": y}), "y")
    assert found.dependency < 0.9 and not any(note.kind == "exact" for note in found.notes)
