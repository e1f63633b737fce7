"""A read-only connection to each kind of database. It is the database that refuses to write, not a parser."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple
lazy import sqlite3

lazy import polars as pl

from reducts.formats.databases.cells import BATCH, frame_of
from reducts.support.errors import InputError, import_extra

type Fetch = Callable[[str], pl.DataFrame]

_ONE_SELECT = "a query must be one SELECT statement, since the database is only read"
_STEPS_BETWEEN_SIGNALS = 100_000  # of SQLite's virtual machine
_PLAIN_IN_DUCKDB = re.compile(
    r"u?(tiny|small|big)?int(eger)?|boolean|float|double|decimal|date|timestamp.*|enum"
)
_AFTER_CTRL_C = "interrupted", "Query interrupted"  # the errors of SQLite and DuckDB
_SYSTEM_SCHEMAS = {"information_schema", "pg_catalog"}


class Database(NamedTuple):
    tables: Mapping[str, str]  # from the name that a user gives to the quoted one
    views: Mapping[str, str]
    fetch: Fetch  # the rows of a statement
    takes_queries: bool = True  # whether `fetch` is safe with any statement


@contextmanager
def _reporting(errors: Any, secrets: tuple[str, ...] = ()) -> Iterator[None]:
    """Turn a driver's error into one line, without the passwords."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        if str(error) in _AFTER_CTRL_C:
            raise KeyboardInterrupt from None
        cause = str(getattr(error, "orig", error)).strip() or type(error).__name__
        for secret in filter(None, secrets):
            cause = cause.replace(secret, "***")
        raise InputError(" ".join(cause.partition("\n")[0].split())) from None


def _quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


@contextmanager
def sqlite_file(path: Path) -> Iterator[Database]:
    def fetch(statement: str) -> pl.DataFrame:
        with _reporting(sqlite3.Error):
            cursor = connection.execute(statement)
            if cursor.description is None:
                raise InputError(_ONE_SELECT)
            return frame_of(
                [column[0] for column in cursor.description], batched(cursor, BATCH, strict=False)
            )

    address = f"{path.absolute().as_uri()}?mode=ro"
    with _reporting(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files.
        connection.set_progress_handler(lambda: None, _STEPS_BETWEEN_SIGNALS)  # lets Ctrl-C through
        connection.execute("PRAGMA query_only = ON")
        found = connection.execute("SELECT name, type FROM sqlite_master ORDER BY name").fetchall()
        tables, views = (
            {name: _quoted(name) for name, kind in found if kind == wanted and not name.startswith("sqlite_")}
            for wanted in ("table", "view")
        )
        yield Database(tables, views, fetch)


@contextmanager
def duckdb_file(path: Path) -> Iterator[Database]:
    duckdb = import_extra("duckdb", "duckdb")

    def fetch(statement: str) -> pl.DataFrame:
        with _reporting((duckdb.Error, RuntimeError)):
            if [one.type for one in connection.extract_statements(statement)] != [
                duckdb.StatementType.SELECT
            ]:
                raise InputError(_ONE_SELECT)
            rows = connection.sql(statement)
            cells = (
                f"#{j}{'' if _PLAIN_IN_DUCKDB.fullmatch(kind.id) else '::VARCHAR'} AS {_quoted(name)}"
                for j, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), 1)
            )
            return rows.project(", ".join(cells)).pl()

    # Even a read-only connection could write other files, and download extensions.
    settings = {"enable_external_access": False, "autoinstall_known_extensions": False}
    with _reporting(duckdb.Error), duckdb.connect(path, read_only=True, config=settings) as connection:
        found = connection.sql(
            "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables ORDER BY ALL"
        ).fetchall()
        tables, views = (
            {
                name if schema == "main" else f"{schema}.{name}": _quoted(schema, name)
                for schema, name, is_view in found
                if is_view == wanted
            }
            for wanted in (False, True)
        )
        yield Database(tables, views, fetch)


@contextmanager
def server(url: Any) -> Iterator[Database]:
    """PostgreSQL, or any other server that SQLAlchemy has a driver for. Nothing is ever committed."""
    sqlalchemy = import_extra("sqlalchemy", "database")
    is_postgresql = url.get_backend_name() in ("postgresql", "postgres")
    if is_postgresql:  # This driver declares its cursor in a way that admits no second statement.
        import_extra("psycopg", "database")
        url = url.set(drivername="postgresql+psycopg")
    settings = url.normalized_query.items()
    secrets = (
        url.password,
        *(one for key, all_ in settings if re.search("(?i)pass|pwd|odbc", key) for one in all_),
    )
    reporting = partial(_reporting, Exception, secrets)  # Each driver has errors of its own.

    def fetch(statement: str) -> pl.DataFrame:
        with reporting(), connection.begin() as transaction:
            try:
                if is_postgresql:
                    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                options = {"stream_results": True, "no_parameters": True}
                with connection.exec_driver_sql(statement, execution_options=options) as rows:
                    return frame_of(rows.keys(), rows.partitions(BATCH))
            finally:
                transaction.rollback()

    with reporting():
        try:
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        except sqlalchemy.exc.NoSuchModuleError:
            raise InputError(f"SQLAlchemy knows no database of the kind {url.drivername!r}") from None
        except ImportError as error:
            raise InputError(f"this needs a driver that is not installed: {error.name}") from None
        connection = engine.connect()
    with connection:
        with reporting():
            tables, views = _catalogue(sqlalchemy.inspect(connection), is_postgresql)
            connection.rollback()
        yield Database(tables, views, fetch, takes_queries=is_postgresql)


def _catalogue(inspector: Any, is_postgresql: bool) -> tuple[dict[str, str], dict[str, str]]:
    """The tables and the views. Those outside PostgreSQL's default schema go by `schema.name`."""
    default, dialect = inspector.default_schema_name, inspector.dialect
    tables: dict[str, str] = {}
    views: dict[str, str] = {}
    for schema in sorted(set(inspector.get_schema_names()) - _SYSTEM_SCHEMAS) if is_postgresql else [None]:
        view_names = inspector.get_view_names(schema)
        view_names += inspector.get_materialized_view_names(schema) if is_postgresql else []
        for found, names in (tables, inspector.get_table_names(schema)), (views, view_names):
            for name in sorted(names):
                quoted = _quoted(schema, name) if schema else dialect.identifier_preparer.quote(name)
                found[name if schema in (None, default) else f"{schema}.{name}"] = quoted
    return tables, views


def parsed_url(text: str) -> Any:
    """No error repeats any of the text, since what is wrong with it may be the password."""
    sqlalchemy = import_extra("sqlalchemy", "database")
    # Otherwise the end of a password would be taken for the server's name, and be looked up.
    if not re.search(r"[@?].*@", text):
        try:
            return sqlalchemy.make_url(text.strip())
        except sqlalchemy.exc.ArgumentError, ValueError:
            pass
    raise InputError(
        "write the URL with %40 for an @ and %3F for a ? in a name or a password, "
        "as in postgresql://user:***@host:port/database"
    )
