"""From runs to the figures and curves that experiments report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np

from reducts.api import find_reduct
from reducts.discretize.binned import Binned
from reducts.experiments.runs import Results, Run
from reducts.experiments.study import Line, Plot, Record, Sheet
from reducts.support.errors import Interrupted

LENGTHS = ("minimum", "shortest", "mean_length", "minimum_share")
RAW_LENGTHS = ("raw_shortest", "raw_mean_length", "raw_valid_share", "raw_dependency")
ACCURACY = ("mean_length", "accuracy", "accuracy_deviation", "raw_accuracy", "mean_rules", "rules_seconds")
BASELINE = "all columns"
LEGEND = (
    "The exact method proves the minimum. Raw is a method's own answer, before repair and pruning. "
    "Shares are of the runs."
)
_POINTS = 200  # of a curve, at most

type Minima = dict[str, int | None]  # by table; None where the proof ran out of time


def describe(tables: Mapping[str, Binned], **options: Any) -> tuple[Sheet, Minima]:
    """Each table's size, and its minimum as the exact method finds it now."""
    rows: list[Record] = []
    for name, table in tables.items():
        try:
            best = find_reduct(table, **options)
        except Interrupted:
            raise KeyboardInterrupt from None  # `Interrupted` would hand the caller a reduct, not a study.
        rows.append(
            {
                "table": name,
                "rows": best.rows,
                "attributes": best.columns,
                "binned": len(best.bins) or None,
                "set_aside": len(best.set_aside) or None,
                "dependency": best.full_dependency,
                "lower_bound": None if best.optimal else best.lower_bound,
                "minimum": len(best.attributes) if best.optimal else None,
            }
        )
    return sheet("Tables", rows, list(rows[0])[1:]), {row["table"]: row["minimum"] for row in rows}


def summarise(results: Results, minima: Minima) -> list[Record]:
    """Every measure, for each table and method."""
    return [
        {"table": table, "method": method, **_summary(runs, minima.get(table))}
        for (table, method), runs in results.items()
    ]


def _summary(runs: Sequence[Run], minimum: int | None) -> Record:
    def over(key: str, combine: Callable[[list[Any]], Any] = fmean) -> Any:
        values = [run.record[key] for run in runs if run.record.get(key) is not None]
        return combine(values) if values else None

    at_minimum = [run.record.get("is_reduct", False) and run.record["length"] == minimum for run in runs]
    return {
        "runs": len(runs),
        "criterion": runs[0].record.get("criterion"),
        "minimum": minimum,
        "shortest": over("length", min),
        "mean_length": over("length"),
        "minimum_share": None if minimum is None else fmean(at_minimum),
        "raw_shortest": over("raw_length", min),
        "raw_mean_length": over("raw_length"),
        "raw_valid_share": over("raw_is_valid"),
        "raw_dependency": over("raw_dependency"),
        "best_fitness": over("raw_fitness", max),
        "worst_fitness": over("raw_fitness", min),
        "mean_fitness": over("raw_fitness"),
        "evaluations": over("evaluations"),
        "cache_hits": over("cache_hits"),
        "seconds": over("seconds"),
        "peak_mib": runs[0].peak_mib,
        **{key: over(key) for key in runs[0].record if key.endswith("accuracy")},
        "accuracy_deviation": over("accuracy", lambda values: stdev(values) if len(values) > 1 else None),
        "mean_rules": over("rules"),
        "rules_seconds": over("rules_seconds"),
    }


def sheet(title: str, summaries: Iterable[Record], keys: Sequence[str], note: str = "") -> Sheet:
    """Some measures of each table and method, without those that none of them has."""
    summaries = list(summaries)
    kept = [key for key in ("table", "method", *keys) if any(row.get(key) is not None for row in summaries)]
    return Sheet(title, [{key: row.get(key) for key in kept} for row in summaries], note)


def side_by_side(
    title: str, summaries: Iterable[Record], key: str, methods: Sequence[str], note: str = ""
) -> Sheet:
    """One measure, with a row for each table and a column for each method."""
    values = {(row["table"], row["method"]): row[key] for row in summaries if row["method"] in methods}
    tables = dict.fromkeys(table for table, _ in values)
    return Sheet(title, [{"table": t, **{m: values[t, m] for m in methods}} for t in tables], note, key)


def convergence(results: Results, methods: Sequence[str], x: str) -> Plot:
    return Plot("Convergence", x, "best fitness so far", _curves(results, methods, x, "best_fitness"))


def running_time(title: str, results: Results, methods: Sequence[str]) -> Plot:
    return Plot(title, "iteration", "seconds", _curves(results, methods, "iteration", "seconds"))


def _curves(results: Results, methods: Sequence[str], x: str, y: str) -> dict[str, dict[str, Line]]:
    panels: dict[str, dict[str, Line]] = {}
    for (table, method), runs in results.items():
        if method in methods and all(run.history for run in runs):
            panels.setdefault(table, {})[method] = mean_curve(runs, x, y)
    return panels


def mean_curve(runs: Sequence[Run], x: str, y: str) -> Line:
    """The mean of the runs' histories, in which a run that has ended keeps its last value."""
    first, last = max(run.history[x][0] for run in runs), max(run.history[x][-1] for run in runs)
    grid = np.unique(np.linspace(first, last, _POINTS).round())
    values = [run.history[y][run.history[x].searchsorted(grid, side="right") - 1] for run in runs]
    return grid.tolist(), np.mean(values, axis=0).tolist()
