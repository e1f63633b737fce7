"""Section 4 of the QSSOAR paper, with a random control, and with each strategy switched off in turn."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from reducts.discretize.binned import Binned
from reducts.experiments import measures, printed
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
    if method not in printed.QSSOAR_METHODS:
        return {}
    column = printed.QSSOAR_METHODS.index(method)
    shortest, mean = printed.QSSOAR_LENGTHS[table.removesuffix("-300")][column]
    lines = zip(("best", "worst", "mean"), printed.QSSOAR_FITNESS.get(table, ()), strict=False)
    fitness = {f"paper_{kind}_fitness": line[column] for kind, line in lines}
    return {"paper_shortest": shortest, "paper_mean_length": float(mean), **fitness}
