"""`reproduce`: a paper's experiments, with our figures beside its own.

A paper's module says which `jobs` to run, and draws its `findings` from their runs.
"""

from importlib import import_module

from reducts.experiments.measures import describe
from reducts.experiments.runs import execute, records
from reducts.experiments.sources import paper_tables
from reducts.experiments.study import Study
from reducts.options.calls import ReproduceCall
from reducts.options.running import PAPERS
from reducts.support.budget import seed_of
from reducts.support.errors import unknown
from reducts.support.options import takes
from reducts.support.words import counted


@takes(ReproduceCall)
def reproduce(call: ReproduceCall) -> Study:
    """Run the experiments of the paper on "qssoar", "rfsa" or "eerqg".

    `data` is a folder of its tables, such as zoo.csv. Without one they are downloaded from OpenML.
    """
    paper = call.paper
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    tables, notes = paper_tables(PAPERS[paper], call.data)
    described, minima = describe(tables)
    experiments = import_module(f"reducts.experiments.{paper}")
    count = call.runs or experiments.RUNS
    runs = execute(list(experiments.jobs(tables, count, seed_of(call.random_state))), call)
    sheets, plots = experiments.findings(runs, minima)
    title = f"{experiments.TITLE}: {counted(count, 'run')}"
    return Study(title, {"tables": described, **sheets}, plots, records(runs), [*notes, *experiments.NOTES])
