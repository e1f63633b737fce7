# /// script
# requires-python = "==3.12.*"
# dependencies = ["numpy>=2", "pandas", "pystreed==1.4.0"]
# ///
"""The cheapest plan for binary columns and two classes, by STreeD: streed.py TABLE SECONDS

Each column costs 1, and an error costs more than any plan. STreeD is not told the depth of the answer: it
may go as deep as there are columns, up to its limit of 20.
"""

import json
import sys
import time

import numpy as np
from harness import load
from pystreed import CostSpecifier, FeatureCostSpecifier, STreeDCostSensitiveClassifier


def total(node, X):
    """The questions that the rows are asked, summed."""
    if node.is_leaf_node():
        return 0
    is_right = X[:, node.feature] == 1
    return len(X) + total(node.left_child, X[~is_right]) + total(node.right_child, X[is_right])


X, y = (np.asarray(part, np.int32) for part in load(sys.argv[1]))
width, error = X.shape[1], float(X.size)
costs = CostSpecifier(
    [[0, error], [error, 0]], [FeatureCostSpecifier(1, 1, f"x{j}", j, j) for j in range(width)]
)
model = STreeDCostSensitiveClassifier(max_depth=min(width, 20), time_limit=float(sys.argv[2]))
start = time.perf_counter()
model.fit(X, y, costs)
seconds = time.perf_counter() - start
print(
    json.dumps(
        {"seconds": seconds, "total": total(model.get_tree(), X), "proven": model.fit_result.is_optimal()}
    )
)
