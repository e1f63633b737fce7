"""The published methods: python benchmarks/published.py [qssoar rfsa eerqg spider twins frfs large]

Lengths are those of true reducts, over the seeds from 0 up. Times start from integer codes in memory.
"""

import csv
import multiprocessing
import resource
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import mean, median

import numpy as np
import pandas as pd
from common import SHARED, geometric_mean, heading, line, load, peer, run_sections, source, timed

import reducts
from reducts.published.methods import METHODS, resolve

with (SHARED / "known" / "minima.csv").open() as file:
    MINIMA = {row["table"]: int(row["shortest"]) for row in csv.DictReader(file)}

QSSOAR_PAPER = {  # mean length (table 3) and best fitness (table 4)
    "zoo": (5.21, 0.96875),
    "monk1": (3, 0.95),
    "wine": (4, 0.96923),
    "heart-statlog": (3, 0.97692),
    "vote": (8.35, 0.94586),
    "vote-300": (8.35, 0.94586),
    "breast-cancer-wisconsin": (4, 0.95556),
    "pima": (3, 0.9625),
    "tic-tac-toe": (7, 0.91471),
    "mushroom": (4.55, 0.98182),
}
TIMED = ["zoo", "vote", "mushroom", "kr-vs-kp", "letter"]
TWINS = {"fsrswoa": "whale", "flrsar": "flower", "gars": "ga", "pso": "pso"}
TIME_LIMIT = 3


def runs(name, method, count):
    """Tables are taken as they are, except wine, which needs bins to match the paper."""
    table, options = reducts.read_table(source(name)), {"bins": 4} if name == "wine" else {"as_is": True}
    return [reducts.find_reduct(table, method=method, random_state=seed, **options) for seed in range(count)]


def lengths(results):
    return np.array([len(result.attributes) for result in results])


def qssoar():
    heading("QSSOAR, 20 runs", "table", "minimum", "mean", "paper", "random", "best fitness", "paper")
    for name, (printed_length, printed_fitness) in QSSOAR_PAPER.items():
        results, minimum = runs(name, "qssoar", 20), lengths(runs(name, "exact", 1))[0]
        fitness = max(result.raw.fitness for result in results)
        chance = lengths(runs(name, "random", 20)).mean()
        line(
            name,
            minimum,
            lengths(results).mean(),
            printed_length,
            chance,
            f"{fitness:.5f}",
            f"{printed_fitness:.5f}",
        )


def rfsa():
    heading("Runs at the minimum, of 50", "table", "minimum", "rfsa", "rga", "pso")
    for name in ["soybean-small", "spect", "sponge", "zoo", "vote", "lymphography"]:
        hits = [(lengths(runs(name, method, 50)) == MINIMA[name]).sum() for method in ("rfsa", "rga", "pso")]
        line(name, MINIMA[name], *hits)


def eerqg():
    heading("EERQG, 30 runs", "table", "minimum", "mean", "evaluations a run")
    names = ["zoo", "mushroom", "lymphography", "dermatology", "soybean-large", "audiology", "lung-cancer"]
    excess = []
    for name in [*names, "promoters", "internet-ads"]:
        results = runs(name, "eerqg", 30)
        excess.append(lengths(results).mean() - MINIMA[name])
        line(
            name,
            MINIMA[name],
            f"{lengths(results).mean():.2f}",
            f"{mean(result.evaluations for result in results):,.0f}",
        )
    print(f"\nMean excess without internet-ads: {mean(excess[:-1]):.2f}")


def race(name, method, twin):
    """Our seconds and mealpy's, with 25 individuals (26 for its genetic algorithm) and 200 iterations."""
    X, y = load(source(name))
    settings = replace(resolve(method), population=25 + (twin == "ga"), iterations=200)
    reducts.find_reduct(X, y, method=settings, as_is=True)  # loads the kernels
    ours, _ = timed(lambda: reducts.find_reduct(X, y, method=settings, as_is=True))
    return ours, peer("swarm.py", source(name), twin)["seconds"]


def spider():
    heading("QSSOAR against mealpy's social spider", "table", "qssoar, ms", "mealpy, ms", "times faster")
    for name in TIMED:
        ours, theirs = race(name, "qssoar", "spider")
        line(name, round(1000 * ours), round(1000 * theirs), theirs / ours)


def twins():
    heading("Times faster than the mealpy twin", "method", *TIMED, "geometric mean")
    for method, twin in TWINS.items():
        ratios = [theirs / ours for ours, theirs in (race(name, method, twin) for name in TIMED)]
        line(method, *ratios, geometric_mean(ratios))


def frfs():
    heading(
        "FRFS against fuzzy-rough-learn", "table", "columns", "the same", "ms", "peer, ms", "times faster"
    )
    ratios = []
    for name in ["wine", "heart-statlog", "sonar", "ionosphere", "pima"]:
        frame = pd.read_csv(source(name))
        X, y = frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]
        reducts.find_reduct(X, y, method="frfs", as_is=True)  # loads the kernels
        ours, result = timed(partial(reducts.find_reduct, X, y, method="frfs", as_is=True, n_jobs=1))
        theirs = peer("fuzzy_rough.py", source(name))
        ratios.append(theirs["seconds"] / ours)
        is_same = list(result.indices) == theirs["subset"]
        line(name, len(result.indices), is_same, 1000 * ours, round(1000 * theirs["seconds"]), ratios[-1])
    print(f"\nMedian {median(ratios):.3g}, from {min(ratios):.3g} to {max(ratios):.3g}")

    heading("FRFS on 20 normal columns", "rows", "peak MB")
    for rows in (2000, 8000):
        X = np.random.default_rng(0).normal(size=(rows, 20))
        tracemalloc.start()
        reducts.find_reduct(X, X[:, :3].sum(axis=1) > 0, method="frfs", as_is=True)
        line(rows, tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()


def limited(method):
    """One method's cells, from a process of its own, so that the peak memory is its own too."""
    cells = []
    for name in ("internet-ads", "shuttle"):
        X, y = load(source(name))
        reducts.find_reduct(X[::100, :9], y[::100], method=method, as_is=True)  # loads the kernels
        result = reducts.find_reduct(X, y, method=method, as_is=True, time_limit=TIME_LIMIT)
        blocks = np.unique(X[:, result.indices], axis=0, return_inverse=True)[1]
        pure = np.bincount(np.unique(np.column_stack([blocks, y]), axis=0)[:, 0]) == 1
        cells += [
            len(result.attributes),
            pure[blocks].sum() == result.rows - result.contradicted,
            result.seconds,
        ]
    return [*cells, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024]


def large():
    names = "internet-ads", "valid", "seconds", "shuttle", "valid", "seconds", "peak MB"
    heading(f"Every method with a limit of {TIME_LIMIT} s", "method", *names)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for method, cells in zip(METHODS, pool.map(limited, METHODS), strict=True):
            line(method, *cells)


if __name__ == "__main__":
    run_sections(
        **{section.__name__: section for section in (qssoar, rfsa, eerqg, spider, twins, frfs, large)}
    )
