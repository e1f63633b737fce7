"""What each column is: an identifier, a measurement or categories. That is decided once, on all rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from reducts.options.reading import Reading
from reducts.schema.dates import MONTH_AND_YEAR, could_be_days
from reducts.schema.identifiers import SMALL_SPAN, Profile
from reducts.schema.table import Column, Columns, DecisionTable, Part, chosen_columns
from reducts.support.arrays import Codes
from reducts.support.bands import column_extremes
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.tables.calls import has_genotypes, with_calls
from reducts.tables.literal import combine
from reducts.tables.markers import asked_of_markers, screened
from reducts.tables.measurements import ColumnOptions, binned_decision
from reducts.tables.named import kept_names
from reducts.tables.panels import saved_indexes, with_wildcards

_FEWEST_NAMES = 12  # Fewer values than this may be classes, however few the rows.
_NAMED_ROWS = 0.8  # An identifier as the decision has at least so many values for each row.


def with_kinds(
    table: DecisionTable,
    options: Reading,
    *,
    numeric_target: bool = False,
    take_out: Mapping[str, str] = {},
    predicting: bool = False,
) -> DecisionTable:
    """A literal table with spellings merged, identifiers set aside and measurements marked.

    What an attribute is taken for depends on its own name and cells alone, and never on the decision.
    """
    declared = ColumnOptions.of(table, options)
    table = _with_typed_decision(table, declared, numeric_target)
    is_panel = table.tells_apart and not predicting
    if is_panel and not (options.as_is or table.markers):
        leave = declared.ignore | declared.numeric
        table = with_calls(table, leave, with_dosages=bool(asked_of_markers(options)))
    table, reasons = screened(table, options)
    kept = cache(partial(kept_names, table, options))
    reasons |= {name: why for name, why in saved_indexes(table, declared).items() if name not in kept()}
    reasons |= dict.fromkeys(declared.ignore.difference(table.set_aside), "ignored")
    reasons |= {table.cells(name)[1].name: reason for name, reason in take_out.items()}
    codes, original, changed = table.codes, table.columns, {}
    for j in _worth_a_look(table, declared):
        name, literal = original[j].name, table.codes[:, j]
        if reasons.get(name) == "ignored":
            continue
        cells, column = declared.respell(literal, original[j])
        if cells is not literal:
            codes = codes.copy() if codes is table.codes else codes
            codes[:, j] = cells
        changed[j], reason = _judged(cells, column, declared, is_attribute=name not in reasons)
        if reason and name in kept():
            changed[j] = column  # Its values are labels, and no amounts to bin.
        elif reason:
            reasons[name] = reason
    if changed:
        columns = chosen_columns(table, range(len(original)), lambda j: changed.get(j) or original[j])
        measurements = [column.name for column in changed.values() if column.continuous]
        table = replace(table, codes=codes, columns=columns, measurements=measurements)
    table = _set_aside(replace(table, notes=(*table.notes, *declared.all_notes())), reasons)
    return with_wildcards(table) if is_panel else table


def _judged(
    codes: Codes, column: Column, declared: ColumnOptions, is_attribute: bool
) -> tuple[Column, str | None]:
    """The column, marked if it is a measurement, and the reason to set it aside if there is one."""
    reason = None
    if declared.options.as_is or declared.names(column):
        continuous = column.name in declared.numeric and len(column.known) > 0
    else:
        _refuse_doubtful_months(column)
        profile = Profile(column, codes)
        continuous = profile.is_continuous()
        if declared.automatic and is_attribute:
            reason = profile.identifies()
            if not reason and profile.may_identify():
                declared.rising.append(column.name)
    return column.but(continuous=True) if continuous else column, reason


def _refuse_doubtful_months(column: Column) -> None:
    if column.notation == MONTH_AND_YEAR and len(column.known) and could_be_days(column.known):
        raise InputError(
            f"in {column.name!r}, the number in a date such as Mar-20 could be a year or a day; "
            f"{keyword('numeric')} reads it as a year, and {keyword('nominal')} keeps the column as text"
        )


def _set_aside(table: DecisionTable, reasons: dict[str, str]) -> DecisionTable:
    in_order = {name: reasons[name] for name in table.names if name in reasons} if reasons else {}
    if len(in_order) == len(table.columns):
        examples = ", ".join(f"{name!r} ({reason})" for name, reason in list(in_order.items())[:3])
        remedy = f"{keyword('nominal')} or {keyword('numeric')} keeps one"
        raise InputError(f"every column is set aside: {examples}; {remedy}")
    return table.without(in_order)


def _worth_a_look(table: DecisionTable, declared: ColumnOptions) -> list[int]:
    """All columns but those of a few small integers, of which a wide table has thousands."""
    options, columns = declared.options, table.columns
    plain = np.full(len(columns), options.as_is and not options.ignore_case)
    is_tall = len(table.codes) > 2 * SMALL_SPAN + 2
    if not options.as_is and is_tall and isinstance(columns, Columns) and np.any(columns.stepwise):
        plain |= columns.stepwise & (column_extremes(table.codes, np.maximum) <= SMALL_SPAN)
    if table.markers:
        plain |= [name in table.markers for name in table.names]
    if named := declared.nominal | declared.numeric:
        plain &= [name not in named for name in table.names]
    return np.flatnonzero(~plain).tolist()


def _with_typed_decision(
    table: DecisionTable, declared: ColumnOptions, numeric_target: bool
) -> DecisionTable:
    if not table.has_target:
        return table
    before = table.outcomes
    parts = [declared.respell(codes, column, is_decision=True) for codes, column in before]
    names = [part for part in parts if _names_rows(part, table, declared, numeric_target)]
    if names and not table.target_chosen and declared.automatic:
        refuse_identifier(*names[0])
    elif names and table.target_chosen:
        sentence = f"{names[0][1].name!r} names the rows, so the columns must tell those names apart."
        declared.notes.append(Note("tell_apart", sentence))
        table = replace(table, tells_apart=True)
    are_numbers = not table.parts or all(
        c.kind == "number" and c.name not in declared.nominal for _, c in parts
    )
    for i, (codes, column) in enumerate(parts):
        if all(column is not other for _, other in names) and _is_continuous(codes, column, declared):
            column = replace(column, continuous=True)
            stays = numeric_target and are_numbers and not any(c.name in declared.cuts for _, c in before)
            parts[i] = (codes, column) if stays else binned_decision(codes, column, declared)
    if all(new is old for (_, new), (_, old) in zip(parts, before, strict=True)):
        return table
    decisions, target = combine(parts, len(table.codes))
    return replace(table, decisions=decisions, target=target, parts=tuple(parts) if table.parts else ())


def _names_rows(part: Part, table: DecisionTable, declared: ColumnOptions, numeric_target: bool) -> bool:
    """Whether a column of the decision is an identifier."""
    codes, column = part
    if not table.target_chosen and not declared.names(column):
        return len(column.values) >= _FEWEST_NAMES and Profile(column, codes).is_no_outcome()
    if len(column.values) < _NAMED_ROWS * len(codes) or declared.names(column):
        return False
    profile = Profile(column, codes)
    has_samples = table.markers or (declared.options.transpose and not numeric_target)
    if has_samples and column.name == table.header[0] and profile.distinct == len(codes):
        return bool(table.markers) or profile.whole or column.kind == "text"  # Samples may well be numbered.
    is_listed = column.kind == "text" or (profile.whole and profile.span < len(codes) and not numeric_target)
    if is_listed and profile.distinct == len(codes) < _FEWEST_NAMES and has_genotypes(table):
        return True  # So few values could be classes, but not beside genotypes.
    if profile.distinct < max(_FEWEST_NAMES, _NAMED_ROWS * profile.rows):
        are_names = column.kind == "text" or (profile.whole and profile.is_named_so())
        all_differ = are_names and profile.distinct == profile.rows
        in_table = column.name in table.header and profile.rows > 2  # A short y may be just a few labels.
        return all_differ and bool(in_table or table.missing == "wildcard" or profile.identifies())
    if numeric_target and column.numeric:
        return profile.is_named_so()  # Any other numbers that one asks to predict are amounts.
    return bool(profile.identifies())


def refuse_identifier(codes: Any, column: Column) -> None:
    """Refuse a decision that names the rows, unless the table is too small to be sure of that."""
    if (distinct := len(np.unique(codes))) >= _FEWEST_NAMES:
        raise InputError(
            f"the decision {column.name!r} looks like an identifier, with {distinct:,} values in "
            f"{len(codes):,} rows; choose another with {keyword('y')}, or keep it with {keyword('nominal')}"
        )


def _is_continuous(codes: Any, column: Column, declared: ColumnOptions) -> bool:
    if declared.names(column) or not declared.automatic:
        return column.name in declared.numeric
    few_labels = len(column.values) <= SMALL_SPAN and column.known.dtype.kind in "iuO"
    return not few_labels and not Profile(column, codes).are_classes()
