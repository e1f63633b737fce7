"""`compare`: several methods on several tables, on equal terms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

from reducts.experiments import measures
from reducts.experiments.holdout import Holdout
from reducts.experiments.options import DEFAULT_METHODS, Comparison
from reducts.experiments.runs import Job, Run, execute, records, repeated, select
from reducts.experiments.significance import significance
from reducts.experiments.study import INTERRUPTED, Sheet, Study
from reducts.predict.coded import load_literal
from reducts.problem.goal import Preserving
from reducts.published.methods import BUILT_IN, MethodLike, name_of, resolve
from reducts.schema.source import distinct_names
from reducts.schema.table import DecisionTable
from reducts.support.budget import seed_of
from reducts.support.errors import InputError, Interrupted
from reducts.support.options import arguments, declared, keywords, option_group, part, takes
from reducts.support.words import counted
from reducts.tables.loading import load
from reducts.tables.options import Reading

_EFFORT = (
    "best_fitness",
    "worst_fitness",
    "mean_fitness",
    "evaluations",
    "cache_hits",
    "seconds",
    "peak_mib",
)
_HEADROOM = 1.1  # so that the limit ends a stretched run, and not its last iteration


@arguments
class OnTables:
    """The arguments of a comparison."""

    tables: Any
    methods: MethodLike | Sequence[MethodLike] | Mapping[str, MethodLike] = DEFAULT_METHODS
    target: Any = None


@option_group
class CompareCall(Reading, Preserving, Comparison, OnTables):
    """The parameters of `compare`."""


@takes(CompareCall)
def compare(call: CompareCall) -> Study:
    """Run each method on each table with the same seeds and limits, and test the differences.

    `tables` is one table, a list of them, or a mapping from names to them. Each is anything that
    `find_reduct` takes as X, with `target` as its y, or a pair (X, y). A method is a name, a settings
    object, a function or "module:function"; a mapping gives each a label. Ctrl-C raises `Interrupted`,
    whose `result` holds the finished runs, once every method has one on every table.

    >>> study = compare("tic-tac-toe", ["greedy", "random"], runs=2)
    >>> [row["shortest"] for row in study.tables["lengths"].rows]
    [8, 8]
    """
    comparison, preserving, reading = part(Comparison, call), part(Preserving, call), part(Reading, call)
    labelled, inputs = _labelled(call.methods), _named(call.tables, call.target)
    literal = {}
    if comparison.holdout:
        literal = {name: load_literal(X, y, reading) for name, (X, y) in inputs.items()}
        inputs = {name: (table, None) for name, table in literal.items()}
    loaded = {name: load(X, y, reading) for name, (X, y) in inputs.items()}
    seed, goal = seed_of(comparison.random_state), keywords(preserving)
    limits = {"max_evaluations": comparison.max_evaluations, "time_limit": comparison.time_limit}
    described, minima = measures.describe(loaded, time_limit=comparison.proof_time_limit, **goal)
    cells = [
        Job(name, table, label, method, seed, goal | limits)
        for name, table in loaded.items()
        for label, method in labelled.items()
    ]
    cells = _stretched(cells, comparison)
    jobs = [job for cell in cells for job in repeated(cell, comparison.runs, traced=True)]
    for name, table in literal.items():
        holdout = Holdout(table, reading, comparison.holdout or 0)
        own = [cell for cell in cells if cell.name == name]
        for cell in (*own, Job(name, loaded[name], measures.BASELINE, None, seed)):
            jobs += repeated(replace(cell, holdout=holdout, tags={"holdout": holdout.test}), comparison.runs)
    notes = _notes(loaded, minima, comparison)
    try:
        return _study(execute(jobs, comparison), described, minima, seed, preserving.criterion, notes)
    except Interrupted as interruption:
        if len(interruption.result) < sum(job.seed == seed and not job.traced for job in jobs):
            raise KeyboardInterrupt from None
        notes.append(INTERRUPTED)
        raise Interrupted(
            _study(interruption.result, described, minima, seed, preserving.criterion, notes)
        ) from None


def _study(
    runs: list[Run], described: Sheet, minima: measures.Minima, seed: int, criterion: str, notes: list[str]
) -> Study:
    results = select(runs, holdout=None)
    summaries = measures.summarise(results, minima)
    labels = list(dict.fromkeys(label for _, label in results))
    lengths = [*measures.LENGTHS, *measures.RAW_LENGTHS]
    if any(row["criterion"] != criterion for row in summaries):
        lengths.append("criterion")
    sheets = {
        "lengths": measures.sheet("Lengths", summaries, lengths, measures.LEGEND),
        "effort": measures.sheet(
            "Fitness and effort",
            summaries,
            _EFFORT,
            "Fitness is that of the raw answers. Effort is for a run.",
        ),
    }
    if len(labels) > 1:
        sheets["tests"] = significance(results, list(minima), labels, "length")
    if held_out := select([run for run in runs if "holdout" in run.record]):
        how = "Bins, selection and rules come from the training rows alone."
        sheets["accuracy"] = measures.sheet(
            "Held-out accuracy", measures.summarise(held_out, {}), measures.ACCURACY, how
        )
        sheets["accuracy-tests"] = significance(
            held_out, list(minima), [*labels, measures.BASELINE], "accuracy"
        )
    plots = {
        "convergence": measures.convergence(results, labels, "evaluations"),
        "time": measures.running_time("Running time", results, labels),
    }
    count = min(map(len, results.values()))
    title = f"Comparison over {counted(count, 'run')}, from seed {seed}"
    return Study(title, {"tables": described, **sheets}, plots, records(runs), notes)


def _labelled(methods: Any) -> dict[str, MethodLike]:
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else list(methods)
        methods = dict(zip(distinct_names(map(_label, listed)), listed, strict=True))
    if not methods:
        raise InputError("name at least one method to compare")
    for method in methods.values():
        if method not in BUILT_IN:
            resolve(method)
    return {str(label): method for label, method in methods.items()}


def _label(method: MethodLike) -> str:
    settings = {key: (getattr(method, key), item.default) for key, item in declared(method).items()}
    changed = ", ".join(f"{key}={value}" for key, (value, default) in settings.items() if value != default)
    return f"{name_of(method)}({changed})" if changed else name_of(method)


def _named(tables: Any, target: Any) -> dict[str, tuple[Any, Any]]:
    if not isinstance(tables, Mapping):
        listed = list(tables) if isinstance(tables, list | tuple) and not _is_pair(tables) else [tables]
        names = [Path(t).name.partition(".")[0] if isinstance(t, str | PathLike) else "table" for t in listed]
        tables = dict(zip(distinct_names(names), listed, strict=True))
    if not tables:
        raise InputError("give at least one table to compare on")
    return {str(name): table if _is_pair(table) else (table, target) for name, table in tables.items()}


def _is_pair(given: Any) -> bool:
    whole = str | PathLike | DecisionTable | tuple
    return isinstance(given, tuple) and len(given) == 2 and not isinstance(given[0], whole)


def _stretched(cells: list[Job], comparison: Comparison) -> list[Job]:
    """Under a limit, give more iterations to a method that would end before it only for lack of them.

    A trial run tells how many are needed. Schedules that depend on their number then span the budget.
    """
    limits = {"evaluations": comparison.max_evaluations, "seconds": comparison.time_limit}
    if all(limit is None for limit in limits.values()):
        return cells
    settings: dict[Job, Any] = {c: resolve(c.method) for c in cells if c.method and c.method not in BUILT_IN}
    tried = [
        cell
        for cell, method in settings.items()
        if "iterations" in declared(method) and method.iterations == declared(method)["iterations"].default
    ]
    stretched = {}
    try:
        trials = execute(tried, comparison)
    except Interrupted:
        raise KeyboardInterrupt from None  # Trials are no results.
    for cell, trial in zip(tried, trials, strict=True):
        method, used = settings[cell], trial.record
        if used["stop_reason"] == "finished" and used["iterations"] == method.iterations:
            factor = min(limit / used[key] for key, limit in limits.items() if limit is not None)
            longer = replace(method, iterations=ceil(method.iterations * min(factor * _HEADROOM, 1e9)))
            stretched[cell] = replace(cell, method=longer)
    return [stretched.get(cell, cell) for cell in cells]


def _notes(tables: Mapping[str, DecisionTable], minima: measures.Minima, comparison: Comparison) -> list[str]:
    notes = [f"{name}: {note}" for name, table in tables.items() for note in table.notes]
    if any(table.bins or table.set_aside for table in tables.values()):
        notes.append("Lengths are for the tables after binning and setting aside; --as-is does neither.")
    if comparison.max_evaluations is None and comparison.time_limit is None:
        notes.append(
            "Each method ran to its own end. For equal budgets, set --max-evaluations or --time-limit."
        )
    elif comparison.time_limit is not None:
        notes.append("Runs that a time limit stops may differ, even with the same seed.")
    if unproven := [name for name, minimum in minima.items() if minimum is None]:
        notes.append(f"The minimum of {', '.join(unproven)} was not proven within --proof-time-limit.")
    return notes
