"""Columns that were not measured in every row: how often they were, and what their mere presence says."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reducts.predict.candidates import Candidates
from reducts.predict.outcome import Response
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers
from reducts.support.notes import Note, listed

_LEVELS = 4  # into which numbers are cut, to test them against the outcome
_SURE, _IDLE = 3.0, 1.64  # deviations: above the first a link is real, and below the second none shows


def measured(table: DecisionTable, attributes: Iterable[int]) -> dict[str, float]:
    """By name, the share of the rows that have a value."""
    columns = ((table.columns[attribute], table.codes[:, attribute]) for attribute in attributes)
    return {
        column.name: 1.0 if column.missing is None else float(np.mean(codes != column.missing))
        for column, codes in columns
    }


def paid_gaps(table: DecisionTable, candidates: Candidates) -> list[int]:
    """The attributes with gaps that cannot be had for free. One value and blanks are a tick box."""
    if not candidates.priced:
        return []
    free = set(candidates.attributes(np.flatnonzero(candidates.prices == 0)).tolist())
    return [
        attribute
        for attribute, column in enumerate(table.columns)
        if attribute not in free and column.missing is not None and len(column.values) > 2
    ]


def filled(table: DecisionTable, attributes: list[int], seed: int) -> DecisionTable:
    """With the value of a random row in each gap. Any one value would still show where the gaps were."""
    if not attributes:
        return table
    codes, rng = table.codes.copy(), np.random.default_rng([seed, 9])
    for attribute in attributes:
        line = codes[:, attribute]
        gaps = line == table.columns[attribute].missing
        if not gaps.all():
            line[gaps] = rng.choice(line[~gaps], np.count_nonzero(gaps))
    return replace(table, codes=codes)


def notes_on_gaps(table: DecisionTable, outcome: Response, kept: Integers, paid: list[int]) -> list[Note]:
    """On the priced columns whose presence earned nothing, and the kept ones where only that predicts."""
    notes = []
    if paid:
        names = listed([table.names[attribute] for attribute in paid])
        sentence = (
            "A priced column would be measured for everyone, so it earns no credit for being present or "
            f"missing. Gaps were filled with the values of random rows in: {names}."
        )
        notes.append(Note("priced_gaps", sentence))
    gapped = [each for each in kept.tolist() if table.columns[each].missing is not None and each not in paid]
    for attribute in gapped:
        if _only_presence_predicts(table, outcome, attribute):
            [(name, share)] = measured(table, [attribute]).items()
            rows = f"{round(share * len(table.codes)):,} of {len(table.codes):,} rows"
            sentence = (
                f"{name!r} is measured in {rows}. Taken alone, only its presence predicts, and its values "
                "do not: it tells who was chosen for the test."
            )
            notes.append(Note("presence", sentence))
    return notes


def _only_presence_predicts(table: DecisionTable, outcome: Response, attribute: int) -> bool:
    column, codes = table.columns[attribute], table.codes[:, attribute].astype(np.int64)
    if len(column.values) <= 2 or outcome.values.ndim > 1:
        return False
    labels = _levels(outcome.values) if outcome.numeric else outcome.values
    present = codes != column.missing
    if present.all() or not present.any() or _deviations(present.astype(np.int64), labels) < _SURE:
        return False
    values = codes[present]
    has_many = column.numeric and len(column.values) > 2 * _LEVELS
    return _deviations(_levels(values) if has_many else values, labels[present]) < _IDLE


def _levels(values: Integers) -> Integers:
    return np.searchsorted(np.quantile(values, np.arange(1, _LEVELS) / _LEVELS), values)


def _deviations(one: Integers, other: Integers) -> float:
    """Pearson's chi-square of two codes, as a normal deviate by Wilson and Hilferty's cube root."""
    sizes, other_sizes = np.bincount(one), np.bincount(other)
    freedom = (np.count_nonzero(sizes) - 1) * (np.count_nonzero(other_sizes) - 1)
    if not freedom:
        return 0.0
    cells, counts = np.unique(one * len(other_sizes) + other, return_counts=True)
    expected = sizes[cells // len(other_sizes)] * other_sizes[cells % len(other_sizes)] / len(one)
    statistic, spread = max(0, (counts**2 / expected).sum() - len(one)), 2 / (9 * freedom)
    return float(((statistic / freedom) ** (1 / 3) - 1 + spread) / spread**0.5)
