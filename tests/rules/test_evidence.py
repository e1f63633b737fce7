"""The figures for new rows are those of the rules that are printed."""

import numpy as np
import pandas as pd
import pytest

import reducts


@pytest.mark.parametrize("options", [{}, {"method": "exact"}, {"binning": "mdlp"}])
def test_a_fold_keeps_every_column_that_the_whole_table_keeps(options):
    """A fold has fewer rows than the column has values, which made a measurement look like an identifier."""
    rng = np.random.default_rng(0)
    rpm = rng.choice(np.arange(500, 1100), 400)
    X = pd.DataFrame({"shift": rng.choice(["day", "night"], 400), "rpm": rpm})
    report = reducts.find_rules(X, np.where(rpm < 800, "low", "high"), **options)
    assert list(report.rules.columns) == ["rpm"]
    assert report.accuracy > 0.98


def test_a_class_of_one_row_is_absent_from_a_fold():
    X = pd.DataFrame({"a": ["p"] * 20 + ["q"] * 20 + ["r"]})
    report = reducts.find_rules(X, ["y"] * 20 + ["z"] * 20 + ["a"])
    assert report.evidence.recall == {"a": 0, "y": 1, "z": 1}
