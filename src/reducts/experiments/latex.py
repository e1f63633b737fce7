"""A study's tables as LaTeX, for the package booktabs."""

import re
from collections.abc import Collection, Sequence

_SPECIAL = {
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


def escaped(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f]+", " ", text).translate(str.maketrans(_SPECIAL))


def table(
    caption: str, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int]
) -> str:
    """A float with a caption. The columns at the `numeric` positions are aligned to the right."""
    alignment = "".join("r" if position in numeric else "l" for position in range(len(headings)))
    head, *body = (" & ".join(map(escaped, cells)) + r" \\" for cells in (headings, *rows))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
