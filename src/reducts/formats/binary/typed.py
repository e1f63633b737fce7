"""Binary files whose columns have types: Parquet, Arrow, SPSS, Stata and SAS."""

import io
import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import polars as pl

from reducts.formats.frames import from_polars
from reducts.formats.paths import for_polars
from reducts.options.reading import Reading
from reducts.schema.source import Factorized, Source, check_size, distinct_names
from reducts.schema.spelling import as_text
from reducts.support.errors import InputError, import_extra
from reducts.support.forks import require_polars

type ParquetInput = str | Path | bytes | io.FileIO

_TYPE_FAULTS = ("precision must", "not supported", "not implemented", "not yet implemented", "unsupported")

_PYREADSTAT = frozendict(
    {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}
)


@contextmanager
def typed_file(format_: str) -> Iterator[None]:
    """Let Polars read a file, and turn its failure into one line."""
    require_polars()
    # Without this, Polars aborts on a zone that is written as an offset, such as +05:30.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    try:
        yield
    except InputError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        if any(fault in cause.lower() for fault in _TYPE_FAULTS):
            raise InputError(f"a column's type cannot be read ({cause}); export it as text") from error
        raise InputError(f"the {format_} file is damaged or cut short ({cause})") from error


def scan_parquet(file: ParquetInput) -> pl.LazyFrame:
    return _plainly_typed(pl.scan_parquet(file, glob=False, hive_partitioning=False))


def _plainly_typed(scan: pl.LazyFrame) -> pl.LazyFrame:
    """With UTC for a zone that is an offset, and with the stored values of a library's own type."""
    plain = []
    for position, dtype in enumerate(scan.collect_schema().dtypes()):
        if isinstance(dtype, pl.Datetime) and str(dtype.time_zone).startswith(("+", "-")):
            plain.append(pl.nth(position).to_physical().cast(pl.Datetime(dtype.time_unit, "UTC")))
        elif isinstance(dtype, pl.BaseExtension):
            plain.append(pl.nth(position).ext.storage())
    return scan.with_columns(plain) if plain else scan


def saved_index(parquet: ParquetInput) -> list[Any]:
    """The columns of a Parquet file that pandas wrote for its index."""
    return list(json.loads(pl.read_parquet_metadata(parquet).get("pandas", "{}")).get("index_columns", ()))


def index_of(names: Sequence[str], index: Sequence[Any] = ()) -> dict[int, str]:
    """Declare the columns of a saved index to be no attributes."""
    return {i: "meta" for i, name in enumerate(names) if name in index or name.startswith("__index_level_")}


def _collected(scan: pl.LazyFrame) -> pl.DataFrame:
    check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return scan.collect()


def read_parquet(data: bytes, options: Reading) -> Source:
    with typed_file("Parquet"):
        source = from_polars(_collected(scan_parquet(for_polars(data))))
        source.declared |= index_of(source.names, saved_index(for_polars(data)))
    return source


def read_arrow(data: bytes, options: Reading) -> Source:
    """An Arrow file, which is also Feather's format, or an Arrow stream."""
    with typed_file("Arrow"):
        frame = (pl.read_ipc if data[:6] == b"ARROW1" else pl.read_ipc_stream)(data[:])
        source = from_polars(_plainly_typed(frame.lazy()).collect())
    source.declared |= index_of(source.names)
    return source


def read_statistical(format_: str, data: bytes, options: Reading) -> Source:
    """A file of SPSS, Stata or SAS, with its value labels and missing codes."""
    read = getattr(import_extra("pyreadstat", "stats"), _PYREADSTAT[format_])
    try:
        # It turns the codes that a file declares as missing into None.
        columns, about = read(io.BytesIO(data), output_format="dict", encoding=options.encoding)
    except Exception as error:  # The classes of its errors share no other base, and not all are public.
        raise InputError(f"the {format_} file cannot be read ({error})") from error
    check_size(about.number_rows or 0, len(columns))
    source = Source(distinct_names(columns), [], decimal=".")
    for position, (name, values) in enumerate(columns.items()):
        cells = Factorized.of(None if value != value or value == "" else value for value in values)
        if labelled := _labelled(cells, about.variable_value_labels.get(name, {})):
            cells = labelled
            source.declared[position] = "nominal"
            source.exact |= {position}
        source.blocks.append(([position], cells))
    return source


def _labelled(cells: Factorized, labels: Mapping[Any, str]) -> Factorized | None:
    """The labels in place of their codes, unless the column is a quantity with a label or two."""
    codes = [code for code in cells.distinct if code is not None]
    texts = {code: labels[code].strip() for code in codes if labels.get(code, "").strip()}
    if 2 * len(texts) <= len(codes):
        return None
    texts |= {code: as_text(code) for code in codes if code not in texts}
    uses = Counter(texts.values())
    # Two codes with one label stay two values.
    distinct = {
        code: text if uses[text] == 1 else f"{text} ({as_text(code)})" for code, text in texts.items()
    }
    return Factorized(cells.ids, [distinct.get(code) for code in cells.distinct])
