"""The protocol by which a selection of columns is judged, and the selectors that it is compared with.

Three shuffled folds, of which at most 1,000 training rows are used. The judge is a random forest with
leaves of two rows, on text as ordinal codes and with gaps filled by the median.
"""

import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED
from joblib import Memory
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFECV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

MOST_TRAINING_ROWS = 1000
CANDIDATES = 15  # of forward selection, by a forest's importances

# The judge and forward selection are slow, are not timed, and do not change with the product.
remembered = Memory(Path(tempfile.gettempdir()) / "reducts-held-out", verbose=0).cache


def names(kind):
    """The tables with classes (`c`), or with a numeric outcome (`r`)."""
    return sorted(path.name.split(".")[0] for path in (SHARED / "data" / "predict").glob(f"{kind}-*"))


@cache
def read(name, folder="predict"):
    path = next((SHARED / "data" / folder).glob(f"{name}.csv*"))
    frame = pd.read_csv(path, na_values=["?", "NA"], keep_default_na=False)
    return frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy()


def as_numbers(X):
    return np.column_stack(
        [
            cells.fillna(cells.median()) if cells.dtype.kind in "fiub" else pd.factorize(cells, sort=True)[0]
            for _, cells in X.items()
        ]
    ).astype(float)


@cache
def numbers_of(name):
    return as_numbers(read(name)[0])


@dataclass(frozen=True)
class Case:
    """One fold of one table."""

    name: str
    seed: int
    fold: int

    @property
    def numeric(self):
        return self.name.startswith("r-")

    def rows(self):
        X, y = read(self.name)
        splitter = (KFold if self.numeric else StratifiedKFold)(3, shuffle=True, random_state=self.seed)
        training, held_out = list(splitter.split(X, y))[self.fold]
        if len(training) > MOST_TRAINING_ROWS:
            rng = np.random.default_rng(self.seed)
            training = np.sort(rng.choice(training, MOST_TRAINING_ROWS, replace=False))
        return training, held_out

    def training(self, *, numbers=False):
        (X, y), rows = read(self.name), self.rows()[0]
        return numbers_of(self.name)[rows] if numbers else X.iloc[rows], y[rows]

    def forest(self, trees, **settings):
        kind = RandomForestRegressor if self.numeric else RandomForestClassifier
        return kind(trees, min_samples_leaf=2, random_state=0, **settings)

    def score(self, columns=None):
        """The judge's AUC or R² in points, on the columns at these positions or on all."""
        every = range(numbers_of(self.name).shape[1])
        return _judged(self, tuple(sorted(map(int, every if columns is None else columns))))


def cases(name, seeds=(0,)):
    return [Case(name, seed, fold) for seed in seeds for fold in range(3)]


@remembered
def _judged(case, columns):
    X, y = numbers_of(case.name)[:, columns], read(case.name)[1]
    training, held_out = case.rows()
    forest = case.forest(80).fit(X[training], y[training])
    if case.numeric:
        return 100 * r2_score(y[held_out], forest.predict(X[held_out]))
    by_class = zip(forest.classes_, forest.predict_proba(X[held_out]).T, strict=True)
    truth = y[held_out]
    return 100 * np.mean([roc_auc_score(truth == c, chances) for c, chances in by_class if c in truth])


def fitted(selector, X, y):
    """The positions that a selector keeps, and the processor's seconds that it took."""
    start = time.process_time()
    selector.fit(X, y)
    return np.flatnonzero(selector.support_), time.process_time() - start


def rfecv(case):
    selector = RFECV(case.forest(40), step=0.2, cv=3)
    return fitted(selector, *case.training(numbers=True))


def boruta(case):
    from boruta import BorutaPy

    selector = BorutaPy(case.forest(40), n_estimators=40, max_iter=20, random_state=0)
    kept, seconds = fitted(selector, *case.training(numbers=True))
    return kept if len(kept) else [selector.ranking_.argmin()], seconds


@remembered
def forward(case, size):
    """Columns in the order in which they most raise a forest's out-of-bag score."""
    X, y = case.training(numbers=True)
    importances = case.forest(40, max_features=0.3).fit(X, y).feature_importances_
    candidates, kept = np.argsort(-importances)[:CANDIDATES].tolist(), []

    def out_of_bag(column):
        return case.forest(40, oob_score=True).fit(X[:, [*kept, column]], y).oob_score_

    while len(kept) < size:
        kept.append(max((column for column in candidates if column not in kept), key=out_of_bag))
    return kept
