"""Against CP-SAT and scikit-rough: exact.py [twelve small all planted general process]"""

import csv
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    SHARED,
    TWELVE,
    faster_cpsat,
    geometric_mean,
    heading,
    line,
    load,
    median_and_range,
    peak_megabytes,
    peer,
    run_sections,
    source,
    timed,
)

import reducts


def find(X, y, **options):
    while reducts.find_reduct(X, y, as_is=True, time_limit=2, **options).compile_seconds:
        pass  # Later stages compile only once the search reaches them.
    return timed(lambda: reducts.find_reduct(X, y, as_is=True, **options))


def shuffled(name, folder):
    """The path of a copy of a table with its rows and columns in another order, for the peers to read too."""
    (X, y), rng = load(source(name)), np.random.default_rng(0)
    order, path = rng.permutation(len(y)), Path(folder) / f"{name}.csv"
    pd.DataFrame(rng.permutation(X[order], axis=1)).assign(decision=y[order]).to_csv(path, index=False)
    return str(path)


def twelve():
    names = "table", "length", "ms", "CP-SAT ms", "ratio", "scikit-rough ms", "ratio"
    heading("Time to the proof, with rows and columns shuffled", *names)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name in TWELVE:
            path = shuffled(name, folder)
            seconds, best = find(*load(path))
            cpsat, greedy = faster_cpsat(path)["seconds"], peer("greedy.py", path)["seconds"]
            assert best.optimal
            ratios.append((cpsat / seconds, greedy / seconds))
            line(name, best.cost, 1e3 * seconds, 1e3 * cpsat, ratios[-1][0], 1e3 * greedy, ratios[-1][1])
    to_cpsat, to_greedy = (median_and_range(column) for column in zip(*ratios, strict=True))
    line("median (range)", "", "", "", to_cpsat, "", to_greedy)


def small():
    """Every other table of at most 400,000 cells."""
    heading("Small and middling tables", "table", "length", "ms", "scikit-rough: length", "ms", "ratio")
    ratios = []
    with (SHARED / "known" / "minima.csv").open() as file:
        for known in csv.DictReader(file):
            name, cells = known["table"], int(known["rows"]) * int(known["attributes"])
            if name not in TWELVE and cells <= 400_000:
                (seconds, best), theirs = find(*load(source(name))), peer("greedy.py", source(name))
                ratios.append(theirs["seconds"] / seconds)
                line(
                    name, best.cost, 1e3 * seconds, len(theirs["reduct"]), 1e3 * theirs["seconds"], ratios[-1]
                )
    line("median (range)", "", "", "", "", median_and_range(ratios))
    line("geometric mean", "", "", "", "", geometric_mean(ratios))


def every_table():
    heading("Every table, default settings", "table", "known", "found", "bound", "seconds")
    with (SHARED / "known" / "minima.csv").open() as file:
        for known in csv.DictReader(file):
            seconds, best = find(*load(source(known["table"])))
            assert best.cost <= int(known["shortest"]) and (best.optimal or known["proven"] == "no")
            line(known["table"], known["shortest"], best.cost, best.lower_bound, seconds)


def planted():
    table = "planted:1000000,50,4,8,0"
    seconds, best = find(*load(table), method="greedy")
    megabytes = peak_megabytes("find_reduct", table, method="greedy")
    theirs = peer("greedy.py", table)
    heading(f"Greedy on {table}", "length", "seconds", "peak MB", "scikit-rough: length", "seconds", "ratio")
    line(best.cost, seconds, megabytes, len(theirs["reduct"]), theirs["seconds"], theirs["seconds"] / seconds)


def general():
    heading("Other planted tables", "rows, columns, values, relevant", "found", "bound", "seconds")
    for shape in ("5000,30,3,5", "50000,100,2,6", "200000,40,5,5", "3000,500,4,3", "100000,20,10,4"):
        seconds, best = find(*load(f"planted:{shape},1"))
        line(shape, best.cost, best.lower_bound, seconds)


if __name__ == "__main__":
    run_sections(twelve=twelve, small=small, all=every_table, planted=planted, general=general)
