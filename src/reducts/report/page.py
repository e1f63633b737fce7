"""Results as HTML: a page to send, or a fragment for a notebook. Both come from `templates/`."""

import os
from base64 import b64encode
from functools import cache
from importlib.util import find_spec

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
lazy from matplotlib.figure import Figure

from reducts.analysis import columns
from reducts.analysis.result import Reduct
from reducts.formats.writing import PAGE_SUFFIXES, check_output, write_text
from reducts.options.calls import WriteCall
from reducts.report import evidence, jobs, markers, plans, plots, rules, selection, sentences
from reducts.report.terminal import plain
from reducts.support.errors import InputError
from reducts.support.notes import counted, listed
from reducts.support.options import takes
from reducts.support.urls import short_name
lazy from reducts.analysis.survey import survey
lazy from reducts.api.origin import path_of, table_behind

_TEMPLATES = frozendict(
    Reduct="reduct.html",
    Tradeoff="tradeoff.html",
    Selection="selection.html",
    Check="check.html",
    ReductCount="count.html",
    Study="study.html",
    RuleReport="rule_report.html",
    RuleSet="rule_set.html",
    Plan="plan.html",
)


@takes(WriteCall)
def write_report(call: WriteCall) -> None:
    """Write a result as one self-contained HTML page.

    The page of a `find_reduct` result also explains the answer: the part that each column plays, the
    trade-off, other reducts and contradictions. If the result was copied or pickled, that needs the X, y and
    reading options that gave it.

    >>> from reducts import find_reduct
    >>> write_report(find_reduct("flu"), "flu.html")  # doctest: +SKIP
    """
    result, source = call.result, path_of(call.X, call.result)
    check_output(call.path, [source], PAGE_SUFFIXES)
    analyses, readings = None, []
    in_memory = isinstance(result, Reduct) and not result.passes
    if in_memory and (table := table_behind(result, call.X, call.y, call)):
        analyses = None if result.stop_reason == "interrupted" else survey(table, result)
        readings = columns.described(table.as_table(), result.attributes)
    page = _render("page.html", result, page=True, source=_name(source), survey=analyses, readings=readings)
    write_text(call.path, page)


def fragment(result: object) -> str:
    """What `_repr_html_` returns."""
    return _render("fragment.html", result, page=False, source="", survey=None, readings=())


def _name(source: str | os.PathLike[str] | None) -> str:
    """The file's own name, since its folders would tell a reader about this machine."""
    if source is None:
        return ""
    name = "standard input" if source == "-" else short_name(source)
    return name.encode(errors="replace").decode()


def _render(frame: str, result: object, **context: object) -> str:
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
    environment.globals |= {
        "words": sentences,
        "marker_words": markers,
        "evidence_words": evidence,
        "selection_words": selection,
        "job_words": jobs,
        "rule_words": rules,
        "plan_words": plans,
        "columns": columns,
        "plots": plots,
        "can_draw": lambda: find_spec("matplotlib") is not None,
        "picture": _picture,
    }
    environment.filters |= {"number": "{:,}".format, "percent": sentences.percent}
    environment.filters |= {"counted": counted, "listed": listed}
    return environment


def _picture(figure: Figure) -> str:
    """As the source of an image, so that nothing in it can act on the page."""
    return "data:image/svg+xml;base64," + b64encode(plots.svg(figure)).decode()
