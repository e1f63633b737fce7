"""`write_report`."""

from dataclasses import replace
from typing import Any

from reducts.analysis.caveats import caveats
from reducts.analysis.survey import check_origin, survey
from reducts.api.result import Reduct
from reducts.engines.opening import Lazy, opened
from reducts.engines.options import Engine
from reducts.formats.writing import PAGE_SUFFIXES, check_output
from reducts.predict.options import ROLES
from reducts.problem.posing import table_for
from reducts.report.columns import described
from reducts.report.page import write_page
from reducts.schema.table import DecisionTable
from reducts.support.options import OnResult, option_group, takes
from reducts.tables.options import Reading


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
    result, table = call.result, None
    check_output(call.path, [call.X], PAGE_SUFFIXES)
    if isinstance(result, Reduct) and call.X is not None and not result.passes:
        table = table_behind(result, call.X, call.y, call)
    if table:
        result = replace(result, notes=result.notes + caveats(table, result))
    write_analysed(result, call.path, call.X, table)


def table_behind(result: Reduct, X: Any, y: Any, reading: Reading) -> DecisionTable | None:
    """The table that gave a result, unless it stays in an engine. Any other table is refused."""
    had_roles = {name: reason for name, reason in result.set_aside.items() if reason in ROLES.values()}
    with opened(X, reading, Engine(), threads=1) as rows:
        if isinstance(rows, Lazy):
            return None
        table = table_for(rows, y, reading, result.goal, had_roles)
    check_origin(table, result)
    return table


def write_analysed(result: Any, path: Any, source: Any = None, table: DecisionTable | None = None) -> None:
    """`source` only lends its name. `table` is that of a reduct, whose page then has the further analyses."""
    found = survey(table, result) if table and result.stop_reason != "interrupted" else None
    write_page(result, path, source, found, described(table, result.attributes) if table else ())
