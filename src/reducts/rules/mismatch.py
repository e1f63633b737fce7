"""Columns of new rows that can be read, but are plainly not like those that the rules were drawn from.

A model keeps no training rows. But each rule says how many of them met its conditions, and so at least
that share had a value in each column that it tests, and one of the values that it lists.
"""

from collections.abc import Iterator, Sequence

from reducts.rules.matching import Matcher
from reducts.rules.rule import Rule
from reducts.schema.table import listed
from reducts.support.notes import Note

_FEWEST_EXPECTED = 20  # rows, from which their absence is no accident
_FAR_FEWER = 0.25  # of the values that are expected


def mismatches(rules: Sequence[Rule], training_rows: float, matcher: Matcher) -> Iterator[Note]:
    """Notes on the columns that are nearly empty, and on those whose values no rule knows."""
    height = int(matcher.is_data.sum())
    expected: dict[str, float] = {}  # by column, the rows that should have a value
    wanted: dict[str, dict[object, None]] = {}  # by column, values of which some row should have one
    for rule in rules:
        rows = height * rule.matched / training_rows
        if rows < _FEWEST_EXPECTED:
            continue
        for condition in rule.conditions:
            if condition.operator != "missing":
                expected[condition.column] = max(rows, expected.get(condition.column, 0))
            if condition.operator == "in":
                wanted.setdefault(condition.column, {}).update(dict.fromkeys(condition.values))
    for name, rows in expected.items():
        filled = matcher.filled(name)
        if not filled:
            continue  # The reader has named it.
        if filled < _FAR_FEWER * rows:
            yield Note("mismatch", f"Column {name!r} has a value in only {filled:,} of {height:,} rows.")
        elif name in wanted and not matcher.has_mentioned_value(name):
            values = listed(list(map(str, wanted[name])), 3)
            yield Note("mismatch", f"Column {name!r} holds none of the values that rules ask for: {values}.")
