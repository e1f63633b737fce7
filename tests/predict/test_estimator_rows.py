"""Rows of no weight leave the input, whatever holds it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from reducts import PredictiveReductSelector, RuleClassifier


@pytest.mark.parametrize(
    ("as_table", "as_column"),
    [(np.asarray, list), (csr_array, np.asarray), (pd.DataFrame, pd.Series), (pl.DataFrame, pl.Series)],
)
def test_only_the_rows_with_weight_are_learnt_from(as_table, as_column):
    X = np.random.default_rng(0).integers(0, 2, (300, 4))
    counts = np.arange(300) % 3 == 0
    X, y = as_table(X), as_column(np.where(counts, X[:, 2], X[:, 0]))
    assert PredictiveReductSelector().fit(X, y, counts * 1.0).get_support(indices=True).tolist() == [2]
    rules = RuleClassifier().fit(X, y, counts * 1.0).rules_
    assert [column.position for column in rules.columns.values()] == [2]
    assert sum(rules.class_counts) == 100
