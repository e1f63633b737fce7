"""Results as HTML: a page to send, or a fragment for a notebook. Both come from `templates/`."""

import os
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
lazy from matplotlib.figure import Figure

from reducts.formats.writing import write_text
from reducts.report import columns, evidence, plots, rules, selection, sentences
from reducts.report.terminal import plain
from reducts.support.errors import InputError
from reducts.support.words import counted, listed

_TEMPLATES = frozendict(
    Reduct="reduct.html",
    Tradeoff="tradeoff.html",
    Selection="selection.html",
    Check="check.html",
    ReductCount="count.html",
    Study="study.html",
    RuleReport="rule_report.html",
    RuleSet="rule_set.html",
)


def write_page(
    result: Any, path: Any, source: Any = None, survey: Any = None, readings: Sequence[Sequence[str]] = ()
) -> None:
    """`source` only lends its name. A reduct may come with its `survey`, and with its columns' `readings`."""
    context = {"source": _name(source), "survey": survey, "readings": readings}
    write_text(path, _render("page.html", result, page=True, **context))


def fragment(result: Any) -> str:
    """What `_repr_html_` returns."""
    return _render("fragment.html", result, page=False, source="", survey=None, readings=())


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
    environment.globals |= {
        "words": sentences,
        "evidence_words": evidence,
        "selection_words": selection,
        "rule_words": rules,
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
