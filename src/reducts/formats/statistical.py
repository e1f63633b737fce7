"""The files of SPSS, Stata and SAS, with their value labels and missing codes."""

import io
from collections import Counter
from collections.abc import Mapping
from typing import Any

from reducts.schema.source import Labels, Source, check_size, distinct_names
from reducts.schema.spelling import as_text
from reducts.support.errors import InputError, import_extra

_READERS = frozendict(
    {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}
)


def read_statistical(data: bytes, format_: str, encoding: str | None) -> Source:
    read = getattr(import_extra("pyreadstat", "stats"), _READERS[format_])
    try:
        # It turns the codes that a file declares as missing into None.
        columns, about = read(io.BytesIO(data), output_format="dict", encoding=encoding)
    except Exception as error:  # The classes of its errors share no other base, and not all are public.
        raise InputError(f"the {format_} file cannot be read ({error})") from error
    check_size(about.number_rows or 0, len(columns))
    source = Source(distinct_names(columns), [], decimal=".")
    for position, (name, values) in enumerate(columns.items()):
        cells = Labels.of(None if value != value or value == "" else value for value in values)
        if labelled := _labelled(cells, about.variable_value_labels.get(name, {})):
            cells = labelled
            source.declared[position] = "nominal"
            source.exact |= {position}
        source.blocks.append(([position], cells))
    return source


def _labelled(cells: Labels, labels: Mapping[Any, str]) -> Labels | None:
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
    return Labels(cells.ids, [distinct.get(code) for code in cells.distinct])
