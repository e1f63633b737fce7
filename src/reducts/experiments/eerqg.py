"""Section 6 of the EERQG paper, and what is left of the method without entanglement or without its game."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from reducts.discretize.binned import Binned
from reducts.experiments import measures
from reducts.experiments.holdout import Holdout
from reducts.experiments.runs import Job, Run, repeated, select
from reducts.experiments.significance import significance
from reducts.experiments.study import Findings, Line, Plot, Record
from reducts.predict.splitting import SplitPlan
from reducts.published import Eerqg

TITLE, RUNS = "EERQG", 30
COMPARED = ("eerqg", "dmtrs", "fsce")
ABLATED = frozendict({"no entanglement": Eerqg(entanglement=0), "random outcome": Eerqg(random_outcome=True)})
_GROWING, _STEPS = "pima", 8
_NOISY, _NOISE = ("shuttle", "breast-cancer"), (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
_TEST, _VALIDATION = 0.3, 0.15
_LARGE = 100_000  # cells, above which the side experiments get fewer runs
NOTES = (
    "Our copy of the paper has lost its tables and figures. Only three accuracies on shuttle survive.",
    "It names seven of its ten tables. Breast-cancer stands in for its 'Breast-gy', and lymphography, "
    "dermatology and promoters for the three unnamed ones.",
    "Rules are those of RuleClassifier, and the validation rows choose how hard they are pruned.",
    "Noise redraws training and validation labels only. With noisy test labels, nothing could reach the "
    "paper's 86.1% on shuttle.",
    "On shuttle and internet-ads, the ablations get a third of the runs, and accuracy and noise a tenth.",
)

# Section 6.3 of the paper: accuracy by table, share of noisy labels and method.
_PRINTED_ACCURACY = frozendict(
    {
        ("shuttle", 0.3, "eerqg"): 0.861,
        ("shuttle", 0.3, "dmtrs"): 0.806,
        ("shuttle", 0.3, "fsce"): 0.828,
    }
)


def jobs(tables: Mapping[str, Binned], runs: int, seed: int) -> Iterator[Job]:
    for name, table in tables.items():
        compared = [Job(name, table, method, method, seed) for method in COMPARED]
        is_large = table.codes.size > _LARGE
        yield from _selection(compared, runs, ceil(runs / 3) if is_large else runs)
        yield from _growth(compared, runs) if name == _GROWING else ()
        yield from _accuracy(compared, ceil(runs / 10) if is_large else runs)


def _selection(compared: list[Job], runs: int, ablations: int) -> Iterator[Job]:
    """Section 6.1. Only the answer of eerqg depends on the seed."""
    eerqg, *greedy = (replace(job, tags={"experiment": "selection"}) for job in compared)
    yield from repeated(eerqg, runs, traced=True)
    for job in greedy:
        yield from repeated(job, 1, traced=True)
    for label, variant in ABLATED.items():
        yield from repeated(replace(eerqg, label=label, method=variant), ablations)


def _growth(compared: list[Job], runs: int) -> Iterator[Job]:
    table = compared[0].table
    for step in range(1, _STEPS + 1):
        part = table.only_rows(np.arange(ceil(len(table.codes) * step / _STEPS)))
        tags = {"experiment": "growth", "rows": len(part.codes)}
        for job in compared:
            yield from repeated(replace(job, table=part, tags=tags), runs, traced=True)


def _accuracy(compared: list[Job], runs: int) -> Iterator[Job]:
    """Sections 6.2 and 6.3."""
    first = compared[0]
    for noise in (0.0, *_NOISE) if first.name in _NOISY else (0.0,):
        holdout = Holdout(first.table.table, SplitPlan("shuffled"), _TEST, _VALIDATION, noise)
        tags = {"experiment": "accuracy", "noise": noise}
        for job in [*compared, replace(first, label=measures.BASELINE, method=None)]:
            yield from repeated(replace(job, holdout=holdout, tags=tags), runs)


def findings(runs: Sequence[Run], minima: measures.Minima) -> Findings:
    results = select(runs, experiment="selection")
    whole, variants = measures.summarise(results, minima), ["eerqg", *ABLATED]
    growth = _along(runs, "growth", "rows")
    scored = [
        row | {"paper_accuracy": _PRINTED_ACCURACY.get((row["table"], row["noise"], row["method"]))}
        for row in _along(runs, "accuracy", "noise")
    ]
    noisy = [row for row in scored if row["table"] in _NOISY]
    sheets = {
        "lengths": measures.sheet(
            "Table 1: length, time and memory",
            [row for row in whole if row["method"] in COMPARED],
            ("runs", *measures.LENGTHS, "seconds", "peak_mib"),
            "dmtrs and fsce keep criteria of their own, so the minimum does not bind them.",
        ),
        "ablation": measures.side_by_side("The game: mean length", whole, "mean_length", variants),
        "tests": significance(results, list(minima), variants, "length"),
        "growth": measures.sheet("Figure 5: growth", growth, ("rows", "mean_length", "seconds", "peak_mib")),
        "accuracy": measures.sheet(
            "Tables 2 and 3: accuracy and time of rules",
            [row for row in scored if not row["noise"]],
            ("runs", *measures.ACCURACY),
            "Each run splits the rows anew: 55% for training, 15% for validation and 30% for testing.",
        ),
        "accuracy-tests": significance(
            select(runs, experiment="accuracy", noise=0),
            list(minima),
            [*COMPARED, measures.BASELINE],
            "accuracy",
        ),
        "noise": measures.sheet(
            "Figure 6: noisy labels", noisy, ("noise", "mean_length", "accuracy", "paper_accuracy")
        ),
    }
    costs = {"seconds": _lines(growth, "rows", "seconds"), "peak MiB": _lines(growth, "rows", "peak_mib")}
    curves = {
        name: _lines([row for row in noisy if row["table"] == name], "noise", "accuracy")
        for name in _NOISY
        if name in minima
    }
    plots = {
        "figure-5": Plot(f"Figure 5: growth on {_GROWING}", "rows", "", costs if growth else {}, log_y=True),
        "figure-6": Plot("Figure 6: noisy labels", "share of labels redrawn", "accuracy", curves),
    }
    return sheets, plots


def _along(runs: Sequence[Run], experiment: str, tag: str) -> list[Record]:
    """The summaries of an experiment, at each value of a tag."""
    tables = list(dict.fromkeys(run.record["table"] for run in runs))
    values = dict.fromkeys(run.record[tag] for run in runs if run.record["experiment"] == experiment)
    rows = [
        row | {tag: value}
        for value in values
        for row in measures.summarise(select(runs, experiment=experiment, **{tag: value}), {})
    ]
    return sorted(rows, key=lambda row: tables.index(row["table"]))


def _lines(rows: list[Record], x: str, y: str) -> dict[str, Line]:
    by_method = {
        method: [row for row in rows if row["method"] == method] for method in (row["method"] for row in rows)
    }
    return {method: ([row[x] for row in own], [row[y] for row in own]) for method, own in by_method.items()}
