# /// script
# requires-python = "==3.12.*"
# dependencies = ["fasterrisk==0.1.10"]
# [tool.uv]
# override-dependencies = ["numpy<2.3", "pandas", "matplotlib", "pillow", "scikit-learn"]
# ///
"""FasterRisk's card on a table of two classes: risk_score.py TABLE CONDITIONS FOLD

Its pins have no wheels for this Python, and it calls `tostring`, which NumPy 2.3 removed.
"""

import contextlib
import io
import json
import sys
import time

import numpy as np
import pandas as pd
from fasterrisk.fasterrisk import RiskScoreOptimizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

MOST_ROWS, MOST_CUTS, MOST_CONDITIONS = 2000, 19, 10_000


def conditions(X, train):
    """Thresholds at the training rows' quantiles, each category, and each column's gaps."""
    cuts = np.linspace(0, 1, int(np.clip(MOST_CONDITIONS // X.shape[1], 1, MOST_CUTS)) + 2)[1:-1]
    found = []
    for _, cells in X.items():
        learnt = cells.iloc[train].dropna()
        if pd.api.types.is_numeric_dtype(cells):
            bounds = np.unique(np.quantile(learnt.astype(float), cuts, method="lower"))
            found += [cells.to_numpy(float) <= bound for bound in bounds]
        else:
            found += [(cells == value).to_numpy() for value in learnt.unique()]
        found.append(cells.isna().to_numpy())
    flags = np.column_stack(found)
    return flags[:, flags[train].any(axis=0) & ~flags[train].all(axis=0)].astype(float)


path, size, fold = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
frame = pd.read_csv(path, na_values=["?"], keep_default_na=False, low_memory=False)
y = pd.factorize(frame.iloc[:, -1], sort=True)[0]
train, test = list(StratifiedKFold(3, shuffle=True, random_state=0).split(y, y))[fold]
train = np.sort(np.random.default_rng(0).permutation(train)[:MOST_ROWS])
X = conditions(frame.iloc[:, :-1], train)
start = time.process_time()
with contextlib.redirect_stdout(io.StringIO()):
    optimizer = RiskScoreOptimizer(X[train], 2.0 * y[train] - 1, size)
    optimizer.optimize()
    points = optimizer.get_models(0)[2]
seconds = time.process_time() - start
print(json.dumps({"auc": 100 * roc_auc_score(y[test], X[test] @ points), "seconds": seconds}))
