"""How well the selection predicts: python benchmarks/prediction.py [section...]

The sections are classes, peers, numbers, questionnaires, prices and speed. `held_out.py` has the protocol.
The section `peers` needs the extra `bench`. Scores are in points, and seconds are those of one core.
"""

import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import SHARED, heading, line, run_sections
from held_out import boruta, cases, fitted, forward, names, read, rfecv
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold

import reducts

JOBS = SHARED / "data" / "jobs"


def ours(case, size=None):
    return fitted(reducts.PredictiveReductSelector(n_features_to_select=size, n_jobs=1), *case.training())


def figures(selector, case):
    """The columns kept, the AUC lost against all columns, and the seconds of the fit."""
    kept, seconds = selector(case)
    return len(kept), case.score() - case.score(kept), seconds


def classes():
    ours(cases("c-scat")[0])  # loads the kernel
    by_table = [np.mean([figures(ours, case) for case in cases(name, (0, 1))], axis=0) for name in names("c")]
    heading("Classes, two seeds", "table", "columns", "AUC lost", "seconds")
    for name, row in zip(names("c"), by_table, strict=True):
        line(name, *row)
    for summary in np.median, np.mean, np.max:
        line(summary.__name__, *summary(by_table, axis=0))


def peers():
    ours(cases("c-scat")[0])
    first_folds = [cases(name)[0] for name in names("c")]
    own = np.array([ours(case)[1] for case in first_folds])
    heading("One fit on the first fold of each table", "selector", "median seconds", "times ours", "range")
    line("ours", np.median(own), 1, "")
    for name, selector in {"RFECV": rfecv, "Boruta": boruta}.items():
        seconds = np.array([selector(case)[1] for case in first_folds])
        ratios = seconds / own
        line(name, np.median(seconds), np.median(ratios), f"{ratios.min():.1f} to {ratios.max():.1f}")


def numbers():
    def of(case):
        both = ((ours(case, size)[0], forward(case, 5)[:size]) for size in (3, 5))
        return [case.score(kept) for pair in both for kept in pair]

    heading("R² at a fixed size", "table", "ours, 3", "forward, 3", "ours, 5", "forward, 5")
    rows = []
    for name in names("r"):
        rows.append(np.mean([of(case) for case in cases(name)], axis=0))
        line(name, *rows[-1])
    line("mean", *np.mean(rows, axis=0))


def questionnaires():
    def correlation(selector, X, y):
        predicted = np.empty(len(y))
        for training, held_out in KFold(5, shuffle=True, random_state=0).split(X):
            kept = X[:, selector.fit(X[training], y[training]).get_support()]
            predicted[held_out] = LinearRegression().fit(kept[training], y[training]).predict(kept[held_out])
        return f"{np.corrcoef(predicted, y)[0, 1]:.3f}"

    heading("Held-out correlation of a short form with the total", "table", "items", "ours", "forward")
    for name in "promis", "sai":
        X, y = read(name, "jobs")
        for size in 4, 8:
            own = reducts.PredictiveReductSelector(n_features_to_select=size)
            peer = SequentialFeatureSelector(LinearRegression(), n_features_to_select=size, cv=3)
            line(name, size, *(correlation(selector, X.to_numpy(), y) for selector in (own, peer)))


def prices():
    (X, y), (new_X, new_y) = read("thyroid", "jobs"), read("thyroid-test", "jobs")
    heading("The cheapest thyroid panel", "seed", "tests", "cost", "balanced accuracy on the test table")
    for seed in range(5):
        selection = reducts.select_columns(
            X, y, costs=JOBS / "thyroid-prices.csv", folds=0, random_state=seed
        )
        kept = list(selection.attributes)
        forest = RandomForestClassifier(min_samples_leaf=2, random_state=0).fit(X[kept], y)
        found = 100 * balanced_accuracy_score(new_y, forest.predict(new_X[kept]))
        line(seed, ", ".join(kept), f"{selection.cost:.2f}", found)


def speed():
    def seconds(path):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "reducts", "select", path], check=True, capture_output=True)
        return time.perf_counter() - start

    heading("reducts select, whole process on all cores", "table", "seconds")
    line("hcv", min(seconds(JOBS / "hcv.csv") for _ in range(2)))
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1_000_000, 50), np.float32).round(3)
    y = X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3:6].sum(axis=1) / 2 + rng.standard_normal(len(X)) > 0
    with TemporaryDirectory() as folder:
        pl.DataFrame(X).with_columns(y=y).write_csv(f"{folder}/tall.csv", float_precision=3)
        line("1,000,000 x 50, as CSV", seconds(f"{folder}/tall.csv"))


if __name__ == "__main__":
    run_sections(
        classes=classes,
        peers=peers,
        numbers=numbers,
        questionnaires=questionnaires,
        prices=prices,
        speed=speed,
    )
