"""`compare`: several methods on several tables, on equal terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import ceil
from os import PathLike
from typing import Any, TypeGuard

from reducts.experiments import measures
from reducts.experiments.holdout import Classifier, CrossValidation, Holdout, labelled_classifiers
from reducts.experiments.runs import Job, Run, execute, records, repeated
from reducts.experiments.study import Record, Study
from reducts.experiments.summary import Summary, notes_on_answers, notes_on_splits, notes_on_terms
from reducts.options.calls import CompareCall
from reducts.options.goal import Goal
from reducts.options.prediction import reserved
from reducts.options.reading import Reading
from reducts.options.running import CLASSIFIERS, USUAL_FOLDS, Comparison
from reducts.predict.outcome import Response
from reducts.predict.splitting import SplitPlan, split_of
from reducts.problem.posing import table_for
from reducts.published.methods import BUILT_IN, MethodLike, name_of, resolve
from reducts.schema.source import distinct_names
from reducts.schema.table import DecisionTable
from reducts.support.budget import seed_of
from reducts.support.errors import InputError, Interrupted
from reducts.support.notes import Note, counted, keyword
from reducts.support.options import changed, declared, part, takes
from reducts.support.urls import short_name
from reducts.tables.loading import for_training
from reducts.tables.measurements import bin_measurements

_HEADROOM = 1.1  # more iterations than the pilot run suggests, so that it is the limit that ends a run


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
    comparison, goal, reading = part(Comparison, call), part(Goal, call), part(Reading, call)
    labelled, inputs = _labelled(call.methods), _named(call.tables, call.target)
    classifiers = _classifiers(comparison)
    holds_out = bool(comparison.holdout or classifiers)
    if not holds_out and (comparison.split != "auto" or comparison.split_by is not None):
        raise InputError(f"no rows are held out without {keyword('holdout')} or {keyword('folds')}")
    loaded = {name: table_for(X, y, reading, goal, reserved(call)) for name, (X, y) in inputs.items()}
    typed = {name: _for_training(table.table, reading) for name, table in loaded.items() if holds_out}
    splits = {name: split_of(table, Response.of(table), comparison) for name, table in typed.items()}

    seed = seed_of(comparison.random_state)
    limits = {"max_evaluations": comparison.max_evaluations, "time_limit": comparison.time_limit}
    described, minima = measures.describe(loaded, time_limit=comparison.proof_time_limit, **changed(goal))
    entries = [  # one job for each table and method, which the runs then repeat
        Job(name, table, label, method, seed, changed(goal) | limits)
        for name, table in loaded.items()
        for label, method in labelled.items()
    ]
    entries, pilots = _with_more_iterations(entries, comparison)
    jobs = [job for entry in entries for job in repeated(entry, comparison.runs, traced=True)]
    for name, table in typed.items():
        # A measurement with a tolerance keeps its values in the training rows too.
        binning = partial(
            bin_measurements, options=reading, leave={*table.measurements} - {*loaded[name].bins}
        )
        own = [entry for entry in entries if entry.name == name] + [
            Job(name, loaded[name], measures.BASELINE, None, seed)
        ]
        for (tags, holdout), entry in product(_holdouts(table, splits[name], comparison, classifiers), own):
            jobs += repeated(replace(entry, holdout=holdout, binning=binning, tags=tags), comparison.runs)

    try:
        runs, interrupted = execute(jobs, comparison, pilots), False
    except Interrupted as interruption:
        runs, interrupted = interruption.result, True
        if len(runs) < sum(job.seed == seed and not job.traced for job in jobs):
            raise KeyboardInterrupt from None
    summary = Summary(runs, minima, goal.criterion, list(classifiers))
    notes = [
        *notes_on_answers(summary.results, goal.criterion),
        *notes_on_terms(loaded, minima, comparison),
        *notes_on_splits(splits),
        *[Note("interrupted", "Interrupted: these are the runs that had finished.")] * interrupted,
    ]
    title = f"Comparison over {counted(min(map(len, summary.results.values())), 'run')}, from seed {seed}"
    study = Study(
        title, {"tables": described, **summary.sheets}, summary.plots, records(runs), notes, interrupted
    )
    if interrupted:
        raise Interrupted(study)
    return study


def _for_training(table: DecisionTable, reading: Reading) -> DecisionTable:
    if table.target.continuous:
        raise InputError(f"accuracy needs classes, and {table.target.name!r} has a tolerance")
    return for_training(table, reading)


def _classifiers(comparison: Comparison) -> dict[str, Classifier]:
    if comparison.classifiers is None:
        return labelled_classifiers(CLASSIFIERS if comparison.folds else ())
    return labelled_classifiers(comparison.classifiers)


def _holdouts(
    table: DecisionTable, split: SplitPlan, comparison: Comparison, classifiers: Mapping[str, Classifier]
) -> Iterator[tuple[Record, Holdout | CrossValidation]]:
    """Each way in which a run is repeated on a part of the rows, with the tags of its records."""
    if comparison.holdout:
        yield {"holdout": comparison.holdout}, Holdout(table, split, comparison.holdout)
    if classifiers:
        for one in CrossValidation(table, split, classifiers, comparison.folds or USUAL_FOLDS).all_folds():
            yield {"fold": one.fold + 1}, one


def _labelled(methods: MethodLike | Sequence[MethodLike] | Mapping[str, MethodLike]) -> dict[str, MethodLike]:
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


def _named(tables: object, target: object) -> dict[str, tuple[object, object]]:
    """The X and y of each table, by its name."""
    if not isinstance(tables, Mapping):
        listed = list(tables) if isinstance(tables, list | tuple) and not _is_pair(tables) else [tables]
        names = [
            short_name(t).partition(".")[0] if isinstance(t, str | PathLike) else "table" for t in listed
        ]
        tables = dict(zip(distinct_names(names), listed, strict=True))
    if not tables:
        raise InputError("give at least one table to compare on")
    return {str(name): table if _is_pair(table) else (table, target) for name, table in tables.items()}


def _is_pair(given: object) -> TypeGuard[tuple[object, object]]:
    whole = str | PathLike | DecisionTable | tuple
    return isinstance(given, tuple) and len(given) == 2 and not isinstance(given[0], whole)


def _with_more_iterations(entries: list[Job], comparison: Comparison) -> tuple[list[Job], dict[Job, Run]]:
    """Under a limit, give more iterations to a method that would end before it only for lack of them.

    A pilot run tells how many are needed. Schedules that depend on their number then span the budget.
    The pilots are returned too: that of a method which is left as it is serves as its first run.
    """
    limits = {"evaluations": comparison.max_evaluations, "seconds": comparison.time_limit}
    if all(limit is None for limit in limits.values()):
        return entries, {}
    settings: dict[Job, Any] = {
        c: resolve(c.method) for c in entries if c.method and c.method not in BUILT_IN
    }
    tried = [
        entry
        for entry, method in settings.items()
        if "iterations" in declared(method) and method.iterations == declared(method)["iterations"].default
    ]
    stretched = {}
    try:
        pilots = dict(zip(tried, execute(tried, comparison), strict=True))
    except Interrupted:
        raise KeyboardInterrupt from None  # A pilot run is no result.
    for entry, pilot in pilots.items():
        method, used = settings[entry], pilot.record
        if used["stop_reason"] == "finished" and used["iterations"] == method.iterations:
            factor = min(limit / used[key] for key, limit in limits.items() if limit is not None)
            longer = replace(method, iterations=ceil(method.iterations * min(factor * _HEADROOM, 1e9)))
            stretched[entry] = replace(entry, method=longer)
    return [stretched.get(entry, entry) for entry in entries], pilots
