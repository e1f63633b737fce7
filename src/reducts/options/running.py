"""The options that say where a search runs, and how experiments repeat it."""

from collections.abc import Callable
from typing import Any

from reducts.options.prediction import Splitting
from reducts.support.options import comma_separated, option, option_group

PAPERS = frozendict(  # and their tables
    qssoar=(
        *("zoo", "monk1", "wine", "heart-statlog", "vote", "vote-300", "breast-cancer-wisconsin"),
        *("pima", "tic-tac-toe", "mushroom"),
    ),
    rfsa=("soybean-small", "spect", "sponge", "zoo", "vote", "lymphography"),
    eerqg=(
        *("hayes-roth", "balance-scale", "monk3", "pima", "shuttle", "internet-ads", "breast-cancer"),
        *("lymphography", "dermatology", "promoters"),
    ),
)
DEFAULT_METHODS = ("qssoar", "rfsa", "eerqg", "greedy", "random")
CLASSIFIERS = ("knn", "svm", "cart")
USUAL_FOLDS = 10
MOST_RUNS = 100_000


@option_group
class Engine:
    """Where the table stays while it is searched."""

    engine: str = option(
        "auto",
        "What scans Parquet or CSV files. By default DuckDB, if they would not fit in memory.",
        str,
        choices=("auto", "memory", "duckdb", "polars", "spark"),
    )
    master: str | None = option(None, "The Spark cluster, as in spark://host:7077.", str, metavar="URL")
    memory_limit: float | None = option(
        None, "The memory that may be used, in GB. By default what is free.", float, metavar="GB", minimum=0.5
    )
    core: bool = option(False, "Find the core on an engine too, where it takes further passes.", bool)


@option_group
class Repetition:
    """How the runs of an experiment are seeded and shared out."""

    random_state: int | None = option(0, "Seed of the first run; each next one adds 1.", int)
    n_jobs: int | None = option(-1, "Runs at a time, each on one core; -1 for all cores.", int)
    progress: Callable[[int, int], None] | None = option(None, "Called with runs done and runs in all.", None)


@option_group
class Comparison(Splitting, Repetition):
    """The terms on which methods are compared."""

    runs: int = option(10, "Runs of each method on each table.", int, minimum=1, maximum=MOST_RUNS)
    max_evaluations: int | None = option(None, "The subsets that each run may examine.", int, minimum=0)
    time_limit: float | None = option(None, "The seconds that each run may take.", float, minimum=0)
    holdout: float | None = option(
        None,
        "Also score rules on each selection, on this share of the rows.",
        float,
        minimum=0.01,
        maximum=0.9,
    )
    folds: int | None = option(
        None, "Also score classifiers, with the selection repeated in so many folds.", int, minimum=2
    )
    classifiers: Any = option(
        None,
        f"Which to score: any of {', '.join(CLASSIFIERS)}. By default all, in {USUAL_FOLDS} folds.",
        list[str],
        metavar="NAMES",
        parse=comma_separated,
    )
    proof_time_limit: float = option(30, "The seconds for proving each table's minimum.", float, minimum=0)
