"""The columns that the options of a call name. They find the header, and some are never set aside."""

from collections.abc import Mapping
from typing import Any

from reducts.options.calls import ApproximationsCall, CheckCall
from reducts.options.goal import Goal, Weighting
from reducts.options.prediction import Choosing, Induction, Splitting, reserved
from reducts.options.reading import Reading
from reducts.schema.declarations import positions_among
from reducts.schema.table import DecisionTable, one_or_several
from reducts.support.options import Piece, filled, part


def kept_columns(options: object) -> list[Any]:
    """The columns that a call insists on using."""
    kept = list(options.kept_columns) if isinstance(options, Reading) else []
    if isinstance(options, Goal | Choosing):
        kept += one_or_several(options.require)
    if isinstance(options, Induction):
        kept += one_or_several(options.columns)
    if isinstance(options, CheckCall | ApproximationsCall):
        kept += one_or_several(options.attributes)
    return kept


def kept_names(table: DecisionTable, options: Reading) -> set[str]:
    """The names of those columns."""
    header = table.header or table.names
    targets = [position for position, name in enumerate(header) if name in table.targets]
    return {header[position] for position in positions_among(kept_columns(options), header, targets)}


def keeping(options: Reading, goal: Goal) -> Reading:
    """The options for reading by themselves, which still know the columns that the call or a goal keeps."""
    kept = kept_columns(options) + one_or_several(goal.require)
    return filled(Reading, vars(part(Reading, options)) | {"kept_columns": kept})


def with_header_names(options: Reading, y: Any) -> Reading:
    """The options for reading a file, with every name that they and `y` give. A position is no name."""
    given = [*kept_columns(options), *([y] if isinstance(y, str) else y if _are_few(y) else ())]
    for columns in options.ignore, options.nominal, options.numeric, options.cuts:
        given += one_or_several(columns)
    if isinstance(options.missing_values, Mapping):
        given += options.missing_values
    if isinstance(options, Splitting | Weighting):
        given += reserved(options)
    names = [name.argument if isinstance(name, Piece) else name for name in given if isinstance(name, str)]
    alone = vars(part(Reading, options)) | {"keeps_empty_rows": options.keeps_empty_rows}
    return filled(Reading, alone | {"header_names": [*options.header_names, *dict.fromkeys(names)]})


def _are_few(y: Any) -> bool:
    """Whether a list could name columns. Labels, one for each row, repeat."""
    return isinstance(y, list | tuple) and all(isinstance(name, str) for name in y) and len(set(y)) == len(y)
