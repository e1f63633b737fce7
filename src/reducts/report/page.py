"""Results as HTML: a page to send, or a fragment for a notebook. Both come from `templates/`."""

import os
from base64 import b64encode
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reducts.engines.options import Engine
from reducts.formats.writing import PAGE_SUFFIXES, check_output, write_text
from reducts.report import columns, plots, rules, sentences
from reducts.report.terminal import plain
from reducts.support.errors import InputError
from reducts.support.options import (
    OnResult,
    option_group,
    takes,
)
from reducts.support.words import counted, listed
from reducts.tables.loading import load
from reducts.tables.options import Reading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from reducts.schema.table import DecisionTable

_TEMPLATES = {
    "Reduct": "reduct.html",
    "Tradeoff": "tradeoff.html",
    "Check": "check.html",
    "ReductCount": "count.html",
    "Study": "study.html",
    "RuleReport": "rule_report.html",
    "RuleSet": "rule_set.html",
}


@option_group
class ReportCall(Reading, OnResult):
    """The parameters of `write_report`."""


@takes(ReportCall)
def write_report(call: ReportCall) -> None:
    """Write a result as one self-contained HTML page.

    For a result of `find_reduct`, pass the X, y and reading options that gave it, and the page also
    explains the answer: the part that each column plays, the trade-off, other reducts and contradictions.

    >>> from reducts import find_reduct
    >>> write_report(find_reduct("flu"), "flu.html", "flu")  # doctest: +SKIP
    """
    from reducts.analysis.caveats import caveats
    from reducts.analysis.survey import check_origin
    from reducts.api.result import Reduct
    from reducts.engines.opening import Lazy, opened

    result, path, X = call.result, call.path, call.X
    check_output(path, [X], PAGE_SUFFIXES)
    table = None
    if isinstance(result, Reduct) and X is not None and not result.passes:
        with opened(X, call, Engine(), threads=1) as rows:
            table = None if isinstance(rows, Lazy) else load(rows, call.y, call)
        if table:
            check_origin(table, result)
        if table and table.has_target:
            result = replace(result, notes=result.notes + caveats(table, result))
    write_page(result, path, X, table)


def write_page(result: Any, path: Any, source: Any = None, table: "DecisionTable | None" = None) -> None:
    """`source` only lends its name. `table` is that of a reduct."""
    found = None
    if table and result.stop_reason != "interrupted":
        from reducts.analysis.survey import survey

        found = survey(table, result)
    write_text(path, _render("page.html", result, page=True, source=_name(source), table=table, survey=found))


def fragment(result: Any) -> str:
    """What `_repr_html_` returns."""
    return _render("fragment.html", result, page=False, source="", table=None, survey=None)


def _name(source: Any) -> str:
    """The file's own name, since its folders would tell a reader about this machine."""
    if not isinstance(source, str | os.PathLike):
        return ""
    name = "standard input" if source == "-" else Path(source).name.partition("?")[0]
    return name.encode(errors="replace").decode()


def _render(frame: str, result: Any, **context: Any) -> str:
    if (kind := type(result).__name__) not in _TEMPLATES:
        raise InputError(f"there is no page for a {kind}; there is for a {', '.join(_TEMPLATES)}")
    return _environment().get_template(frame).render(body=_TEMPLATES[kind], result=result, **context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reducts.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
    )
    environment.globals |= {"words": sentences, "rule_words": rules, "columns": columns, "plots": plots}
    environment.globals |= {"can_draw": lambda: find_spec("matplotlib") is not None, "picture": _picture}
    environment.filters |= {"number": "{:,}".format, "percent": sentences.percent}
    environment.filters |= {"counted": counted, "listed": listed}
    return environment


def _picture(figure: "Figure") -> str:
    """As the source of an image, so that nothing in it can act on the page."""
    return "data:image/svg+xml;base64," + b64encode(plots.svg(figure)).decode()
