"""A price list: a file with a column of names and a column of costs, and perhaps others."""

import re
from typing import Any

from reducts.formats.files import as_source
from reducts.options.reading import Reading
from reducts.schema.column_type import ColumnType
from reducts.schema.encode_cells import distinct_cells
from reducts.schema.inference import infer_leniently
from reducts.schema.source import Source
from reducts.schema.spelling import tidied
from reducts.schema.table import listed
from reducts.support.errors import InputError

_COST_HEADING = re.compile(r"(?<![a-z])(cost|price)s?(?![a-z])", re.IGNORECASE)
_NAME_HEADINGS = ("column", "attribute", "feature", "variable", "name", "test")  # the likeliest first


def read_costs(path: str) -> dict[str, Any]:
    """The cost of each name. The file may have a header, and its columns any order."""
    source = as_source(path, Reading()).verbatim()
    if len(source.names) < 2:
        raise InputError(f"{path} must have two columns, a name and a cost")
    columns = _texts(source)
    amounts = {name: _amounts(texts, source.decimal) for name, texts in columns.items()}
    priced = _cost_column(path, [name for name in columns if amounts[name]], list(columns))
    if not (prices := amounts[priced]):
        raise InputError(
            f"{path}: the costs in {priced!r} must be numbers of one currency: {listed(columns[priced])}"
        )
    others = [name for name in columns if name != priced]
    named = min(others, key=lambda name: (_rank_as_names(name), bool(amounts[name])))
    costs: dict[str, Any] = {}
    for name, price in zip(columns[named], prices, strict=True):
        if costs.setdefault(name, price) != price:
            raise InputError(f"{path} gives two costs for {name!r}")
    return costs


def _texts(source: Source) -> dict[str, list[str]]:
    found = distinct_cells(source, range(len(source.names)))
    texts = (tidied([cells[i] for i in ids]) for cells, ids in found)
    return dict(zip(source.names, texts, strict=True))


def _amounts(texts: list[str], decimal: str | None) -> list[Any] | None:
    """The numbers, with None for a missing one, if the texts are all numbers or sums of money."""
    meaning = infer_leniently(texts, ColumnType(notation=decimal), demanded=True)
    if not meaning or meaning.type.kind != "number" or meaning.unreadable.any() or not len(meaning.known):
        return None
    values = [*meaning.known.tolist(), None]
    return [values[code] for code in meaning.lookup]


def _cost_column(path: str, numeric: list[str], names: list[str]) -> str:
    headed = [name for name in names if _COST_HEADING.search(name)]
    candidates = [name for name in headed if name in numeric] or headed or numeric
    if len(candidates) == 1:
        return candidates[0]
    if len(names) == 2:
        return names[1]
    found = f"they could be {listed(candidates)}" if candidates else "no column holds only numbers"
    raise InputError(f"{path} needs one column of costs, and {found}; head it 'cost', and no other")


def _rank_as_names(heading: str) -> int:
    heading = heading.casefold().removesuffix("s")
    return _NAME_HEADINGS.index(heading) if heading in _NAME_HEADINGS else len(_NAME_HEADINGS)
