"""From a result back to the table that gave it."""

from typing import Any

from reducts.analysis.survey import check_origin
from reducts.discretize.binned import Binned
from reducts.engines.opening import Lazy, opened
from reducts.options.prediction import ROLES
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.problem.posing import table_for
from reducts.problem.result import Reduct


def table_behind(result: Reduct, X: Any, y: Any, reading: Reading) -> Binned | None:
    """The table that gave a result, unless it stays in an engine. Any other table is refused."""
    had_roles = {name: reason for name, reason in result.set_aside.items() if reason in ROLES.values()}
    with opened(X, reading, Engine(), threads=1) as rows:
        if isinstance(rows, Lazy):
            return None
        table = table_for(rows, y, reading, result.goal, had_roles)
    check_origin(table, result)
    return table
