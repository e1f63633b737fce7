"""The tables and plots of a comparison, and the notes that a reader needs before trusting them."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from reducts.discretize.binned import Binned
from reducts.experiments import measures
from reducts.experiments.measures import Minima
from reducts.experiments.runs import Results, Run, select
from reducts.experiments.significance import rank_plot, significance
from reducts.experiments.study import Plot, RankPlot, Record, Sheet
from reducts.options.running import Comparison
from reducts.predict.splitting import SplitPlan
from reducts.schema.table import listed
from reducts.support.notes import Note, keyword

_EFFORT = (
    "best_fitness",
    "worst_fitness",
    "mean_fitness",
    "evaluations",
    "cache_hits",
    "seconds",
    "peak_mib",
)

_MUCH_LONGER = 1.25  # times the pruned answer's length


class Summary:
    """`results` has the runs on whole tables, as against those that hold rows out."""

    def __init__(
        self, runs: Sequence[Run], minima: Minima, criterion: str, classifiers: Sequence[str]
    ) -> None:
        self.results = select(runs, holdout=None, fold=None)
        self.sheets: dict[str, Sheet] = {}
        self.plots: dict[str, Plot | RankPlot] = {}
        self._tables, self._labels = list(minima), list(dict.fromkeys(label for _, label in self.results))
        self._add_lengths(minima, criterion)
        if held_out := select([run for run in runs if "holdout" in run.record]):
            self._add_rules(held_out)
        if folded := select([run for run in runs if "fold" in run.record]):
            self._add_classifiers(folded, classifiers)

    def _add_lengths(self, minima: Minima, criterion: str) -> None:
        summaries = measures.summarise(self.results, minima)
        lengths = [*measures.LENGTHS, *measures.RAW_LENGTHS]
        if any(row["criterion"] != criterion for row in summaries):
            lengths.append("criterion")
        self.sheets["lengths"] = measures.sheet("Lengths", summaries, lengths, measures.LEGEND)
        how = "Fitness is that of the raw answers. Effort is for a run."
        self.sheets["effort"] = measures.sheet("Fitness and effort", summaries, _EFFORT, how)
        self.plots["convergence"] = measures.convergence(self.results, self._labels, "evaluations")
        self.plots["time"] = measures.running_time("Running time", self.results, self._labels)
        if len(self._labels) > 1:
            self._add_tests("", self.results, self._labels, "length")

    def _add_rules(self, results: Results) -> None:
        how = "Bins, selection and rules come from the training rows alone."
        summaries = measures.summarise(results, {})
        self.sheets["accuracy"] = measures.sheet("Held-out accuracy", summaries, measures.ACCURACY, how)
        self._add_tests("accuracy-", results, [*self._labels, measures.BASELINE], "accuracy")

    def _add_classifiers(self, results: Results, classifiers: Sequence[str]) -> None:
        how = "Bins and selection are repeated inside each fold. Classifiers see the real values."
        keys = ["mean_length", *(f"{whose}{name}_accuracy" for whose in ("", "raw_") for name in classifiers)]
        summaries = measures.summarise(results, {})
        self.sheets["classifiers"] = measures.sheet("Cross-validated accuracy", summaries, keys, how)
        for name in classifiers:
            self._add_tests(f"{name}-", results, [*self._labels, measures.BASELINE], f"{name}_accuracy")

    def _add_tests(self, prefix: str, results: Results, methods: Sequence[str], measure: str) -> None:
        self.sheets[f"{prefix}tests"] = significance(results, self._tables, methods, measure)
        self.plots[f"{prefix}ranks"] = rank_plot(results, self._tables, methods, measure)


def notes_on_terms(tables: Mapping[str, Binned], minima: Minima, comparison: Comparison) -> Iterator[Note]:
    for name, table in tables.items():
        yield from (
            Note(note.kind if isinstance(note, Note) else "reading", f"{name}: {note}")
            for note in table.table.notes
        )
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


def notes_on_splits(splits: Mapping[str, SplitPlan]) -> Iterator[Note]:
    for name, split in splits.items():
        if split.kind != "shuffled" or split.reason:
            how = {
                "shuffled": "with their copies",
                "stretches": "in stretches of neighbours",
                "forward": "after all the rows that were learnt from",
                "by": f"together by {split.column!r}" if split.column else "together as given",
            }
            why = f", because {split.reason}" if split.reason else ""
            yield Note("split", f"{name}: rows were held out {how[split.kind]}{why}.")


def notes_on_answers(results: Results, criterion: str) -> Iterator[Note]:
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
            yield from _notes_on_repair(method, records)


def _notes_on_repair(method: str, records: Mapping[str, Sequence[Record]]) -> Iterator[Note]:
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
