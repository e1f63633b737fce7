"""Section 5 of the RFSA-RST paper, with a random control."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reducts.discretize.binned import Binned
from reducts.experiments import measures
from reducts.experiments.runs import Job, Run, repeated, select
from reducts.experiments.significance import significance
from reducts.experiments.study import Findings, Line, Plot, Sheet
from reducts.published import Pso, Random, Rfsa, Rga
from reducts.published.methods import MethodLike

TITLE, RUNS = "RFSA-RST", 50
COMPARED: frozendict[str, MethodLike] = frozendict(rfsa=Rfsa(), rga=Rga(), pso=Pso(), random=Random())
WITHOUT_CORE = frozendict({"rfsa, no core": Rfsa(core=False), "rga, no core": Rga(core=False)})
_IN_FIGURE_1 = ("spect", "sponge")
NOTES = (
    "Our copy of the paper has lost its tables, so there are no printed figures to set beside ours.",
    "It names three of its six tables. Zoo, vote and lymphography stand in for the others.",
)


def jobs(tables: Mapping[str, Binned], runs: int, seed: int) -> Iterator[Job]:
    for name, table in tables.items():
        for label, method in (COMPARED | (WITHOUT_CORE if name in _IN_FIGURE_1 else {})).items():
            yield from repeated(Job(name, table, label, method, seed), runs)


def findings(runs: Sequence[Run], minima: measures.Minima) -> Findings:
    results = select(runs)
    measured = (*measures.LENGTHS, *measures.RAW_LENGTHS, "evaluations", "seconds")
    panels = {
        name: {label: _seconds_by_size(results[name, label], minima[name]) for label in WITHOUT_CORE}
        for name in minima
        if name in _IN_FIGURE_1
    }
    by_size = [
        {"table": name, "k": k, **{label: seconds[index] for label, (_, seconds) in lines.items()}}
        for name, lines in panels.items()
        for index, k in enumerate(next(iter(lines.values()))[0])
    ]
    sheets = {
        "lengths": measures.sheet(
            "Tables 3 and 4: lengths, shares and time",
            measures.summarise(results, minima),
            measured,
            measures.LEGEND,
        ),
        "tests": significance(results, list(minima), list(COMPARED), "length"),
        "sizes": Sheet("Figure 1: seconds for each size k, without the core", by_size),
    }
    plots = {"figure-1": Plot("Figure 1: time for each size, without the core", "k", "seconds", panels, True)}
    return sheets, plots


def _seconds_by_size(runs: Sequence[Run], minimum: int | None) -> Line:
    """The mean time of the loop for each k up to the minimum, which every run passes through."""
    sizes = range(1, 1 + (minimum or 0))
    seconds = np.zeros(len(sizes))
    for history in (run.history for run in runs if run.history):
        spent = np.diff(history["seconds"], prepend=0)
        seconds += [spent[history["size"] == size].sum() / len(runs) for size in sizes]
    return list(sizes), seconds.tolist()
