"""From an input to what a result keeps of it, and from a result back to the table that gave it."""

import os
from dataclasses import dataclass
from typing import Any

from reducts.analysis.result import Reduct, WithOrigin
from reducts.discretize.binned import Binned
from reducts.engines.opening import EngineTable, opened
from reducts.options.prediction import ROLES
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.problem.posing import relation_of, table_for
from reducts.problem.question import flags_of
from reducts.support.errors import InputError
from reducts.tables.named import keeping


@dataclass(frozen=True, kw_only=True)
class OpenFiles(EngineTable):
    """Files that `open_table` has opened in an engine."""

    path: str | os.PathLike[str]


def path_of(X: object, result: object = None) -> str | os.PathLike[str] | None:
    """The path that X stands for or, without X, the one that gave the result."""
    if X is None and isinstance(result, WithOrigin):
        return result._origin.path
    return X.path if isinstance(X, OpenFiles) else X if isinstance(X, str | os.PathLike) else None


def table_behind(result: Reduct, X: Any, y: Any, reading: Reading) -> Binned | None:
    """The table that gave a result, unless it stays in an engine. Any other table is refused.

    Without X it is the table that the result keeps, which a copy or a pickle does not.
    """
    if X is None:
        return result._origin.binned
    had_roles = {name: reason for name, reason in result.set_aside.items() if reason in ROLES.values()}
    with opened(X, reading, Engine(), threads=1) as rows:
        if isinstance(rows, EngineTable):
            return None
        table = table_for(rows, y, keeping(reading, result.goal), result.goal, had_roles)
    _check_origin(table, result)
    return table


def _check_origin(binned: Binned, result: Reduct) -> None:
    """Refuse a table that cannot have given the result."""
    table = binned.table
    read = (len(table.codes), len(table.names), table.target.name, binned.bins, table.set_aside)
    if read == (result.rows, result.columns, result.target, result.bins, result.set_aside):
        rows = relation_of(binned, result.goal)
        kept = rows.positive(flags_of(table, result.attributes)), rows.full_positive
        if [count / result.rows for count in kept] == [result.dependency, result.full_dependency]:
            return
    raise InputError("the result is not of this table; pass the X, y and reading options that gave it")
