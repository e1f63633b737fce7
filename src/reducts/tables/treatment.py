"""The default treatment of columns: merge spellings, set identifiers aside, bin what is continuous."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reducts.discretize.applying import shown_cuts, with_bins
from reducts.discretize.binning import USUAL_BINS, apply_cuts, choose_cuts
from reducts.discretize.intervals import binned, first_codes, given_cuts
from reducts.discretize.options import Binning
from reducts.schema.decisions import Part, combine
from reducts.schema.identifiers import FEW_VALUES, SMALL_SPAN, Profile
from reducts.schema.respelling import as_quantities, merge_cases
from reducts.schema.table import Codes, Column, Columns, DecisionTable, chosen_columns, listed, one_or_several
from reducts.support.bands import column_extremes
from reducts.support.errors import InputError
from reducts.tables.options import Treatment


@dataclass
class _Wishes:
    """The user's options, by the exact names of columns."""

    options: Treatment
    ignore: set[str]
    nominal: set[str]
    numeric: set[str]  # those with cuts too
    cuts: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    apart: list[str] = field(default_factory=list)  # values that look alike

    @classmethod
    def of(cls, table: DecisionTable, options: Treatment) -> "_Wishes":
        def spelt(wanted: Any) -> list[str]:
            if wanted is None:
                return []
            # As in pandas, a column labelled 1 wins over the column at position 1.
            names = set(table.names)
            return table.spell([str(one) if str(one) in names else one for one in one_or_several(wanted)])

        if not hasattr(options.cuts or {}, "values"):
            raise InputError("cuts must map the names of columns to their cuts")
        cuts = dict(zip(spelt(options.cuts), (options.cuts or {}).values(), strict=True))
        ignore, nominal = set(spelt(options.ignore)), set(spelt(options.nominal))
        wishes = cls(options, ignore, nominal, {*spelt(options.numeric), *cuts}, cuts)
        if both := nominal & wishes.numeric:
            raise InputError(f"column {min(both)!r} cannot be both nominal and binned")
        if both := ignore.intersection(table.targets):
            raise InputError(f"column {min(both)!r} is the decision and cannot be ignored; see --target")
        table.locate([name for name in nominal | wishes.numeric if name in table.set_aside])
        return wishes

    def respell(self, codes: Codes, column: Column) -> Part:
        """The column with its text read as the options say."""
        name, automatic = column.name, not self.options.as_is
        if name in self.nominal or name in self.numeric:
            if name in self.numeric and column.kind == "boolean":
                raise InputError(f"column {name!r} holds only true and false, and cannot be binned")
            column = replace(column, declared="nominal" if name in self.nominal else "numeric")
        if column.kind != "text":
            return codes, column
        doubtful = automatic and column.declared != "nominal" and len(column.values) > FEW_VALUES
        if (name in self.numeric or doubtful) and (
            found := as_quantities(codes, column, name in self.numeric)
        ):
            codes, column, strays = found
            if strays:
                self.notes.append(
                    f"In {name!r}, which is otherwise numeric, text counts as missing: {listed(strays)}."
                )
        elif automatic or self.options.ignore_case:
            codes, column, alike = merge_cases(codes, column, self.options.ignore_case)
            if alike:
                self.apart.append(f"{listed(alike, 3)} in {name!r}")
        return codes, column

    def decides(self, column: Column) -> bool:
        """Whether the kind of a column is left to the defaults."""
        return not (self.options.as_is or column.name in self.nominal or column.name in self.numeric)


def treat(table: DecisionTable, options: Treatment, *, ordered: bool = False) -> DecisionTable:
    """Apply the options for columns, and the defaults unless `as_is`, to a table with every distinct value.

    `ordered` is for callers that place their own thresholds: attributes are then binned only on request.
    """
    if options.changes_nothing:
        return replace(table, treated=True)
    if not table.has_target and not options.as_is:
        options = replace(options, as_is=True)
    wishes = _Wishes.of(table, options)
    table = _with_treated_decision(table, wishes)
    names, codes = table.names, table.codes
    aside: dict[int, str] = {}
    changed: dict[int, Column] = {}
    continuous: dict[int, Column] = {}
    for j in _worth_a_look(table, wishes):
        if names[j] in wishes.ignore:
            aside[j] = "ignored"
            continue
        literal = table.codes[:, j]
        cells, column = wishes.respell(literal, table.columns[j])
        profile = Profile(column, cells) if wishes.decides(column) else None
        if profile and (reason := profile.identifies()):
            aside[j] = reason
            continue
        if cells is not literal:
            codes = codes.copy() if codes is table.codes else codes
            codes[:, j] = cells
        changed[j] = column
        if (column.name in wishes.numeric and len(column.known)) or (profile and profile.is_continuous()):
            continuous[j] = column
    kept = [j for j in range(len(names)) if j not in aside]
    if not kept:
        reasons = ", ".join(f"{names[j]!r} ({aside[j]})" for j in list(aside)[:3])
        raise InputError(f"every column is set aside: {reasons}; --nominal or --numeric keeps one")
    if wishes.apart:
        more = f", and others in {len(wishes.apart) - 3:,} more columns" * (len(wishes.apart) > 3)
        examples = "; ".join(wishes.apart[:3]) + more
        wishes.notes.append(
            f"These look alike but stay apart: {examples}. --ignore-case merges those that differ by case."
        )
    original = table.columns
    treated = replace(
        table,
        codes=_narrowed(codes.take(kept, axis=1)) if aside else codes,
        columns=chosen_columns(table, kept, lambda j: changed.get(j) or original[j]),
        set_aside={**table.set_aside, **{names[j]: reason for j, reason in aside.items()}},
        notes=(*table.notes, *wishes.notes),
        header=table.header or names,
        treated=True,
    )
    if ordered and not (options.binning or options.bins):
        continuous = {j: column for j, column in continuous.items() if column.name in wishes.cuts}
    if continuous:
        treated = with_bins(
            treated, {i: continuous[j] for i, j in enumerate(kept) if j in continuous}, wishes.cuts, options
        )
    if ignored := [j for j in aside if names[j] in wishes.ignore]:
        fuller = replace(
            treated,
            codes=np.concatenate([treated.codes, table.codes.take(ignored, axis=1)], axis=1),
            columns=[*treated.columns, *(original[j] for j in ignored)],
        )
        treated = replace(treated, unignored=fuller)
    return treated


def _worth_a_look(table: DecisionTable, wishes: _Wishes) -> list[int]:
    """All columns but those of a few small integers, of which a wide table has thousands."""
    plain = np.zeros(table.codes.shape[1], bool)
    if (
        isinstance(table.columns, Columns)
        and len(table.codes) > 2 * SMALL_SPAN + 2
        and np.any(table.columns.stepwise)
    ):
        plain |= table.columns.stepwise & (column_extremes(table.codes, np.maximum) <= SMALL_SPAN)
    if named := wishes.ignore | wishes.nominal | wishes.numeric:
        plain &= [name not in named for name in table.names]
    return np.flatnonzero(~plain).tolist()


def _narrowed(codes: Codes) -> Codes:
    return codes if codes.itemsize == 1 else codes.astype(np.min_scalar_type(codes.max()), copy=False)


def _with_treated_decision(table: DecisionTable, wishes: _Wishes) -> DecisionTable:
    if not table.has_target:
        return table
    before: Any = table.parts or [(table.decisions, table.target)]
    parts = [_treated_decision(*wishes.respell(*part), wishes) for part in before]
    if all(new is old for (_, new), (_, old) in zip(parts, before, strict=True)):
        return table
    decisions, target = combine(parts, len(table.codes))
    bins = {column.name: shown_cuts(column.cuts) for _, column in parts if column.cuts is not None}
    return replace(
        table, decisions=decisions, target=target, parts=tuple(parts) if table.parts else (), bins=bins
    )


def _treated_decision(codes: Codes, column: Column, wishes: _Wishes) -> Part:
    name = column.name
    if name not in wishes.numeric:
        few_labels = len(column.values) <= SMALL_SPAN and column.known.dtype.kind in "iuO"
        if few_labels or not wishes.decides(column):
            return codes, column
        profile = Profile(column, codes)
        if profile.distinct >= max(12, 0.8 * profile.rows) and profile.identifies():
            raise InputError(
                f"the decision {name!r} looks like an identifier, with {profile.distinct:,} values in "
                f"{profile.rows:,} rows; choose another with --target, or keep it with --nominal"
            )
        if profile.are_classes():
            return codes, column
    if name in wishes.cuts:
        cuts = given_cuts(column, wishes.cuts[name])
    else:
        evenly = Binning(binning="frequency", bins=wishes.options.bins or USUAL_BINS)
        cuts = choose_cuts(codes[:, None], np.zeros(0, np.int32), {0: column}, evenly)[0]
    intervals = binned(column, cuts)
    shown = ", ".join(intervals.values[: len(cuts) + 1])
    wishes.notes.append(f"The decision {name!r} is binned: {shown} (--nominal keeps each value).")
    return apply_cuts(codes[:, None], {0: first_codes(column.known, cuts)})[:, 0], intervals
