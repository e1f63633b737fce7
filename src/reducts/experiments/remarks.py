"""What a reader of a comparison must know before trusting its tables."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from reducts.discretize.binned import Binned
from reducts.experiments.measures import Minima
from reducts.experiments.runs import Results
from reducts.experiments.study import Record
from reducts.options.running import Comparison
from reducts.predict.splitting import Split
from reducts.schema.table import listed
from reducts.support.notes import Note, keyword

_MUCH_LONGER = 1.25  # times the pruned answer's length


def on_terms(tables: Mapping[str, Binned], minima: Minima, comparison: Comparison) -> Iterator[Note]:
    for name, table in tables.items():
        yield from (Note(getattr(note, "kind", "reading"), f"{name}: {note}") for note in table.table.notes)
    if any(table.bins or table.table.set_aside for table in tables.values()):
        as_is = keyword("as_is", True)
        yield Note(
            "treated", f"Lengths are for the tables after binning and setting aside; {as_is} does neither."
        )
    if comparison.max_evaluations is None and comparison.time_limit is None:
        limits = f"{keyword('max_evaluations')} or {keyword('time_limit')}"
        yield Note("no_budget", f"Each method ran to its own end. For equal budgets, set {limits}.")
    elif comparison.time_limit is not None:
        yield Note("time_limit", "Runs that a time limit stops may differ, even with the same seed.")
    if unproven := ", ".join(name for name, minimum in minima.items() if minimum is None):
        yield Note(
            "unproven", f"The minimum of {unproven} was not proven within {keyword('proof_time_limit')}."
        )


def on_splits(splits: Mapping[str, Split]) -> Iterator[Note]:
    for name, split in splits.items():
        if split.kind != "shuffled":
            how = {
                "stretches": "in stretches of neighbours",
                "forward": "after all the rows that were learnt from",
                "by": f"together by {split.column!r}" if split.column else "together as given",
            }
            yield Note("split", f"{name}: rows were held out {how[split.kind]}.")


def on_answers(results: Results, criterion: str) -> Iterator[Note]:
    """Where a method's lengths are not its own doing, or answer another question."""
    for method in dict.fromkeys(method for _, method in results):
        records = {
            table: [run.record for run in runs] for (table, label), runs in results.items() if label == method
        }
        first = next(iter(records.values()))[0]
        if first["criterion"] != criterion:
            sentence = f"{method} keeps a criterion of its own, {first['criterion']}."
            yield Note("own_criterion", f"{sentence} Its answers need not be reducts.")
        elif first["raw_length"] is not None:
            yield from _on_repair(method, records)


def _on_repair(method: str, records: Mapping[str, Sequence[Record]]) -> Iterator[Note]:
    repaired = [table for table, runs in records.items() if fmean(run["raw_is_valid"] for run in runs) <= 0.5]
    if repaired:
        runs = [run for table in repaired for run in records[table]]
        invalid = [run for run in runs if not run["raw_is_valid"]]
        own, final = (fmean(run[key] for run in invalid) for key in ("raw_dependency", "dependency"))
        yield Note(
            "repaired",
            f"Repair did the work for {method} on {listed(repaired)}: its own answer was invalid in "
            f"{len(invalid):,} of {len(runs):,} runs, and decided {own:.2%} of the rows where a reduct "
            f"decides {final:.2%}. Judge the method by the raw figures.",
        )
    pruned = [
        table
        for table, runs in records.items()
        if table not in repaired and _mean(runs, "raw_length") > _MUCH_LONGER * _mean(runs, "length")
    ]
    if pruned:
        runs = [run for table in pruned for run in records[table]]
        yield Note(
            "pruned",
            f"Pruning did the work for {method} on {listed(pruned)}: it took the method's own answers from "
            f"{_mean(runs, 'raw_length'):.1f} columns to {_mean(runs, 'length'):.1f}.",
        )


def _mean(runs: Sequence[Record], key: str) -> float:
    return fmean(run[key] for run in runs)
