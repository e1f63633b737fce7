"""What an experiment returns: titled tables and plots, as plain values that every view renders."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from reducts.support.display import Displayed

Record = dict[str, Any]
Line = tuple[Sequence[float], Sequence[float]]

INTERRUPTED = "Interrupted: these are the runs that had finished."

# How a number is shown, by the first of these words that its column's name holds.
_FORMATS = {
    "fitness": ".5f",
    "accuracy": ".1%",
    "share": ".0%",
    "noise": ".0%",
    "length": ".2f",
    "rank": ".2f",
    "evaluations": ",.0f",
    "hits": ",.0f",
    "mib": ",.1f",
}


@dataclass(frozen=True)
class Sheet:
    """One table of results. Every row has the same keys, and None stands for no value."""

    title: str
    rows: list[Record]
    note: str = ""
    measure: str = ""  # where the columns are methods, what they all hold

    def headings(self) -> list[str]:
        return [key.replace("_", " ").replace("mib", "MiB") for key in self.rows[0]]

    def cells(self) -> list[list[str]]:
        """The rows as text, rounded for reading."""
        return [[_shown(self.measure or key, value) for key, value in row.items()] for row in self.rows]


@dataclass(frozen=True)
class Plot:
    """Line charts that share their axes' meaning: `panels[panel][line]` is its x and its y values."""

    title: str
    x_label: str
    y_label: str
    panels: Mapping[str, Mapping[str, Line]]
    log_y: bool = False


Findings = tuple[dict[str, Sheet], dict[str, Plot]]


@dataclass(repr=False)
class Study(Displayed):
    """The results of `compare` or `reproduce`. `runs` has one record for every run."""

    title: str
    tables: Mapping[str, Sheet]
    plots: Mapping[str, Plot]
    runs: list[Record]
    notes: Sequence[str]

    def __post_init__(self) -> None:
        """Leave out what had nothing to show, such as a figure whose table is absent."""
        self.tables = {name: sheet for name, sheet in self.tables.items() if sheet.rows}
        self.plots = {name: plot for name, plot in self.plots.items() if plot.panels}

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        return asdict(self)

    def __repr__(self) -> str:
        return f"<Study: {self.title}; tables {list(self.tables)}, plots {list(self.plots)}>"


def _shown(key: str, value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        words = key.split("_")
        return format(value, next((spec for word, spec in _FORMATS.items() if word in words), ".3g"))
    return f"{value:,}" if isinstance(value, int) else str(value)
