"""Listing, counting, costs and trade-off curves: questions.py [listing counting costs curves]"""

import csv

import numpy as np
from common import (
    SHARED,
    TWELVE,
    faster_cpsat,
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

with (SHARED / "known" / "minima.csv").open() as file:
    KNOWN = {row["table"]: row for row in csv.DictReader(file)}


def warm(function, *arguments, **options):
    function(*arguments, as_is=True, **options)
    return timed(lambda: function(*arguments, as_is=True, **options))


def listed(*arguments, **options):
    return list(reducts.all_reducts(*arguments, **options))


def listing():
    heading("All reducts, against HyFD", "table", "sets", "ms", "Desbordante ms", "ratio", "same sets")
    ratios = []
    for name in [*TWELVE[:6], "letter"]:
        X, y = load(source(name))
        seconds, found = warm(listed, X, y)
        theirs = peer("dependencies.py", source(name))
        same = sorted([int(column[1:]) for column in reduct] for reduct in found) == theirs["sets"]
        assert len(found) == int(KNOWN[name]["reducts"])
        ratios.append(theirs["seconds"] / seconds)
        line(name, len(found), 1e3 * seconds, 1e3 * theirs["seconds"], ratios[-1], same)
    line("median (range)", "", "", "", median_and_range(ratios), "")


def counting():
    heading("Counting", "table", "reducts", "seconds", "peak MB")
    for name in ("dermatology", "promoters"):
        seconds, counted = warm(reducts.count_reducts, *load(source(name)))
        assert counted.complete and counted.count == int(KNOWN[name]["reducts"])
        line(name, counted.count, seconds, peak_megabytes("count_reducts", source(name)))


def costs():
    heading("The cheapest reduct, costs from 1 to 100", "table", "cost", "ms", "CP-SAT ms", "ratio")
    ratios = []
    for name in TWELVE:
        X, y = load(source(name))
        prices = np.random.default_rng(0).integers(1, 101, X.shape[1])
        seconds, best = warm(
            reducts.find_reduct, X, y, costs={f"x{a}": p for a, p in enumerate(prices.tolist())}
        )
        theirs = faster_cpsat(name, prices)
        assert best.optimal and best.cost == prices[theirs["reduct"]].sum()
        ratios.append(theirs["seconds"] / seconds)
        line(name, int(best.cost), 1e3 * seconds, 1e3 * theirs["seconds"], ratios[-1])
    line("median (range)", "", "", "", median_and_range(ratios))


def curves():
    heading("Trade-off curves", "table", "rows kept at each size", "all proven", "ms")
    nine = "zoo monk1 heart-statlog vote vote-300 breast-cancer-wisconsin pima tic-tac-toe mushroom"
    for name in nine.split():
        seconds, curve = warm(reducts.tradeoff, *load(source(name)))
        kept = ", ".join(str(point.positive_rows) for point in curve.points)
        line(name, kept, all(point.proven for point in curve.points), 1e3 * seconds)


if __name__ == "__main__":
    run_sections(listing=listing, counting=counting, costs=costs, curves=curves)
