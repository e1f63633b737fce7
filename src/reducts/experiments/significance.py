"""Whether methods differ by more than chance, as in Demšar's "Statistical comparisons of classifiers over
multiple data sets": Friedman's test of all, then Wilcoxon's and Nemenyi's against the first method.
"""

from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from reducts.experiments.runs import Results
from reducts.experiments.study import RankPlot, Ranks, Record, Sheet

type Losses = NDArray[np.float64]  # observations by methods; lower is better

_TABLES_ENOUGH = 6  # Over fewer, no Wilcoxon test can come out under 0.05.
_LEVEL = 0.05
_INVALID = 1e6  # longer than any valid answer
_DIGITS = 8  # Means that agree so far are tied.


def significance(results: Results, tables: Sequence[str], methods: Sequence[str], measure: str) -> Sheet:
    """Test the runs' "length" or an accuracy, and beside it that of the methods' own answers."""
    rows = []
    raw_samples = _samples(results, tables, methods, _of_own_answer(measure))
    has_raw = _has_raw_answers(results, tables, methods)
    for table, sample in _samples(results, tables, methods, _of_answer(measure)).items():
        raw_tests = _tests(raw_samples[table]) if has_raw else [{}] * len(methods)
        for method, tests, raw in zip(methods, _tests(sample), raw_tests, strict=True):
            rows.append(
                {"table": table, "method": method, **tests, **{f"raw_{k}": v for k, v in raw.items()}}
            )
    paired = "the tables' means" if len(tables) >= _TABLES_ENOUGH else "each table's runs, in pairs"
    note = (
        f"Over {paired}. Rank 1 is best. Wilcoxon's test, with Holm's correction, and Nemenyi's are "
        f"against {methods[0]}."
    )
    if has_raw:
        note += " Raw is for each method's own answer, before repair and pruning."
        note += " An invalid one ranks after every valid one." * (measure == "length")
    return Sheet(f"Tests of {measure.replace('_', ' ')}", rows, note)


def rank_plot(results: Results, tables: Sequence[str], methods: Sequence[str], measure: str) -> RankPlot:
    """The mean ranks of the tests, with the difference at which Nemenyi's tells two methods apart."""
    views = {"": _of_answer(measure)}
    if _has_raw_answers(results, tables, methods):
        views = {", after repair": _of_answer(measure), ", own answers": _of_own_answer(measure)}
    quantile = float(stats.studentized_range.isf(_LEVEL, len(methods), np.inf))
    by_view = {view: _samples(results, tables, methods, loss) for view, loss in views.items()}
    panels = {}
    for table in next(iter(by_view.values())):
        for view, samples in by_view.items():
            ranks = dict(zip(methods, _mean_ranks(samples[table]).tolist(), strict=True))
            panels[table + view] = Ranks(ranks, quantile * _rank_deviation(samples[table]))
    return RankPlot(f"Mean ranks by {measure.replace('_', ' ')}", panels)


def _has_raw_answers(results: Results, tables: Sequence[str], methods: Sequence[str]) -> bool:
    firsts = (results[table, method][0].record for table in tables for method in methods)
    return any(record.get("raw_length") is not None for record in firsts)


def _of_answer(measure: str) -> Callable[[Record], float]:
    return lambda record: record[measure] if measure == "length" else -record[measure]


def _of_own_answer(measure: str) -> Callable[[Record], float]:
    def loss(record: Record) -> float:
        if record.get("raw_length") is None:  # Nothing repairs this method.
            return _of_answer(measure)(record)
        if measure != "length":
            return -float(record[f"raw_{measure}"])
        return float(record["raw_length"] if record["raw_is_valid"] else _INVALID - record["raw_dependency"])

    return loss


def _samples(
    results: Results, tables: Sequence[str], methods: Sequence[str], loss: Callable[[Record], float]
) -> dict[str, Losses]:
    samples = {}
    for table in tables:
        by_method = [{run.pairing: loss(run.record) for run in results[table, method]} for method in methods]
        shared = [pairing for pairing in by_method[0] if all(pairing in losses for losses in by_method)]
        samples[table] = np.array([[losses[pairing] for losses in by_method] for pairing in shared], float)
    if len(tables) >= _TABLES_ENOUGH:
        samples = {"all": np.array([sample.mean(axis=0) for sample in samples.values()])}
    return {table: sample.round(_DIGITS) for table, sample in samples.items()}


def _tests(sample: Losses) -> list[Record]:
    """For each method, its mean rank and the p-values."""
    differences, count = (sample[:, 1:] - sample[:, :1]).round(_DIGITS).T, sample.shape[1]
    friedman = None
    if count > 2:
        friedman = float(stats.friedmanchisquare(*sample.T).pvalue) if differences.any() else 1.0
    wilcoxon = _holm(np.array([stats.wilcoxon(line).pvalue if line.any() else 1.0 for line in differences]))
    ranks = _mean_ranks(sample)
    nemenyi = stats.studentized_range.sf(abs(ranks[1:] - ranks[0]) / _rank_deviation(sample), count, np.inf)
    against_first = [(None, None), *zip(wilcoxon.tolist(), nemenyi.tolist(), strict=True)]
    return [
        {"mean_rank": rank, "friedman_p": friedman, "wilcoxon_p": signed_rank, "nemenyi_p": studentized}
        for rank, (signed_rank, studentized) in zip(ranks.tolist(), against_first, strict=True)
    ]


def _holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    order, corrected = p_values.argsort(), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def _mean_ranks(sample: Losses) -> NDArray[np.float64]:
    return np.asarray(stats.rankdata(sample, axis=1).mean(axis=0))


def _rank_deviation(sample: Losses) -> float:
    """The scale on which the range of mean ranks is studentized."""
    observations, methods = sample.shape
    return sqrt(methods * (methods + 1) / (12 * observations))
