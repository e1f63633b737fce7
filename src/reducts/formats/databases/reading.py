"""From a database's file or URL to the cells of one table or query."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
lazy from tempfile import TemporaryDirectory

from reducts.formats.frames import from_polars
from reducts.formats.paths import reading, unpacking
from reducts.options.reading import Reading
from reducts.schema.source import Source
from reducts.support.errors import InputError, unknown
from reducts.support.forks import require_polars
from reducts.support.notes import counted, keyword, listed
from reducts.support.urls import is_database_url, short_name
lazy from reducts.formats.databases.connections import Database, duckdb_file, parsed_url, server, sqlite_file

type Opener = Callable[[Path], AbstractContextManager[Database]]

_FILE_URL = re.compile(r"\s*(?:sqlite|duckdb)(?:\+\w+)?:/{0,3}([^?]*)", re.IGNORECASE)
_START = 16  # bytes that tell a database
_SMALL_FILE = 1 << 24
_MOST_LISTED = 100  # tables


def is_database(source: str) -> bool:
    return is_database_url(source) or _opener(Path(source).expanduser()) is not None


def file_of(source: str) -> Path | None:
    """The file of a database; None for a server."""
    if file_url := _FILE_URL.match(source):
        return Path(file_url[1]).expanduser().absolute()
    return None if is_database_url(source) else Path(source).expanduser().absolute()


def needs_connection(source: str, options: Reading) -> bool:
    """Whether to go straight to the database. A small file is read first, and then shows what it is."""
    if options.table is not None or options.query is not None or is_database_url(source):
        return True
    with suppress(OSError, ValueError):
        return Path(source).expanduser().stat().st_size > _SMALL_FILE and is_database(source)
    return False


def opener_for(start: bytes) -> Opener | None:
    """What opens a file that starts with these bytes, if it is a database."""
    if start[:_START] == b"SQLite format 3\0":
        return sqlite_file
    return duckdb_file if start[8:12] == b"DUCK" and b"\0" in start[12:_START] else None


def _opener(path: Path) -> Opener | None:
    with suppress(OSError, ValueError):
        if path.is_file():  # A look at a pipe would use it up.
            with path.open("rb") as file, unpacking(file) as stream:
                return opener_for(stream.read(_START))
    return None


@contextmanager
def open_database(source: str) -> Iterator[Database]:
    """A connection that only reads. Errors inside the block get the database's name."""
    require_polars()
    if (path := file_of(source)) is None:
        url = parsed_url(source)
        with reading(short_name(source) or "the database"), server(url) as database:
            yield database
        return
    if (opener := _opener(path)) is None:
        purpose = f"{keyword('table')} and {keyword('query')} are for databases"
        raise InputError(f"there is no SQLite or DuckDB file {source!r}; {purpose}")
    with reading(source), _unpacked(path) as plain, opener(plain) as database:
        yield database


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """The file itself, so that the database sees its journal and locks, or else what its archive holds."""
    with path.open("rb") as file, unpacking(file) as stream:
        if stream is file:
            yield path
            return
        with TemporaryDirectory(prefix="reducts-") as folder:
            with Path(folder, "unpacked.db").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield Path(copy.name)


def read_database(source: str, options: Reading) -> Source:
    """The cells of the chosen table or query, or else of the only table."""
    check_options(options)
    with open_database(source) as database:
        if options.query is None:
            return read_rows_of(database, options.table)
        if not database.takes_queries:
            raise InputError(f"a query cannot be held to reading on this server; use {keyword('table')}")
        return from_polars(database.fetch(options.query))


def check_options(options: Reading) -> None:
    if options.table is not None and options.query is not None:
        raise InputError(f"{keyword('table')} and {keyword('query')} exclude each other")
    for name in "sheet", "header_row", "encoding":
        if getattr(options, name) is not None:
            raise InputError(f"{keyword(name)} does not apply to a database")


def read_rows_of(database: Database, table: str | None) -> Source:
    """Only a name from the database's own catalogue enters the statement, and it is quoted."""
    quoted = {**database.tables, **database.views}
    if not quoted:
        raise InputError("the database has no tables")
    if table is None:
        if len(found := list(database.tables or quoted)) > 1:
            names = listed(quoted, _MOST_LISTED)
            raise InputError(
                f"choose one of its {counted(len(quoted), 'table')} with {keyword('table')}: {names}"
            )
    else:
        spellings = {str(table).casefold(), re.sub(r"^(public|main)\.", "", str(table).casefold())}
        found = [table] if table in quoted else [name for name in quoted if name.casefold() in spellings]
        if len(found) != 1:
            raise unknown("table", table, quoted)
    return from_polars(database.fetch(f"SELECT * FROM {quoted[found[0]]}"))
