"""A path, standard input or an embedded name to a `Source`. The content tells the format, not the name."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from reducts.formats.arff import ARFF_START, read_arff
from reducts.formats.delimited import read_delimited
from reducts.formats.embedded import EMBEDDED
from reducts.formats.frames import from_memory, from_polars
from reducts.formats.mapped import contents, for_polars
from reducts.formats.options import FileOptions
from reducts.formats.typed_headers import RSESLIB_START, read_orange, read_rseslib
from reducts.schema.source import Source, check_size
from reducts.schema.spelling import Marks
from reducts.support.errors import InputError

MAX_UNPACKED = 4 << 30

_CONTROL = bytes([*range(9), *range(14, 27), *range(28, 32)])


def read_source(path: Any, options: FileOptions, *, verbatim: bool = False) -> Source:
    """The cells of a file. `verbatim` keeps those of a text file as they are written."""
    name = os.fspath(path)
    file = Path(name).expanduser()
    if name in EMBEDDED and not file.is_file():
        names, rows = EMBEDDED[name]()
        return from_memory(dict(zip(names, zip(*rows, strict=True), strict=True)))
    try:
        data = (
            _read_once(sys.stdin) if name == "-" else _read_once(file) if file.is_fifo() else contents(file)
        )
    except FileNotFoundError as error:
        hint = "" if file.suffix else f"; the embedded tables are {', '.join(EMBEDDED)}"
        raise InputError(f"there is no file {name!r}{hint}") from error
    except OSError as error:
        raise InputError(f"cannot read {name!r}: {error.strerror}") from error
    try:
        source = _parse(_unpacked(data), options, None if verbatim else Marks(options.missing_values))
    except InputError as error:
        raise InputError(f"{'standard input' if name == '-' else name}: {error}") from error
    source.decimal = options.decimal or source.decimal
    return source


@lru_cache(maxsize=1)
def _read_once(pipe: Any) -> bytes:
    """A pipe cannot be read again, and writing the reduced table needs the original cells."""
    return pipe.read_bytes() if isinstance(pipe, Path) else pipe.buffer.read()


def _unpacked(data: bytes) -> bytes:
    if data[:2] != b"\x1f\x8b":
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as archive:
            while piece := archive.read(1 << 24):
                if not unpacked.tell() and len(piece) == 1 << 24 and not re.search(rb"[\r\n]", piece):
                    raise InputError("the first line is longer than the limit of 16 MiB")
                if unpacked.write(piece) and unpacked.tell() > MAX_UNPACKED:
                    raise InputError(f"the archive holds more than the limit of {MAX_UNPACKED >> 30} GiB")
    except (EOFError, OSError, zlib.error) as error:
        raise InputError("the archive is damaged or cut short") from error
    return unpacked.getvalue()


def _parse(data: bytes, options: FileOptions, marks: Marks | None) -> Source:
    if data[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from reducts.formats.workbook import read_workbook

        return read_workbook(data, options.sheet, options.header)
    if options.sheet is not None:
        raise InputError("only a workbook has sheets")
    if data[:5] == b"PAR1\x15":
        return _read_parquet(data)
    data = _as_utf8(data)
    if ARFF_START.match(data):
        return read_arff(data, marks)
    if RSESLIB_START.match(data):
        return read_rseslib(data, marks)
    if re.match(rb'\s*(?:[\[{]\s*[{\["]|<[?!]|<html|```)', data):
        raise InputError("line 1 starts like JSON or markup, not like a table")
    orange = options.header is not False and read_orange(data, marks)
    return orange or read_delimited(data, options.header, marks, options.decimal)


def _as_utf8(data: bytes) -> bytes:
    """The text in the encoding that Polars reads, and with line feeds."""
    if not data.isascii():
        from bs4 import UnicodeDammit

        # A byte-order mark, then these in order: statistical detectors misjudge short tables.
        text = UnicodeDammit(data[:], user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
        data = (text or "").encode()
    head = data[:65536]
    if len(head) - len(head.translate(None, _CONTROL)) > 1 + len(head) // 50:
        raise InputError("this is a binary file, not a table")
    return data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n") if re.search(rb"\r[^\n]", head) else data


def saved_index(parquet: Any) -> list[Any]:
    """The columns of a Parquet file that pandas wrote for its index."""
    import polars as pl

    return list(json.loads(pl.read_parquet_metadata(parquet).get("pandas", "{}")).get("index_columns", ()))


def _read_parquet(data: bytes) -> Source:
    import polars as pl

    try:
        scan = pl.scan_parquet(for_polars(data), glob=False)
        check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        source = from_polars(scan.collect())
        index = saved_index(for_polars(data))
    except (pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise InputError("the Parquet file is damaged or cut short") from error
    source.declared |= {i: "meta" for i, name in enumerate(source.names) if name in index}
    return source
