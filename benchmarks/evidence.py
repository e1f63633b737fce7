"""Whether held-out evidence is true: python benchmarks/evidence.py [section...]

The sections are ordered, splits, intervals, noise and verdicts. Scores are in points.
"""

from itertools import product

import numpy as np
from common import SHARED, heading, line, run_sections, source
from held_out import as_numbers, read
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import reducts

SIMULATIONS = 200  # of each kind and size
FRESH_ROWS = 5000


def ordered():
    X, y = read("skab", "jobs")
    runs = X["run"].unique()
    pairs = {"tep": [(read("tep", "jobs"), read("tep-test", "jobs"))], "skab": []}
    for third in range(3):
        unseen = X["run"].isin(runs[third::3]).to_numpy()
        pairs["skab"].append(((X[~unseen], y[~unseen]), (X[unseen], y[unseen])))

    def accuracies(training, test):
        ways = {}, {"split": "shuffled"}, {"test": test}
        return [100 * reducts.select_columns(*training, **way).evidence.accuracy for way in ways]

    heading("Accuracy on ordered rows", "table", "printed", "with shuffled folds", "on unseen runs")
    for name, divisions in pairs.items():
        line(name, *np.mean([accuracies(*division) for division in divisions], axis=0))

    X, y = read("flights", "jobs")
    kept = reducts.select_columns(X[:30_000], y[:30_000], folds=0).attributes
    heading("The last 10,000 flights", "columns", "AUC of gradient boosting")
    for columns in list(kept), list(X):
        numbers = as_numbers(X[columns])
        model = HistGradientBoostingClassifier(random_state=0).fit(numbers[:30_000], y[:30_000])
        chances = model.predict_proba(numbers[30_000:])[:, 1]
        line(", ".join(columns), 100 * roc_auc_score(y[30_000:], chances))


def splits():
    from reducts.options.prediction import Splitting
    from reducts.options.reading import Reading
    from reducts.predict.outcome import Response
    from reducts.predict.splitting import split_of
    from reducts.tables.loading import load_training

    paths = [
        path for folder in (".", "predict") for path in sorted((SHARED / "data" / folder).glob("*.csv*"))
    ]
    heading(f"Of {len(paths)} ordinary tables, those whose folds are not shuffled", "table", "split")
    for path in paths:
        table = load_training(path, None, Reading(), numeric_target=True)
        if (kind := split_of(table, Response.of(table), Splitting()).kind) != "shuffled":
            line(path.name, kind)


def simulated(kind, rows, rng):
    X = rng.standard_normal((rows, 20))
    additive = X[:, :6] @ [1, 0.8, 0.6, 0.4, 0.3, 0.2]
    if kind == "sum":
        return X, X @ 0.75 ** np.arange(20) + rng.standard_normal(rows) / 2
    log_odds = {
        "additive": additive,
        "interacting": 1.5 * X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * X[:, 3],
        "imbalanced": additive - 2.5,
    }[kind]
    return X, rng.logistic(size=rows) < log_odds


def trial(kind, rows, seed):
    """Whether the interval covers the loss on fresh rows, and its width."""
    rng = np.random.default_rng([seed, rows])
    training, fresh = simulated(kind, rows, rng), simulated(kind, FRESH_ROWS, rng)
    low, high = reducts.select_columns(*training).evidence.loss_interval
    truth = reducts.select_columns(*training, test=fresh).evidence
    return low <= truth.full_score - truth.score <= high, high - low


def intervals():
    heading("The 90% interval against the loss on fresh rows", "kind", "rows", "covers", "mean width")
    covered = []
    for rows, kind in product((150, 600), ("sum", "additive", "interacting", "imbalanced")):
        covers, width = 100 * np.mean([trial(kind, rows, seed) for seed in range(SIMULATIONS)], axis=0)
        covered.append(covers)
        line(kind, rows, covers, width)
    line("all", "", np.mean(covered), "")


def noise():
    selections = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        selections.append(reducts.select_columns(rng.standard_normal((100, 2000)), rng.integers(0, 2, 100)))
    heading("Pure noise, 100 x 2,000, 30 seeds", "mean AUC", "says that nothing predicts", "keeps no column")
    line(
        100 * np.mean([selection.evidence.score for selection in selections]),
        sum(not selection.informative for selection in selections),
        sum(not selection.attributes for selection in selections),
    )


def verdicts():
    heading("Whether a shortest reduct holds", "table", "holds", "AUC", "with all columns")
    tables = {name: source(name) for name in ("splice", "mushroom")}
    for name, table in {
        "noise-wins-a": SHARED / "cases" / "noise-wins-a.csv",
        **tables,
        "led": "led",
    }.items():
        evidence = reducts.find_reduct(table, evidence=True, time_limit=10).evidence
        line(name, evidence.holds, 100 * evidence.score, 100 * evidence.full_score)


if __name__ == "__main__":
    run_sections(ordered=ordered, splits=splits, intervals=intervals, noise=noise, verdicts=verdicts)
