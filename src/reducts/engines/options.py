"""The options that say where a table is processed."""

from reducts.support.options import option, option_group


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
