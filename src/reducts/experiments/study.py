"""What an experiment returns: titled tables and plots, as plain values that every view renders."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from reducts.experiments import latex
from reducts.support.display import Displayed

type Record = dict[str, Any]
type Line = tuple[Sequence[float], Sequence[float]]

# How a number is shown, by the first of these words that its column's name holds.
_FORMATS = frozendict(
    fitness=".5f",
    accuracy=".1%",
    dependency=".1%",
    share=".0%",
    noise=".0%",
    length=".2f",
    rank=".2f",
    evaluations=",.0f",
    hits=",.0f",
    mib=",.1f",
)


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

    def numeric(self) -> list[int]:
        """The positions of the columns that hold numbers."""
        columns = zip(*(row.values() for row in self.rows), strict=True)
        return [i for i, cells in enumerate(columns) if any(isinstance(cell, int | float) for cell in cells)]

    def to_latex(self) -> str:
        """The table as it is printed, for the package booktabs."""
        return latex.table(
            f"{self.title}. {self.note}".strip(), self.headings(), self.cells(), self.numeric()
        )


@dataclass(frozen=True)
class Plot:
    """Line charts that share their axes' meaning: `panels[panel][line]` is its x and its y values."""

    title: str
    x_label: str
    y_label: str
    panels: Mapping[str, Mapping[str, Line]]
    log_y: bool = False


@dataclass(frozen=True)
class Ranks:
    """Mean ranks, and the least difference between two that is significant."""

    by_method: Mapping[str, float]
    critical_difference: float

    def cliques(self) -> list[tuple[float, float]]:
        """The best and worst rank of each largest group of methods of which no two differ."""
        ranks, found = sorted(self.by_method.values()), list[tuple[float, float]]()
        for place, low in enumerate(ranks):
            near = [rank for rank in ranks[place + 1 :] if rank - low < self.critical_difference]
            if near and not (found and near[-1] <= found[-1][1]):
                found.append((low, near[-1]))
        return found


@dataclass(frozen=True)
class RankPlot:
    """Critical-difference diagrams."""

    title: str
    panels: Mapping[str, Ranks]


type Findings = tuple[dict[str, Sheet], dict[str, Plot]]


@dataclass(repr=False)
class Study(Displayed):
    """The results of `compare` or `reproduce`. `runs` has one record for every run."""

    title: str
    tables: Mapping[str, Sheet]
    plots: Mapping[str, Plot | RankPlot]
    runs: list[Record]
    notes: Sequence[str]
    interrupted: bool = False  # If so, `runs` has those that had finished.

    def __post_init__(self) -> None:
        """Leave out what had nothing to show, such as a figure whose table is absent."""
        self.tables = {name: sheet for name, sheet in self.tables.items() if sheet.rows}
        self.plots = {name: plot for name, plot in self.plots.items() if plot.panels}

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        return asdict(self)

    def to_latex(self) -> str:
        """All tables, for the package booktabs."""
        return "\n".join(sheet.to_latex() for sheet in self.tables.values())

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
