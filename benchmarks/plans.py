"""Plans: python benchmarks/plans.py [totals] [unproven] [streed] [thyroid] [selected] [rules]"""

import csv
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import SHARED, heading, line, load, median_and_range, peer, run_sections, source, timed

import reducts

SECONDS = 30
PEER_SECONDS = 8


def known(proven):
    """Each case of known/plans.csv with its plan and the seconds that took, from the file."""
    reducts.find_plan("flu")
    with (SHARED / "known" / "plans.csv").open() as file:
        cases = [case for case in csv.DictReader(file) if case["proven"] == proven]
    for case in cases:
        path, draw = source(case["table"]), random.Random(1).random
        costs = [1 + int(100 * draw()) for _ in reducts.read_table(path).names]
        start = time.perf_counter()
        plan = reducts.find_plan(
            path, costs=costs if case["prices"] == "seeded" else None, as_is=True, time_limit=SECONDS
        )
        yield case, plan, time.perf_counter() - start


def totals():
    heading(
        "Proven totals that take over 0.2 s, or differ",
        "table",
        "prices",
        "total",
        "known",
        "proven",
        "seconds",
    )
    equal, times = 0, []
    for case, plan, seconds in known("yes"):
        total = round(plan.mean_cost * plan.rows)
        equal += (is_equal := plan.optimal and total == int(case["best_total"]))
        times.append(seconds)
        if seconds > 0.2 or not is_equal:
            line(case["table"], case["prices"], total, case["best_total"], plan.optimal, seconds)
    print(f"\n{equal} of {len(times)} equal and proven; {sum(each <= 0.5 for each in times)} within 0.5 s")


def unproven():
    heading(f"The best in {SECONDS} s", "table", "total", "known", "lower bound", "seconds")
    for case, plan, seconds in known("no"):
        total, bound = (round(mean * plan.rows) for mean in (plan.mean_cost, plan.lower_bound))
        line(case["table"], total, case["best_total"], bound, seconds)


def binary_tables():
    """Public tables with each column as "has its commonest value", without the rows that then clash."""
    for name, width in ("vote", 12), ("spect", 12), ("kr-vs-kp", 12), ("mushroom", 12), ("tic-tac-toe", 9):
        X, y = load(source(name))
        X = np.column_stack([cells == np.bincount(cells).argmax() for cells in X.T[:width]]).astype(np.uint8)
        block = np.unique(X, axis=0, return_inverse=True)[1]
        majority = np.bincount(block, y) * 2 > np.bincount(block)
        rows = majority[block] == y
        yield name, X[rows], y[rows]


def streed():
    heading("Against STreeD", "table", "total", "STreeD", "its proof", "seconds", "STreeD", "ratio")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name, X, y in binary_tables():
            pl.DataFrame(X).with_columns(y=y).write_csv(path := Path(folder) / "table.csv")
            seconds, plan = timed(lambda X=X, y=y: reducts.find_plan(X, y, as_is=True))
            other = peer("streed.py", path, PEER_SECONDS)
            ratios.append(other["seconds"] / seconds)
            total = round(plan.mean_cost * plan.rows)
            line(name, total, other["total"], other["proven"], seconds, other["seconds"], ratios[-1])
    print(f"\nTimes as fast: {median_and_range(ratios)}")


def through_model(training, test, target, learn=reducts.select_columns, **options):
    """The plan for the model that `select --save` or `rules --save` writes, with balanced classes."""
    rules = learn(training, target, class_weight="balanced", folds=0, **options).rules
    plan = reducts.find_plan(training, target, model=rules, test=test, **options)
    return plan, 100 * plan.evidence.balanced_accuracy, 100 * plan.evidence.full_balanced_accuracy


def thyroid():
    jobs = SHARED / "data" / "jobs"
    plan, own, full = through_model(
        jobs / "thyroid.csv", jobs / "thyroid-test.csv", None, costs=jobs / "thyroid-prices.csv"
    )
    heading(
        "Thyroid's test table", "a patient", "the panel", "questions", "balanced accuracy", "of the model"
    )
    line(f"{plan.held_out_cost:.2f}", f"{plan.fixed_cost:.2f}", plan.questions, own, full)


def models(learn):
    heading(
        "Through models, on 30% of the rows",
        "table",
        "panel",
        "mean",
        "questions",
        "agreement",
        "points lost",
    )
    ratios, losses = [], []
    for path in sorted((SHARED / "data" / "predict").glob("c-*")):
        frame = pl.read_csv(path, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=1)
        cut = len(frame) * 7 // 10
        plan, own, full = through_model(frame[:cut], frame[cut:], frame.columns[-1], learn)
        ratios.append(plan.fixed_cost / plan.held_out_cost)
        losses.append(full - own)
        line(path.name[2:-7], plan.fixed_cost, plan.held_out_cost, plan.questions, plan.agreement, losses[-1])
    print(f"\nTimes as cheap: {median_and_range(ratios)}")
    print(f"Points lost: {median_and_range(losses)}; mean {statistics.mean(losses):.2f}")


if __name__ == "__main__":
    run_sections(
        totals=totals,
        unproven=unproven,
        streed=streed,
        thyroid=thyroid,
        selected=lambda: models(reducts.select_columns),
        rules=lambda: models(reducts.find_rules),
    )
