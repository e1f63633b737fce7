"""What an experiment returns: titled tables and plots, as plain values that every view renders.

The tables can also be had as LaTeX, for the package booktabs.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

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

_PAGE_WIDTH, _PAGE_ROWS = 82, 45  # characters and lines of small type, on a page of the class article
_PADDING = 2  # characters between two columns
_MOST_NAMES = 2  # columns: a table and a method
_LATEX_ESCAPES = frozendict(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as part of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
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
        return _latex_table(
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


def _shown(key: str, value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        words = key.split("_")
        return format(value, next((spec for word, spec in _FORMATS.items() if word in words), ".3g"))
    return f"{value:,}" if isinstance(value, int) else str(value)


def _escaped(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f]+", " ", text).translate(str.maketrans(_LATEX_ESCAPES))


def _latex_table(
    caption: str, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int]
) -> str:
    """Floats with a caption, as many as it takes for each to fit a page.

    The columns at the `numeric` positions are aligned to the right.
    """
    pieces = product(_column_groups(headings, rows, numeric), range(0, len(rows), _PAGE_ROWS))
    floats: list[str] = []
    for columns, first in pieces:
        head = [_stacked(headings[column], column in numeric) for column in columns]
        body = [[_escaped(row[column]) for column in columns] for row in rows[first : first + _PAGE_ROWS]]
        alignment = "".join("r" if column in numeric else "l" for column in columns)
        title = f"{caption.partition('. ')[0].removesuffix('.')}, continued." if floats else caption
        floats.append(_latex_float(_escaped(title), alignment, head, body))
    return "\n".join(floats)


def _column_groups(
    headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int]
) -> list[list[int]]:
    """The positions of columns that fit side by side. Each group repeats the names that begin a row."""
    widths = [
        _PADDING + max(map(len, (*heading.split(), *cells)))
        for heading, *cells in zip(headings, *rows, strict=True)
    ]
    names = list(range(min(_MOST_NAMES, len(headings), *numeric)))
    groups = [names.copy()]
    for column in range(len(names), len(headings)):
        if groups[-1] != names and sum(widths[each] for each in (*groups[-1], column)) > _PAGE_WIDTH:
            groups.append(names.copy())
        groups[-1].append(column)
    return groups


def _stacked(heading: str, to_the_right: bool) -> str:
    """A heading with each word on a line of its own, to keep its column narrow."""
    words = _escaped(heading).split()
    if len(words) < 2:
        return "".join(words)
    return rf"\shortstack[{'r' if to_the_right else 'l'}]{{" + r"\\".join(words) + "}"


def _latex_float(caption: str, alignment: str, head: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    first, *others = (" & ".join(cells) + r" \\" for cells in (head, *body))
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        first,
        r"\midrule",
        *others,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
