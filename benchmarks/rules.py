"""How well rules predict, and how fast they are drawn: python benchmarks/rules.py [section...]

The sections are peers, balanced, others, noise, speed, commands and cards. Scores are in points, as means
over three stratified folds of at most 2,000 training rows. The figures of Weka's JRip and FURIA are recorded
ones, from the same folds.
"""

import statistics
import subprocess
import sys
import time
import warnings
from functools import cache, partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import SHARED, heading, line, median_and_range, peer, run_sections, source, timed
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split

import reducts

MOST_ROWS = 2000
RARE = 0.17  # A table of two classes is imbalanced if the rarer has less than this share.
FIGURES = ["accuracy", "balanced_accuracy", "auc", "overconfidence", "conditions", "seconds"]
# Tables without figures from the peers. docs/benchmarks.md says how far they are a clean test.
OTHERS = [
    *("adult", "arrhythmia", "audiology", "balance-scale", "breast-cancer", "breast-cancer-wisconsin"),
    *("coil2000", "colon", "connect-4", "hayes-roth", "hepatitis", "leukemia", "nursery", "optdigits"),
    *("pima", "spect", "vote", "zoo"),
]


@cache
def recorded():
    return pd.read_csv(SHARED / "known" / "rules.csv")


@cache
def table(name):
    """The attributes as a frame with text and missing cells, and the classes as codes."""
    path = source(f"predict/{name}" if name.startswith("c-") else name)
    frame = pd.read_csv(path, na_values=["?"], keep_default_na=False, low_memory=False).copy()
    return frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1], sort=True)[0]


def is_imbalanced(name):
    counts = np.bincount(table(name)[1])
    return len(counts) == 2 and counts.min() < RARE * counts.sum()


def fitted(X, y, **options):
    """The fitted model and the seconds that it took."""
    model, start = reducts.RuleClassifier(**options), time.perf_counter()
    return model.fit(X, y), time.perf_counter() - start


def in_folds(X, y, **options):
    """The mean of each figure, and the number of folds without a rule for the rarest class."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(y, y))
    rows = []
    for train, test in folds:
        if len(train) > MOST_ROWS:
            train = np.sort(np.random.default_rng(0).permutation(train)[:MOST_ROWS])
        model, seconds = fitted(X.iloc[train], y[train], **options)
        rows.append(scores(model, X.iloc[test], y[test]) | size(model, y) | {"seconds": seconds})
    return pd.DataFrame(rows).agg({name: "sum" if name == "without_rare" else "mean" for name in rows[0]})


def scores(model, X, y):
    probabilities = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    predicted, classes = probabilities.idxmax(axis=1).to_numpy(), np.unique(y)
    probabilities = probabilities.reindex(columns=np.union1d(classes, model.classes_), fill_value=0)
    accuracy = np.mean(predicted == y)
    return {
        "accuracy": 100 * accuracy,
        "balanced_accuracy": 100 * recall_score(y, predicted, labels=classes, average="macro"),
        "auc": 100 * np.mean([roc_auc_score(y == each, probabilities[each]) for each in classes]),
        "overconfidence": 100 * (probabilities.max(axis=1).mean() - accuracy),
    }


def size(model, y):
    return {
        "conditions": sum(len(rule.conditions) for rule in model.rules_),
        "rules": len(model.rules_),
        "without_rare": np.bincount(y).argmin() not in {rule.decision for rule in model.rules_},
    }


def measured(title, names, **options):
    """Print each table's figures, and give them all."""
    heading(title, "table", *FIGURES)
    rows = {}
    for name in names:
        rows[name] = in_folds(*table(name), **options)
        line(name, *rows[name][FIGURES])
    return pd.DataFrame(rows).T


def means(**methods):
    heading("Means", "method", *FIGURES, "mean absolute gap")
    for name, figures in methods.items():
        line(name, *figures[FIGURES].mean(), figures.overconfidence.abs().mean())


def of_peer(method, names):
    figures = recorded().set_index("table")
    return figures[figures.method == method].loc[list(names)]


def peers():
    names = recorded().table.unique()
    ours = measured("Default settings", names)
    jrip = of_peer("jrip", names)
    means(rules=ours, JRip=jrip, FURIA=of_peer("furia", names))
    imbalanced = ours[list(map(is_imbalanced, names))]
    missed = f"{imbalanced.without_rare.sum():.0f} of {3 * len(imbalanced)}"
    print(f"\nFolds of the imbalanced tables without a rule for the rare class: {missed}.")
    print(
        f"Median seconds of a fit: {ours.seconds.median():.3f}; JRip's recorded: {jrip.seconds.median():.3f}."
    )


def balanced():
    names = list(filter(is_imbalanced, recorded().table.unique()))
    ours = measured('Imbalanced tables, with class_weight="balanced"', names, class_weight="balanced")
    means(rules=ours, JRip=of_peer("jrip-balanced", names))


def others():
    means(rules=measured("Other tables", OTHERS))


def noise():
    heading(
        "shuttle, tested on 30% of the rows with clean labels", "% redrawn", "accuracy", "rules", "seconds"
    )
    X, y = table("shuttle")
    X, test_X, y, test_y = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    rng = np.random.default_rng(0)
    for percent in (0, 10, 30):
        noisy = np.where(rng.random(len(y)) < percent / 100, rng.integers(0, y.max() + 1, len(y)), y)
        model, seconds = fitted(X, noisy)
        line(percent, f"{100 * model.score(test_X, test_y):.2f}", len(model.rules_), seconds)
    counts = [in_folds(X, rng.permutation(y)).rules for X, y in map(table, recorded().table.unique())]
    print(f"\nRules on shuffled labels: {statistics.mean(counts):.2f} on average.")


def planted(rows, columns, flipped):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns), np.float32)
    return X, ((X[:, 0] > 0) & (X[:, 1] < 1) | (X[:, 2] > 1)) ^ (rng.random(rows) < flipped)


def speed():
    heading("Seconds on Gaussian columns, with 5% of the labels flipped", "rows", "columns", "fit", "predict")
    for rows, columns in ((1000, 50), (100_000, 50), (1_000_000, 50), (200, 5000)):
        X, y = planted(rows, columns, 0.05)
        model, seconds = fitted(X, y)
        line(f"{rows:,}", f"{columns:,}", seconds, timed(partial(model.predict, X))[0])
    heading("penalty=0 on 8 such columns, with 20% flipped", "rows", "rules", "seconds")
    for rows in (5000, 20_000, 80_000):
        model, seconds = fitted(*planted(rows, 8, 0.2), penalty=0)
        line(f"{rows:,}", f"{len(model.rules_):,}", seconds)


def commands():
    heading("Seconds of a whole process", "table", "rules, with five folds", "predict")
    with TemporaryDirectory() as folder:
        cells = pd.DataFrame(np.random.default_rng(7).integers(0, 3, (300, 10_000))).add_prefix("c")
        pd.concat([cells, ((cells.c1 * cells.c2 + cells.c3) % 3).rename("y")], axis=1).to_csv(
            f"{folder}/wide.csv", index=False
        )
        paths = {name: source(name) for name in ("wine", "adult", "letter")} | {
            "300 × 10,000": f"{folder}/wide.csv"
        }
        run = partial(subprocess.run, capture_output=True, check=True)
        for name, path in paths.items():
            lines = (
                ["rules", path, "--save", f"{folder}/model.json"],
                ["predict", f"{folder}/model.json", path],
            )
            line(name, *(timed(partial(run, [sys.executable, "-m", "reducts", *each]))[0] for each in lines))


def card_figures(name, size, fold):
    """The AUC and the seconds of CPU of a card, on the rows that peers/risk_score.py takes."""
    X, y = table(name)
    train, test = list(StratifiedKFold(3, shuffle=True, random_state=0).split(y, y))[fold]
    train = np.sort(np.random.default_rng(0).permutation(train)[:MOST_ROWS])
    start = time.process_time()
    model = reducts.RuleClassifier(max_conditions=size, random_state=0).fit(X.iloc[train], y[train])
    seconds = time.process_time() - start
    return 100 * roc_auc_score(y[test], model.predict_proba(X.iloc[test])[:, 1]), seconds


def cards():
    names = [path.name.split(".")[0] for path in sorted((SHARED / "data" / "predict").glob("c-*"))]
    for size in (5, 10):
        heading(f"Cards of {size} conditions", "table", "AUC", "FasterRisk's", "times as fast")
        rows = []
        for name in (name for name in names if table(name)[1].max() == 1):
            auc, seconds = card_figures(name, size, 0)
            theirs = peer("risk_score.py", source(f"predict/{name}"), size, 0)
            rows.append((auc, theirs["auc"], theirs["seconds"] / seconds))
            line(name, *rows[-1])
        ours, theirs, ratios = zip(*rows, strict=True)
        line("all", statistics.mean(ours), statistics.mean(theirs), median_and_range(ratios))


if __name__ == "__main__":
    fitted(*table("credit-g"))  # Compiling is not what is measured.
    sections = peers, balanced, others, noise, speed, commands, cards
    run_sections(**{section.__name__: section for section in sections})
