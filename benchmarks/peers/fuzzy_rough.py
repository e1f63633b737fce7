# /// script
# dependencies = ["fuzzy-rough-learn==0.2.2", "pandas"]
# ///
"""The fuzzy-rough baseline, FRFS of fuzzy-rough-learn: fuzzy_rough.py TABLE"""

import sys

import numpy as np
import pandas as pd
from frlearn.feature_preprocessors import FRFS
from harness import report


def plain_minimum(count):
    """The weights under which its soft minimum is Jensen and Shen's infimum."""
    return np.eye(1, count)[0]


if __name__ == "__main__":
    frame = pd.read_csv(sys.argv[1])
    X, y = frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]
    report(lambda: {"subset": np.flatnonzero(FRFS(owa_weights=plain_minimum)(X, y).selection).tolist()})
