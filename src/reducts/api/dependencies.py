"""The keys and functional dependencies of a table, or of every table of a database."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from reducts.exact.dependencies import dependencies
from reducts.formats.databases.reading import check_options, is_database, open_database, read_rows_of
from reducts.formats.files import as_source
from reducts.options.calls import DependenciesCall
from reducts.relations.equality.rows import Rows
from reducts.schema.source import Source
from reducts.schema.table import DecisionTable, one_or_several
from reducts.support.budget import Meter
from reducts.support.errors import InputError, Interrupted
from reducts.support.notes import Note, counted
from reducts.support.options import takes
from reducts.tables.written import as_written

MOST_COLUMNS = 2000  # as in SQLite. Each has a search of its own, whose conflicts stay in memory.


@dataclass(frozen=True, slots=True)
class Dependency:
    """Rows that agree on the `attributes` agree on the column that they decide, and none can be spared."""

    attributes: tuple[str, ...]  # empty if that column is constant
    decides: str


@dataclass(frozen=True, kw_only=True)
class Dependencies:
    """The minimal dependencies, by the column that they decide and then shortest first, and the keys."""

    dependencies: tuple[Dependency, ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()  # of the distinct rows
    complete: bool  # whether none is absent, of at most `max_size` columns if that is given
    complete_up_to: int | None = None  # none of so many columns is absent, even if the search was stopped
    max_size: int | None = None
    stop_reason: str  # "finished", "unreadable", "interrupted", or the option that set the limit
    columns: tuple[str, ...] = ()
    rows: int = 0
    distinct_rows: int = 0
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class DatabaseDependencies:
    """The dependencies and keys of each table, by its name."""

    tables: Mapping[str, Dependencies]
    complete: bool


@takes(DependenciesCall)
def all_dependencies(call: DependenciesCall) -> Dependencies:
    """Every minimal functional dependency and key of a table. They hold for all its rows, as written.

    >>> all_dependencies("flu").dependencies[-1]
    Dependency(attributes=('Headache', 'Snivel'), decides='Flu')
    """
    if isinstance(call.X, DecisionTable):
        raise InputError("dependencies need the cells as they are written: pass the file or the frame itself")
    meter = Meter(call)
    result = _of_table(as_source(call.X, call), call, meter)
    if result.stop_reason == "interrupted":
        raise Interrupted(result)
    return result


def means_all_tables(source: str, call: DependenciesCall) -> bool:
    return call.table is None and call.query is None and is_database(source)


@takes(DependenciesCall)
def database_dependencies(call: DependenciesCall) -> DatabaseDependencies:
    """`all_dependencies` for each table of a database, but not its views.

    The tables share the time and the evaluations. `ignore` leaves its columns out of whichever have them.
    """
    if not (isinstance(call.X, str | os.PathLike) and means_all_tables(os.fspath(call.X), call)):
        raise InputError("this needs a whole database; all_dependencies takes one table or query")
    check_options(call)
    meter, tables, stop_reason = Meter(call), {}, None
    ignored, met = {str(name).casefold() for name in one_or_several(call.ignore)}, set[str]()
    with open_database(os.fspath(call.X)) as database:
        if not database.tables:
            raise InputError("the database has no tables")
        for name in database.tables:
            if stop_reason := stop_reason or meter.stop_reason():
                tables[name] = Dependencies(complete=False, stop_reason=stop_reason)
                continue
            try:
                source = read_rows_of(database, name)
                own = [column for column in source.names if column.casefold() in ignored]
                met.update(map(str.casefold, own))
                tables[name] = _of_table(source, replace(call, ignore=own), meter)
            except InputError as error:  # A table that the user may not read should not hide the others.
                tables[name] = Dependencies(complete=False, stop_reason="unreadable", notes=(str(error),))
            except KeyboardInterrupt:
                tables[name] = Dependencies(complete=False, stop_reason="interrupted")
            stop_reason = "interrupted" if tables[name].stop_reason == "interrupted" else None
    result = DatabaseDependencies(tables, all(table.complete for table in tables.values()))
    if stop_reason == "interrupted":
        raise Interrupted(result)
    if result.complete and ignored - met:
        raise InputError(f"no table has a column {min(ignored - met)!r}")
    return result


def _of_table(source: Source, call: DependenciesCall, meter: Meter) -> Dependencies:
    if not source.height:  # Everything would hold, and mean nothing.
        return Dependencies(complete=True, stop_reason="finished", columns=tuple(source.names))
    if (width := len(source.names) - len(one_or_several(call.ignore))) > MOST_COLUMNS:
        raise InputError(f"the table has {width:,} columns; the limit for dependencies is {MOST_COLUMNS:,}")
    names, codes, notes = as_written(source, call.ignore, isinstance(call.X, str | os.PathLike))
    rows = Rows(codes, None)
    found = dependencies(
        rows, meter, min(len(names), width if call.max_size is None else call.max_size), call.limit
    )
    named = {
        column: [tuple([names[member] for member in members]) for members in sorted(sorted(sets), key=len)]
        for column, sets in found.sets.items()
    }
    if repeats := len(codes) - rows.size:
        sentence = f"The keys are those of the distinct rows, without {counted(repeats, 'repeat')}."
        notes += (Note("repeats", sentence),)
    return Dependencies(
        dependencies=tuple(
            Dependency(attributes, name) for j, name in enumerate(names) for attributes in named.get(j, ())
        ),
        keys=tuple(named.get(None, ())),
        complete=found.stop_reason == "finished",
        complete_up_to=found.complete_up_to,
        max_size=call.max_size,
        stop_reason=found.stop_reason,
        columns=names,
        rows=len(codes),
        distinct_rows=rows.size,
        notes=notes,
    )
