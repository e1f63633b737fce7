"""Weights and narrow floats count as the numbers that they stand for."""

import numpy as np
import polars as pl
import pytest

from reducts import find_reduct
from reducts.support.decimals import widened

SCALES = {
    "tenths": lambda counts: counts / 10,
    "shares": lambda counts: counts / counts.sum(),
    "thirds": lambda counts: counts / 3,
    "single floats": lambda counts: (counts / 10).astype(np.float32),
    "tiny": lambda counts: counts * 1e-300,
    "huge": lambda counts: counts * 1e307,
}


@pytest.mark.parametrize("tolerance", [None, {"x0": 1}])
@pytest.mark.parametrize("scale", SCALES)
def test_only_the_proportions_of_the_weights_matter(scale, tolerance):
    for seed in range(40):
        random = np.random.default_rng(seed)
        X, y, counts = random.integers(3, size=(9, 3)), random.integers(2, size=9), random.integers(1, 4, 9)
        whole, scaled = (
            find_reduct(X, y, max_errors=0, tolerance=tolerance, sample_weight=weights)
            for weights in (counts, SCALES[scale](counts))
        )
        assert (scaled.attributes, scaled.errors) == (whole.attributes, whole.errors)


@pytest.mark.parametrize(
    ("values", "tolerance", "alike"),
    [
        ([36.6, 36.8], 0.2, True),
        ([36.6, 36.8001], 0.2, False),
        ([10000.1, 10000.2], 0.1, True),
        ([0.1, 0.8], np.float32(0.7), True),
        ([0.9, 1.0], "10%", True),
    ],
)
def test_a_tolerance_on_single_floats(values, tolerance, alike):
    frame = pl.DataFrame({"t": np.array(values, np.float32), "spare": ["p", "q"], "y": [0, 1]})
    best = find_reduct(frame, "y", tolerance={"t": tolerance}, costs={"t": 1, "spare": 2}, verify=True)
    assert (best.attributes, best.verified) == (("spare",) if alike else ("t",), "proof")


def test_an_outcome_of_single_floats():
    frame = pl.DataFrame({"a": ["p", "q"], "y": np.array([36.6, 36.8], np.float32)})
    assert find_reduct(frame, "y", tolerance={"y": 0.2}, verify=True).attributes == ()


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_widening_keeps_the_order_and_the_short_decimals(dtype):
    random, top = np.random.default_rng(0), np.finfo(dtype).max
    short = random.integers(-999, 999, 1000) / 10.0 ** random.integers(4, size=1000)
    assert (widened(short.astype(dtype)) == short).all()
    values = np.unique(np.append(random.normal(size=9000), [0, top, -top, np.inf, 1e-42]).astype(dtype))
    assert (widened(values).astype(dtype) == values).all() and (np.diff(widened(values)) > 0).all()
