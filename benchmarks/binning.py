"""The binnings compared: python benchmarks/binning.py [tables interactions alone speed]"""

import statistics
from functools import partial

import numpy as np
import polars as pl
from common import heading, line, run_sections, source, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from reducts import find_reduct
from reducts.options.reading import Reading
from reducts.tables.loading import load
from reducts.tables.new_rows import read_rows

TABLES = [
    "wine",
    "heart-statlog",
    "pima",
    "hepatitis",
    "sonar",
    "ionosphere",
    "credit-g",
    "arrhythmia",
    "spambase",
    "madelon",
    "shuttle",
    "adult",
]
BINNINGS = {
    "supported": {},
    "discernibility": {"binning": "discernibility"},
    "mdlp": {"binning": "mdlp"},
    "frequency, 3": {"binning": "frequency"},
    "frequency, 5": {"bins": 5},
    "width, 3": {"binning": "width"},
}
MOST_ROWS = 5000
EFFORT = 20_000


def read(name):
    return pl.read_csv(source(name), null_values="?", infer_schema_length=None)


def fold(frame, train, test, options):
    """The accuracy of a forest on the reduct's codes, the reduct's length, and the dependency lost."""
    binned = load(frame[train], "class", Reading(**options))
    table, result = binned.as_table(), find_reduct(binned, max_evaluations=EFFORT)
    chosen = table.locate(result.attributes) or [0]
    forest = RandomForestClassifier(30, random_state=0).fit(table.codes[:, chosen], table.decisions)
    *unseen, truth = read_rows(frame[test], [*(table.columns[j] for j in chosen), table.target]).codes.T
    return forest.score(np.transpose(unseen), truth), len(result.attributes), result.lost.get("binning", 0)


def tables():
    heading("Accuracy / reduct length / dependency lost", "table", *BINNINGS)
    means = []
    for name in TABLES:
        frame = read(name)
        frame = frame.sample(min(len(frame), MOST_ROWS), seed=0)
        frame = frame.filter(pl.len().over("class") >= 5)
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(frame, frame["class"]))
        means.append(
            [
                np.mean([fold(frame, *rows, options) for rows in folds], axis=0)
                for options in BINNINGS.values()
            ]
        )
        line(name, *("{:.3f} / {:.1f} / {:.2f}".format(*mean) for mean in means[-1]))
    line("mean", *("{:.3f} / {:.1f} / {:.2f}".format(*mean) for mean in np.mean(means, axis=0)))


def interactions():
    heading("Runs of 10 that hold the deciding columns / median length", "decision", *BINNINGS)
    for name, rule in {
        "(a > 0) xor (b > 0)": lambda a, b: (a > 0) ^ (b > 0),
        "(a > 0.8) xor (b > -0.5)": lambda a, b: (a > 0.8) ^ (b > -0.5),
        "a > 1 or b < -1": lambda a, b: (a > 1) | (b < -1),
        "a + b > 0": lambda a, b: a + b > 0,
    }.items():
        arrays = [np.random.default_rng(seed).normal(size=(1000, 12)) for seed in range(10)]
        cells = []
        for options in BINNINGS.values():
            found = [find_reduct(X, rule(X[:, 3], X[:, 8]), **options).indices for X in arrays]
            cells.append(f"{sum({3, 8} <= set(f) for f in found)} / {statistics.median(map(len, found)):g}")
        line(name, *cells)


def alone():
    heading("The default on whole tables", "table", "length", "dependency", "of the answer by itself")
    for name in TABLES:
        frame = read(name)
        result = find_reduct(frame, "class", max_evaluations=EFFORT)
        again = find_reduct(frame.select(*result.attributes, "class"), "class", max_evaluations=EFFORT)
        line(name, len(result.attributes), f"{result.dependency:.3f}", f"{again.dependency:.3f}")


def speed():
    heading("From a whole frame to the answer, warm", "table", "supported, ms", "discernibility, ms", "ratio")
    seconds = []
    for name in TABLES:
        find = partial(find_reduct, read(name), "class", max_evaluations=EFFORT)
        ours, joint = (
            timed(partial(find, binning=binning))[0] for binning in ("supported", "discernibility")
        )
        seconds.append((ours, joint))
        line(name, 1000 * ours, 1000 * joint, ours / joint)
    ours, joint = np.transpose(seconds)
    ratios = ours / joint
    print(f"\nIn all {ours.sum() / joint.sum():.2f}; median {np.median(ratios):.2f}", end=", ")
    print(f"from {ratios.min():.2f} to {ratios.max():.2f}")


if __name__ == "__main__":
    run_sections(tables=tables, interactions=interactions, alone=alone, speed=speed)
