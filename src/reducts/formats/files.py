"""The one door: files, standard input, an embedded name or a container to a `Source`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from reducts.formats.arff import read_arff
from reducts.formats.columnar import read_arrow, read_parquet
from reducts.formats.delimited import read_delimited
from reducts.formats.dialect import with_line_feeds
from reducts.formats.embedded import EMBEDDED
from reducts.formats.frames import from_memory
from reducts.formats.naming import transposed
from reducts.formats.paths import expand, passed_over, reading
from reducts.formats.recognition import binary_format, text_format
from reducts.formats.records import read_fasta, read_json, read_svmlight
from reducts.formats.statistical import read_statistical
from reducts.formats.typed_headers import read_orange, read_rseslib
from reducts.formats.unpacking import as_utf8, contents
from reducts.formats.workbook import read_workbook
from reducts.options.reading import Reading
from reducts.schema.source import Source
from reducts.schema.spelling import Marks
from reducts.support.errors import InputError
from reducts.support.notes import keyword
lazy from reducts.formats.parts import read_parts

_WITH_HEADERS = frozendict(ARFF=read_arff, Rseslib=read_rseslib, Orange=read_orange)
_OF_RECORDS = frozendict(JSON=read_json, FASTA=read_fasta, svmlight=read_svmlight)


def as_source(X: Any, options: Any) -> Source:
    """The cells of any input. `options` is a group with `missing_values`, and perhaps those for files."""
    if isinstance(X, Source):
        return X
    if not isinstance(options, Reading):
        options = Reading(missing_values=options.missing_values)
    if isinstance(X, str | os.PathLike):
        return read_source(X, options)
    return _finished(from_memory(X), options)


def read_source(path: Any, options: Reading) -> Source:
    """The cells of a file, a folder or a pattern."""
    name = os.fspath(path)
    file = Path(name).expanduser()
    marks = None if options.transpose else Marks(options.missing_values)
    if name == "-":
        with reading("standard input"):
            return _finished(_parse(contents(None), options, marks), options)
    if name in EMBEDDED and not file.is_file():
        names, rows = EMBEDDED[name]()
        return _finished(from_memory(dict(zip(names, zip(*rows, strict=True), strict=True))), options)
    if os.path.exists(file) and not file.is_dir():  # noqa: PTH110 - Path.exists raises for a name too long.
        with reading(name):
            return _finished(_parse(contents(file), options, marks), options, file.absolute())
    paths, root = expand(name)
    if not paths:
        hint = "" if file.suffix else f"; the embedded tables are {', '.join(EMBEDDED)}"
        raise InputError(f"there is no file {name!r}{hint}")
    source = read_parts(paths, root, options, marks)
    source.notes += passed_over(name, paths)
    return _finished(source, options, file.absolute())


def _finished(source: Source, options: Reading, path: Path | None = None) -> Source:
    decimal = options.decimal or source.decimal
    if options.transpose:
        source = replace(transposed(source), notes=source.notes)
    source.decimal, source.path = decimal, path
    return source


def _parse(data: bytes, options: Reading, marks: Marks | None) -> Source:
    found = binary_format(data)
    if found == "a workbook":
        return read_workbook(data, options)
    if options.sheet is not None:
        raise InputError("only a workbook has sheets")
    if found is None:
        return _parse_text(data, options, marks)
    if options.header_row is not None:
        raise InputError(f"{keyword('header_row')} applies to text files and workbooks, not to {found}")
    if found in ("Parquet", "Arrow"):
        return read_parquet(data) if found == "Parquet" else read_arrow(data)
    return read_statistical(data, found, options.encoding)


def _parse_text(data: bytes, options: Reading, marks: Marks | None) -> Source:
    data, _, notes = as_utf8(data, options.encoding)
    data = with_line_feeds(data)
    found = text_format(data, options)
    if found in _WITH_HEADERS:
        source = _WITH_HEADERS[found](data, marks)
    elif found in _OF_RECORDS:
        source = _OF_RECORDS[found](data[:])
    else:
        source = read_delimited(data, options, marks)
    source.notes = (*notes, *source.notes)
    return source
