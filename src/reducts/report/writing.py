"""`write_report`: gathers what a page shows, and hands it to the renderer."""

from dataclasses import replace
from typing import Any

from reducts.analysis.caveats import caveats
from reducts.analysis.survey import survey
from reducts.api.origin import table_behind
from reducts.discretize.binned import Binned
from reducts.formats.writing import PAGE_SUFFIXES, check_output
from reducts.options.calls import WriteCall
from reducts.problem.result import Reduct
from reducts.report.columns import described
from reducts.report.page import write_page
from reducts.support.options import takes


@takes(WriteCall)
def write_report(call: WriteCall) -> None:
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


def write_analysed(result: Any, path: Any, source: Any = None, table: Binned | None = None) -> None:
    """`source` only lends its name. `table` is that of a reduct, whose page then has the further analyses."""
    found = survey(table, result) if table and result.stop_reason != "interrupted" else None
    write_page(result, path, source, found, described(table.as_table(), result.attributes) if table else ())
