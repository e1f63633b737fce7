"""A questionnaire's scales: which items each adds up, and the table with those totals as its outcomes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from reducts.formats.files import as_source
from reducts.options.reading import Reading
from reducts.schema.source import Source, without
from reducts.schema.table import DecisionTable, locate, one_or_several
from reducts.support.arrays import Reals
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword
from reducts.support.options import part
from reducts.tables.loading import load_typed
from reducts.tables.memberships import read_memberships

_MINUS = ("-", "\N{MINUS SIGN}", "\N{EN DASH}")


@dataclass(frozen=True)
class Scale:
    """Items that are added up. A reversed answer counts as `mirror` less the answer."""

    signs: Mapping[str, int]  # by item: -1 if it is reversed, else 1
    mirror: float  # the lowest answer to any of its items plus the highest

    def scored(self, answers: Mapping[str, Reals], items: Collection[str]) -> Reals:
        """Rows by items, with the reversed ones turned round."""
        lines = [answers[item] if self.signs[item] > 0 else self.mirror - answers[item] for item in items]
        return np.column_stack(lines)

    def totals(self, answers: Mapping[str, Reals]) -> Reals:
        """A skipped item counts as the mean of the row's others. Over half skipped leaves no total."""
        scored = self.scored(answers, self.signs)
        counts = np.isfinite(scored).sum(axis=1)
        totals = np.nansum(scored, axis=1) * len(self.signs) / counts.clip(1)
        return np.where(2 * counts >= len(self.signs), totals, np.nan)


type Scales = Mapping[str, Scale]


def read_scales(X: Any, given: Any, options: Reading, reserved: Collection[str]) -> tuple[Source, Scales]:
    """The cells of X with each scale's total, and the scales. Only items and `reserved` columns stay."""
    if isinstance(X, DecisionTable):
        raise InputError(f"{keyword('scales')} needs a file or a frame, not a table of codes")
    named = read_memberships(given, "item", "scale") if isinstance(given, str | PathLike) else given
    if not isinstance(named, Mapping) or not named:
        raise InputError(f"{keyword('scales')} is a file, or maps each scale's name to a list of its items")
    source = as_source(X, options)
    signs = {str(name): _signs(str(name), items, source) for name, items in named.items()}
    answers = _answers(source, {item for own in signs.values() for item in own}, options)
    scales = {}
    for name, own in signs.items():
        if name in answers:
            raise InputError(f"the scale {name!r} has the name of an item")
        all_answers = np.concatenate([answers[item] for item in own])
        scales[name] = Scale(own, float(np.nanmin(all_answers) + np.nanmax(all_answers)))
    used = {*answers, *scales, *(source.names[position] for position in locate(list(reserved), source.names))}
    unused = {position: "meta" for position, name in enumerate(source.names) if name not in used}
    source = replace(
        source, declared=source.declared | unused, notes=(*source.notes, *_notes(scales, answers))
    )
    return _with_totals(source, scales, answers), scales


def with_totals(X: Any, scales: Scales, options: Reading) -> Source:
    """The cells of other rows, with the totals of the same scales."""
    if isinstance(X, tuple):
        raise InputError(
            f"{keyword('scales')} gives the outcomes, so {keyword('test')} is one table of answers"
        )
    source = as_source(X, options)
    items = {item for scale in scales.values() for item in scale.signs}
    return _with_totals(source, scales, _answers(source, items, options))


def answers_in(table: DecisionTable, items: Collection[str]) -> dict[str, Reals]:
    """The answers to some items, with NaN where one was skipped."""
    found = {}
    for item in sorted(items):
        codes, column = table.cells(item)
        if column.kind not in ("number", "boolean") or not len(column.known):
            raise InputError(
                f"the item {item!r} must hold numbers; recode its answers, "
                f"or name its marks in {keyword('missing_values')}"
            )
        found[item] = column.numbers[codes]
    return found


def _signs(scale: str, items: Any, source: Source) -> dict[str, int]:
    signs: dict[str, int] = {}
    for item in map(str, one_or_several(items)):
        is_reversed = item.startswith(_MINUS) and item not in source.names
        name = source.names[locate([item[is_reversed:].strip()], source.names)[0]]
        if name in signs:
            raise InputError(f"the scale {scale!r} lists {name!r} twice")
        signs[name] = -1 if is_reversed else 1
    if not signs:
        raise InputError(f"the scale {scale!r} has no item")
    return signs


def _answers(source: Source, items: Collection[str], options: Reading) -> dict[str, Reals]:
    reading = Reading(
        missing_values=part(Reading, options).missing_values, no_target=True, numeric=sorted(items)
    )
    return answers_in(load_typed(source, None, reading), items)


def _with_totals(source: Source, scales: Scales, answers: Mapping[str, Reals]) -> Source:
    """A column that has a scale's name gives way to the total."""
    source = source.verbatim()
    names = [*source.names, *(name for name in scales if name not in source.names)]
    positions = [names.index(name) for name in scales]
    totals = np.column_stack([scale.totals(answers) for scale in scales.values()])
    blocks = [*without(source.blocks, set(positions)), (positions, totals)]
    declared = source.declared | dict.fromkeys(positions, "numeric")
    return replace(
        source, names=names, blocks=blocks, declared=declared, targets=positions, frame=None, named=True
    )


def _notes(scales: Scales, answers: Mapping[str, Reals]) -> list[Note]:
    mirrors = {name: scale.mirror for name, scale in scales.items() if -1 in scale.signs.values()}
    notes = []
    if mirrors:
        each = ", ".join(f"{mirror:g} in {name}" for name, mirror in mirrors.items())
        top = f"{max(mirrors.values()):g}" if len(set(mirrors.values())) == 1 else f"({each})"
        sentence = (
            f"In the totals, a reversed answer counts as {top} less the answer: its lowest plus its highest."
        )
        notes.append(Note("reversed", sentence))
    if rows := int(np.isnan(np.column_stack(list(answers.values()))).any(axis=1).sum()):
        sentence = (
            f"Items were skipped in {counted(rows, 'row')}. In a total, such an item counts as the mean of "
            "the row's other items of that scale. A row that skips over half of a scale is left out."
        )
        notes.append(Note("skipped_items", sentence))
    return notes
