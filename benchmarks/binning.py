"""The binnings compared.

python benchmarks/binning.py [tables interactions alone speed staircase noisy parts overhead]
"""

import statistics
import subprocess
import sys
import time
from functools import partial

import numpy as np
import polars as pl
from common import SHARED, heading, line, median_and_range, run_sections, source, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from reducts import find_reduct
from reducts.options.reading import Reading
from reducts.tables.loading import load
from reducts.tables.new_rows import read_rows

sys.path.insert(0, str(SHARED / "tools"))

import boundary_tables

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


def staircase():
    sizes = [(rows, noise) for rows in (300, 600, 5000) for noise in (3, 12)]
    heading(
        "Runs of 10 that give just the true columns", "kind", *(f"{r:,} rows, {n} noise" for r, n in sizes)
    )

    def is_right(*design):
        frame, true = boundary_tables.table(*design)
        result = find_reduct(frame, "outcome", max_evaluations=EFFORT)
        return set(result.attributes) == true and result.dependency == 1

    for kind in (*boundary_tables.KINDS, *boundary_tables.HARDER):
        if kind != "noise":
            line(kind, *(sum(is_right(kind, *size, seed) for seed in range(10)) for size in sizes))


def noisy():
    """Wrong labels, or an error in each true measurement, as a share of its standard deviation."""
    faults = {f"{share:.0%} wrong": (share, 0) for share in (0.01, 0.02, 0.05, 0.5)}
    faults |= {f"error {error}": (0, error) for error in (0.02, 0.05, 0.1, 0.3)}
    heading("Noisy outcomes of 50 that are taken for exact", "rows", *faults)

    def is_exact(kind, rows, seed, wrong, error):
        (frame, true), random = boundary_tables.table(kind, rows, 6, seed), np.random.default_rng(seed + 100)
        for name in sorted(true):
            frame[name] = (frame[name] + error * frame[name].std() * random.normal(size=rows)).round(3)
        frame["outcome"] = (frame["outcome"] == "yes") ^ (random.permutation(rows) < wrong * rows)
        return bool(load(frame, "outcome", Reading()).record.exact)

    runs = [(kind, seed) for kind in ("bmi", "sum", "ring", "xor", "sum3") for seed in range(10)]
    for rows in 600, 5000:
        line(
            rows,
            *(sum(is_exact(kind, rows, seed, *fault) for kind, seed in runs) for fault in faults.values()),
        )


def parts():
    """Only further cuts could let a part beat the whole, so it is enough to see which parts get any."""
    heading("Random parts of real tables", "table", "parts", "taken for exact, with the whole")
    for name in TABLES:
        frame, random = read(name), np.random.default_rng(0)
        names = [column for column in frame.columns if column != "class"]
        sizes = [len(names), *random.integers(1, min(len(names), 30), 30)]
        chosen = (frame.select(*random.choice(names, size, replace=False), "class") for size in sizes)
        records = [load(part, "class", Reading()).record for part in chosen]
        line(name, len(sizes) - 1, sum(bool(record and record.exact) for record in records))


def overhead():
    """Whole commands in turn, with and without the search for exact columns."""
    heading("`reducts find` on noisy tables, as a ratio of the medians of three", "table", "s", "ratio")
    without = "import reducts.discretize.binned as b; b.finished = lambda table, bins, record: record; "
    command, ratios = "import runpy; runpy.run_module('reducts', run_name='__main__')", []

    def seconds(script, name):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", script, "find", source(name)], check=True, capture_output=True)
        return time.perf_counter() - start

    for name in "heart-statlog", "pima", "ionosphere", "credit-g", "adult":
        runs = [[seconds(start + command, name) for start in ("", without)] for _ in range(3)]
        ours, before = np.median(runs, axis=0)
        ratios.append(ours / before)
        line(name, ours, ours / before)
    print(f"\nMedian {median_and_range(ratios)}")


if __name__ == "__main__":
    sections = tables, interactions, alone, speed, staircase, noisy, parts, overhead
    run_sections(**{section.__name__: section for section in sections})
