"""A study's tables as LaTeX, for the package booktabs."""

import re
from collections.abc import Collection, Sequence
from itertools import product

_PAGE_WIDTH, _PAGE_ROWS = 82, 45  # characters and lines of small type, on a page of the class article
_PADDING = 2  # characters between two columns
_MOST_NAMES = 2  # columns: a table and a method
_SPECIAL = frozendict(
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


def escaped(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f]+", " ", text).translate(str.maketrans(_SPECIAL))


def table(
    caption: str, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int]
) -> str:
    """Floats with a caption, as many as it takes for each to fit a page.

    The columns at the `numeric` positions are aligned to the right.
    """
    pieces = product(_column_groups(headings, rows, numeric), range(0, len(rows), _PAGE_ROWS))
    floats: list[str] = []
    for columns, first in pieces:
        head = [_stacked(headings[column], column in numeric) for column in columns]
        body = [[escaped(row[column]) for column in columns] for row in rows[first : first + _PAGE_ROWS]]
        alignment = "".join("r" if column in numeric else "l" for column in columns)
        title = f"{caption.partition('. ')[0].removesuffix('.')}, continued." if floats else caption
        floats.append(_float(escaped(title), alignment, head, body))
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
    """A word a line."""
    words = escaped(heading).split()
    if len(words) < 2:
        return "".join(words)
    return rf"\shortstack[{'r' if to_the_right else 'l'}]{{" + r"\\".join(words) + "}"


def _float(caption: str, alignment: str, head: Sequence[str], body: Sequence[Sequence[str]]) -> str:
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
