"""Hard tables, beside HiGHS and CP-SAT: hard.py [ours highs cpsat seeds] [TABLE...] [--seconds 10]

Each solver takes three to four minutes on all 24 tables. Name solvers or tables to run only those.
`seeds` runs ours on five seeds for three seconds each, by default on basehock and mice-key.
"""

import argparse
import csv
import time

import numpy as np
from common import SHARED, geometric_mean, heading, line, median_and_range, peer

import reducts

SOLVERS = ("ours", "highs", "cpsat")
EARLY_SECONDS, SEED_SECONDS = 2, 3
with (SHARED / "known" / "hard.csv").open() as file:
    KNOWN = {row["table"]: int(row["best_known"]) for row in csv.DictReader(file)}


def path_of(name):
    return SHARED / "data" / "hard" / f"{name}.npz"


def ours(name, seconds, seed=0):
    """The quickest of up to three runs, with the best cost and the bound after two seconds."""
    table, early = np.load(path_of(name)), {}
    X, y, costs = table["X"], table["y"], table["costs"].tolist() if "costs" in table else None

    def note(progress):
        if time.perf_counter() - began <= EARLY_SECONDS:
            early.update(early_cost=progress.best, early_bound=progress.lower_bound)

    results = []
    while len(results) < 3 and sum(result["seconds"] for result in results) < 1:
        began = time.perf_counter()
        best = reducts.find_reduct(
            X, y, costs=costs, as_is=True, time_limit=seconds, random_state=seed, progress=note
        )
        if not best.compile_seconds:
            results.append({"cost": best.cost, "bound": best.lower_bound, "seconds": best.seconds, **early})
    return min(results, key=lambda result: result["seconds"])


def warm_up():
    """Load the kernels of every stage."""
    for name in ("scp61", "orl-2", "pace055"):
        ours(name, 0.5)


def compare(solvers, names, seconds):
    early = [f"ours at {EARLY_SECONDS} s"] * ("ours" in solvers)
    title = f"Cost / bound within {seconds:g} s, and the seconds to a proof"
    heading(title, "table", "best known", *early, *solvers)
    ratios = []
    for name in names:
        results = {
            solver: ours(name, seconds)
            if solver == "ours"
            else peer("anytime.py", path_of(name), solver, seconds)
            for solver in solvers
        }
        cells = [shown(result) for result in results.values()]
        if own := results.pop("ours", None):
            cells.insert(0, f"{own.get('early_cost', np.inf):g} / {own.get('early_bound', 0):g}")
            proofs = [other["seconds"] for other in results.values() if other and is_proven(other)]
            if proofs and is_proven(own):
                ratios.append(min(proofs) / own["seconds"])
        line(name, KNOWN[name], *cells)
    if ratios:
        print(
            f"\nOn the {len(ratios)} that both prove, the faster peer's time over ours has the median "
            f"{median_and_range(ratios)}, and the geometric mean {geometric_mean(ratios):.3g}."
        )


def is_proven(result):
    return result["bound"] >= result["cost"]


def shown(result):
    if result is None:
        return "failed"
    if is_proven(result):
        return f"{result['cost']:g} in {result['seconds']:.2g} s"
    return f"{result['cost']:g} / {result['bound']:g}"


def seeds(names):
    heading(f"Cost within {SEED_SECONDS} s", "table", "best known", *(f"seed {seed}" for seed in range(5)))
    for name in names:
        line(name, KNOWN[name], *(f"{ours(name, SEED_SECONDS, seed)['cost']:g}" for seed in range(5)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="SOLVER or TABLE")
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    if unknown := set(arguments.words) - {*SOLVERS, "seeds", *KNOWN}:
        parser.error(f"there is no solver or table {min(unknown)!r}")
    tables = [name for name in KNOWN if name in arguments.words]
    jobs = [job for job in (*SOLVERS, "seeds") if job in arguments.words] or [*SOLVERS, "seeds"]
    if {"ours", "seeds"} & set(jobs):
        warm_up()
    if chosen := [job for job in jobs if job in SOLVERS]:
        compare(chosen, tables or KNOWN, arguments.seconds)
    if "seeds" in jobs:
        seeds(tables or ["basehock", "mice-key"])
