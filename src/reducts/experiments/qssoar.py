"""Section 4 of the QSSOAR paper, with a random control, and with each strategy switched off in turn."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from reducts.discretize.binned import Binned
from reducts.experiments import measures
from reducts.experiments.runs import Job, Run, repeated, select
from reducts.experiments.significance import significance
from reducts.experiments.study import Findings, Record
from reducts.published import Flrsar, Fsrswoa, Gars, Igraraco, Qssoar, Random
from reducts.published.methods import MethodLike

TITLE, RUNS = "QSSOAR", 20

# Quick extraction is the paper's contribution, so its rivals run without a cache.
COMPARED: frozendict[str, MethodLike] = frozendict(
    qssoar=Qssoar(),
    gars=Gars(cache=False),
    igraraco=Igraraco(cache=False),
    fsrswoa=Fsrswoa(cache=False),
    flrsar=Flrsar(cache=False),
    random=Random(cache=False),
)
ABLATED: frozendict[str, MethodLike] = frozendict(
    {
        "issoar": "issoar",
        "no similarity": Qssoar(similarity=False),
        "no opposition": Qssoar(opposition=False),
        "no redundancy": Qssoar(redundancy=False),
    }
)
NOTES = (
    "The paper lists vote with 300 rows, but its fitness values are those of all 435. Both are run.",
    "Wine is cut into four bins of equal frequency; the paper does not say how it was binned.",
    "The paper's 7 for tic-tac-toe, and 8 for the 435 rows of vote, are below the proven minimum: "
    "those subsets are not reducts. Compare them with our raw lengths.",
)

# The paper's own figures are shown beside ours. No search reads them.
_PRINTED_METHODS = ("gars", "igraraco", "fsrswoa", "flrsar", "qssoar")

# Table 3 of the paper: the shortest and the mean length, for each of the methods above.
_PRINTED_LENGTHS = frozendict(
    {
        "zoo": ((5, 5.8), (5, 5), (6, 7.17), (5, 5.9), (5, 5.21)),
        "monk1": ((3, 3),) * 5,
        "wine": ((4, 4),) * 5,
        "heart-statlog": ((3, 3),) * 5,
        "vote": ((9, 10), (9, 9), (8, 8.5), (8, 8.7), (8, 8.35)),
        "breast-cancer-wisconsin": ((4, 4),) * 5,
        "pima": ((3, 3), (3, 3), (3, 3.4), (3, 3), (3, 3)),
        "tic-tac-toe": ((7, 7), (8, 8), (7, 7.6), (7, 7), (7, 7)),
        "mushroom": ((6, 7.35), (4, 4.4), (5, 5.8), (7, 7.8), (4, 4.55)),
    }
)

# Its table 4: a line each for the best, the worst and the mean fitness over the iterations.
_PRINTED_FITNESS = frozendict(
    {
        "zoo": (
            (0.96875, 0.96875, 0.95625, 0.96875, 0.96875),
            (0.93125, 0.96875, 0.95, 0.95625, 0.95625),
            (0.96359, 0.96875, 0.95609, 0.96561, 0.96866),
        ),
        "monk1": (
            (0.95, 0.95, 0.95, 0.95, 0.95),
            (0.93333, 0.95, 0.93333, 0.93333, 0.95),
            (0.93833, 0.95, 0.93565, 0.94967, 0.95),
        ),
        "wine": (
            (0.96923, 0.96923, 0.96923, 0.96923, 0.96923),
            (0.96154, 0.96923, 0.96154, 0.96154, 0.96923),
            (0.969, 0.96923, 0.96796, 0.96869, 0.96923),
        ),
        "heart-statlog": (
            (0.97692, 0.97692, 0.97692, 0.97692, 0.97692),
            (0.96154, 0.97692, 0.96923, 0.96154, 0.97692),
            (0.97681, 0.97692, 0.97688, 0.96725, 0.97692),
        ),
        "vote": (
            (0.94375, 0.94375, 0.93552, 0.93966, 0.94586),
            (0.92909, 0.94375, 0.93134, 0.9272, 0.9375),
            (0.94251, 0.94375, 0.93545, 0.93719, 0.94569),
        ),
        "breast-cancer-wisconsin": (
            (0.95556, 0.95556, 0.95556, 0.95556, 0.95556),
            (0.94783, 0.95556, 0.95298, 0.95169, 0.95556),
            (0.95513, 0.95556, 0.95548, 0.9555, 0.95556),
        ),
        "pima": (
            (0.9625, 0.9625, 0.9625, 0.9625, 0.9625),
            (0.95, 0.9625, 0.95, 0.95547, 0.9625),
            (0.9618, 0.9625, 0.96231, 0.96236, 0.9625),
        ),
        "tic-tac-toe": (
            (0.9147, 0.91111, 0.91471, 0.91471, 0.91471),
            (0.91111, 0.91111, 0.91111, 0.91111, 0.91471),
            (0.91413, 0.91111, 0.91427, 0.91453, 0.91471),
        ),
        "mushroom": (
            (0.96963, 0.98788, 0.97727, 0.96818, 0.98182),
            (0.96364, 0.97727, 0.95909, 0.95909, 0.96875),
            (0.96883, 0.98735, 0.97513, 0.96773, 0.98136),
        ),
    }
)


def jobs(tables: Mapping[str, Binned], runs: int, seed: int) -> Iterator[Job]:
    for name, table in tables.items():
        for label, method in (COMPARED | ABLATED).items():
            yield from repeated(Job(name, table, label, method, seed), runs)


def findings(runs: Sequence[Run], minima: measures.Minima) -> Findings:
    results = select(runs)
    summaries = [
        row | _over_iterations(results[row["table"], row["method"]]) | _printed(row["table"], row["method"])
        for row in measures.summarise(results, minima)
    ]
    compared = [row for row in summaries if row["method"] in COMPARED]
    variants = ["qssoar", *ABLATED]
    sheets = {
        "lengths": measures.sheet(
            "Table 3: lengths",
            compared,
            (
                "minimum",
                "shortest",
                "mean_length",
                *measures.RAW_LENGTHS,
                "paper_shortest",
                "paper_mean_length",
            ),
            measures.LEGEND,
        ),
        "fitness": measures.sheet(
            "Table 4: fitness",
            compared,
            [f"{whose}{kind}_fitness" for kind in ("best", "worst", "mean") for whose in ("", "paper_")],
            "Best is over all runs. Worst and mean are over a run's iterations, averaged over the runs.",
        ),
        "tests": significance(results, list(minima), list(COMPARED), "length"),
        "seconds": measures.side_by_side(
            "Figures 3 to 5: seconds a run",
            summaries,
            "seconds",
            [*COMPARED, "issoar"],
            "Only qssoar caches.",
        ),
        "ablation": measures.side_by_side(
            "Each strategy off: mean length", summaries, "mean_length", variants, "issoar has no cache."
        ),
        "raw-ablation": measures.side_by_side(
            "Each strategy off: mean raw length", summaries, "raw_mean_length", variants
        ),
    }
    plots = {
        "figure-3": measures.running_time("Figure 3", results, ("qssoar", "issoar")),
        "figure-4": measures.running_time("Figure 4", results, ("qssoar", "igraraco")),
        "figure-5": measures.running_time("Figure 5", results, ("qssoar", "gars", "fsrswoa", "flrsar")),
        "convergence": measures.convergence(results, list(COMPARED), "iteration"),
    }
    return sheets, plots


def _over_iterations(runs: Sequence[Run]) -> Record:
    """Table 4 takes its worst and its mean along the curve of the best fitness so far."""
    curves = [run.history.get("best_fitness", [run.record["raw_fitness"]]) for run in runs]
    return {
        "best_fitness": float(max(map(max, curves))),
        "worst_fitness": fmean(map(min, curves)),
        "mean_fitness": fmean(map(fmean, curves)),
    }


def _printed(table: str, method: str) -> Record:
    if method not in _PRINTED_METHODS:
        return {}
    column = _PRINTED_METHODS.index(method)
    shortest, mean = _PRINTED_LENGTHS[table.removesuffix("-300")][column]
    lines = zip(("best", "worst", "mean"), _PRINTED_FITNESS.get(table, ()), strict=False)
    fitness = {f"paper_{kind}_fitness": line[column] for kind, line in lines}
    return {"paper_shortest": shortest, "paper_mean_length": float(mean), **fitness}
