"""Writing files: whole or not at all, and never over the input."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import polars as pl

from reducts.options.reading import Reading
from reducts.support.errors import InputError
lazy from reducts.formats import originals
lazy from reducts.formats.files import as_source
lazy from reducts.formats.paths import expand
lazy from reducts.formats.writers import WRITERS
lazy from reducts.schema.table import Column

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".arff")
PAGE_SUFFIXES = (".html", ".htm")


def check_output(path: Any, inputs: Sequence[Any] = (), suffixes: Sequence[str] = TABLE_SUFFIXES) -> None:
    """Refuse a path that could not be written, before the work starts. No `suffixes` allows any."""
    path = Path(path).expanduser()
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {str(path)!r}: its name must end in {', '.join(suffixes)}")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {str(path)!r}: it is not a file")
        if not path.resolve().parent.is_dir():
            raise InputError(f"cannot write {str(path)!r}: there is no folder {str(path.parent)!r}")
        if not os.access(path.resolve().parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"cannot write {str(path)!r}: permission denied")
        if path.exists() and any(_is_read_from(path, source) for source in inputs):
            raise InputError(f"cannot write {str(path)!r}: it is the input")
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}") from error


def _is_read_from(path: Path, source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    if source == "-":
        return os.path.samestat(path.stat(), os.fstat(0))
    named = Path(source).expanduser()
    return any(map(path.samefile, [named] if named.is_file() else expand(os.fspath(source))[0]))


@contextmanager
def replacing(path: Any) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` only if the block succeeds."""
    final = Path(path).expanduser().resolve()
    draft = final.with_name(f".{secrets.token_hex(6)}{final.suffix}")
    try:
        draft.touch(exist_ok=False)
        if final.exists():
            shutil.copymode(final, draft)
        yield draft
        draft.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Any, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_frame(frame: pl.DataFrame, path: Any) -> None:
    """Write a Polars frame in the format that the path's extension names."""
    check_output(path)
    with replacing(path) as draft:
        try:
            WRITERS[Path(path).suffix.lower()](frame, draft, Path(path).stem)
        except pl.exceptions.PolarsError as error:  # It reports a full disk as a fault of its own.
            raise OSError(str(error).strip().partition("\n")[0]) from error


def write_columns(
    X: Any, names: Sequence[str], path: Any, options: Reading, decisions: Sequence[Column] = ()
) -> None:
    """Read an input, and write some of its columns."""
    check_output(path, [X])
    source = as_source(X, options)
    positions = originals.output_order(source, names)
    write_frame(originals.original_frame(source, positions, Path(path), options, decisions), path)


def original_frame(X: Any, options: Any, typed: bool, decisions: Sequence[Column]) -> pl.DataFrame:
    """Read an input, and give all its columns."""
    source = as_source(X, options)
    positions, like = originals.output_order(source, source.names), Path("t.arff" if typed else "t.csv")
    return originals.original_frame(source, positions, like, options, decisions)
