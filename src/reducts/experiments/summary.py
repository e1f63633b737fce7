"""The tables and plots of a comparison."""

from collections.abc import Sequence

from reducts.experiments import measures
from reducts.experiments.runs import Results, Run, select
from reducts.experiments.significance import rank_plot, significance
from reducts.experiments.study import Plot, RankPlot, Sheet

_EFFORT = (
    "best_fitness",
    "worst_fitness",
    "mean_fitness",
    "evaluations",
    "cache_hits",
    "seconds",
    "peak_mib",
)


class Summary:
    """`results` has the runs on whole tables, as against those that hold rows out."""

    def __init__(
        self, runs: Sequence[Run], minima: measures.Minima, criterion: str, classifiers: Sequence[str]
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

    def _add_lengths(self, minima: measures.Minima, criterion: str) -> None:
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
