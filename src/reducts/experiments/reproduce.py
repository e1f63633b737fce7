"""`reproduce`: a paper's experiments, with our figures beside its own.

A paper's module says which `jobs` to run, and draws its `findings` from their runs. The tables come from a
folder, or else from OpenML.
"""

import warnings
from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

lazy import polars as pl
lazy from sklearn.datasets import fetch_openml

from reducts.discretize.binned import Binned
from reducts.experiments.measures import describe
from reducts.experiments.runs import execute, records
from reducts.experiments.study import Study
from reducts.options.calls import ReproduceCall
from reducts.options.reading import Reading
from reducts.options.running import PAPERS
from reducts.support.budget import seed_of
from reducts.support.errors import InputError, unknown
from reducts.support.notes import counted, keyword
from reducts.support.options import takes
from reducts.tables.loading import load

type Folder = str | PathLike[str] | None

# An id or a name on OpenML. The other tables have no copy there.
_OPENML: frozendict[str, int | str] = frozendict(
    {
        "balance-scale": 11,
        "breast-cancer": 13,
        "breast-cancer-wisconsin": 15,
        "dermatology": 35,
        "hayes-roth": "hayes-roth",
        "heart-statlog": 53,
        "internet-ads": "Internet-Advertisements",
        "lymphography": 10,
        "monk1": "monks-problems-1",
        "monk3": "monks-problems-3",
        "mushroom": 24,
        "pima": 37,
        "promoters": 164,
        "shuttle": "shuttle",
        "spect": 336,
        "sponge": "sponge",
        "tic-tac-toe": 50,
        "vote": 56,
        "wine": 187,
        "zoo": 62,
    }
)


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


def paper_tables(names: Sequence[str], folder: Folder) -> tuple[dict[str, Binned], list[str]]:
    """Those of the named tables that can be had, taken as they are, and notes on where they differ."""
    if folder is None:
        tables = {name: _downloaded(name) for name in names if name in _OPENML}
        notes = ["The tables come from OpenML, whose copies may hold other rows than the paper's."]
    else:
        if not Path(folder).is_dir():
            raise InputError(f"there is no folder {folder}")
        files = {name: min(Path(folder).glob(f"{name}.*"), default=None) for name in names}
        tables = {name: load(file, None, _reading(name)) for name, file in files.items() if file}
        notes = []
    absent = ", ".join(f"{name}.csv" for name in names if name not in tables)
    if not tables:
        raise InputError(f"{folder} holds none of this paper's tables: {absent}")
    if absent:
        notes.append(f"Left out, for want of a file in the folder of {keyword('data')}: {absent}.")
    return tables, notes


def _reading(name: str, **options: Any) -> Reading:
    if name == "wine":  # The paper bins it, without saying how.
        return Reading(binning="frequency", bins=4, **options)
    return Reading(as_is=True, **options)


def _downloaded(name: str) -> Binned:
    key = "data_id" if isinstance(_OPENML[name], int) else "name"
    try:
        with warnings.catch_warnings(action="ignore"):  # of retries, and of a name's later versions
            found = fetch_openml(**{key: _OPENML[name]}, as_frame=False, parser="liac-arff", n_retries=1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} could not be downloaded from OpenML ({error}); "
            f"put the tables in a folder, as {name}.csv and so on, and name it in {keyword('data')}"
        ) from error
    frame = pl.DataFrame(found.data, list(found.feature_names), orient="row")
    nominal = [column for column in found.feature_names if column in found.categories]
    return load(frame, found.target, _reading(name, nominal=nominal))
