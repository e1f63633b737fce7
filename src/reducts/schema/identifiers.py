"""Which columns name rows, which measure them, and which sort them into categories."""

from functools import cached_property

import numpy as np

from reducts.schema.names import Name
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Codes

SMALL_SPAN = 10  # integers this close together are categories, however few the rows
FAR_FROM_ZERO = 100  # From here on, such integers may be readings.
FEW_VALUES = 21  # as many as grades from 0 to 20
TINY_TABLE = 30  # With fewer rows than this the values say little, and coming first counts as evidence.
FEWEST_SUBJECTS = 5
_EPOCH_SECONDS = 9 * 10**8, 22 * 10**8  # from 1998 to 2039


def subject_columns(table: DecisionTable) -> list[str]:
    """The columns that say whom or what a row is about, set aside or not, and whether or not they repeat."""
    named = [name for name in table.names if Name(name).is_subject()]
    profiles = [Profile(column, codes) for codes, column in map(table.cells, [*table.aside_cells, *named])]
    return [profile.column.name for profile in profiles if profile.tells_subjects_apart()]


class Profile:
    """The values that a column really holds."""

    def __init__(self, column: Column, codes: Codes) -> None:
        self.column = column
        self.codes = codes if column.missing is None else codes[codes != column.missing]
        self.rows = len(self.codes)
        self.leads = column.position == 0 and len(codes) < TINY_TABLE
        known = column.known
        # Only integers that are close together have codes that go unused.
        spare = known.dtype.kind in "iu" and len(known) <= 256
        self.values = known[np.bincount(self.codes, minlength=len(known)) > 0] if spare else known
        self.distinct = len(self.values)
        self.whole = known.dtype.kind in "iu" and self.distinct > 0
        self.span = int(self.values[-1]) - int(self.values[0]) if self.whole else 0

    @cached_property
    def name(self) -> Name:
        return Name(self.column.name)

    def identifies(self) -> str | None:
        """Why the column names rows and does not describe them, if it does."""
        if self.distinct < 2 or self._are_groups():
            return None
        if self.column.kind == "text":
            return self._identifying_text()
        if self.column.declared == "nominal" and self.distinct >= max(8, 0.8 * self.rows):
            return "identifier"
        if not self.whole:
            return None
        by_values = not self._is_a_quantity()
        if by_values and self._counts_rows():
            return "row number"
        is_saved_index = self.column.declared == "index" and self.distinct > 2
        if is_saved_index or self.is_named_so() or (by_values and self._are_serial_numbers()):
            return "identifier"
        return None

    def _are_groups(self) -> bool:
        """Whether a bare noun such as `customer` stands above labels that recur over ten times on average."""
        recur = self._are_labels() and self.rows > 10 * self.distinct
        return recur and self.name.is_bare_noun() and self.name.is_subject()

    def _are_labels(self) -> bool:
        return self.whole or self.column.kind == "text"

    def is_no_outcome(self) -> bool:
        """Whether an identifier stands last. Labels that repeat are classes, unless named like `order_id`."""
        repeats = self.rows >= (1.25 if self.whole else 4) * self.distinct
        return bool(self.identifies()) and (not repeats or self.name.numbers_records())

    def tells_subjects_apart(self) -> bool:
        if self.identifies() in ("identifier", "row number"):
            return True
        return self._are_labels() and self.distinct >= FEWEST_SUBJECTS and self.name.is_subject()

    def may_identify(self) -> bool:
        """Whether integers rise like the numbers of records, or like amounts by which the rows are sorted."""
        if not self.whole or self.rows < 20 or self.distinct < 0.9 * self.rows or self._is_a_quantity():
            return False
        rising = np.mean(self.codes[1:] > self.codes[:-1])
        long = self.values[self.distinct // 2] >= 100_000
        return bool(rising == 1 or (long and rising > 0.7))

    def _is_a_quantity(self) -> bool:
        """Whether the name or the format says so, or the values are seconds, or finer, since 1970."""
        low, high = _EPOCH_SECONDS
        least, most = int(self.values[0]), int(self.values[-1])
        are_moments = any(low * scale <= least and most <= high * scale for scale in (1, 10**3, 10**6, 10**9))
        return are_moments or bool(self.column.unit) or self.name.is_quantity()

    def is_named_so(self) -> bool:
        """Whether the name is that of an identifier, and the values do not belie it."""
        rows, distinct = self.rows, self.distinct
        if not (distinct > 20 or distinct == rows or (distinct >= 10 and 2 * distinct >= rows)):
            return False
        if self.column.declared == "index" or self.name.is_identifier():
            return True
        return self.name.is_bare_noun() and 10 * distinct >= rows and (rows > 4 or self.leads)

    def _identifying_text(self) -> str | None:
        rows, distinct = self.rows, self.distinct
        if self.is_named_so():
            return "identifier"
        if distinct >= 5 and self._is_free_text():
            return "free text"
        if distinct >= 8 and distinct >= 0.9 * rows:
            return "identifier"
        if distinct == rows >= 3 and self.leads and (rows >= 5 or self._are_numbered_labels()):
            return "identifier"
        if (distinct >= 20 and 2 * distinct >= rows) or (distinct > 100 and 10 * distinct >= rows):
            return f"text with {distinct:,} different values"
        return None

    def _is_free_text(self) -> bool:
        """Whether most values are sentences that occur once, however many rows just say "no"."""
        spread = self.values[:: 1 + self.distinct // 100]
        if np.mean([text.count(" ") for text in spread]) < 3:
            return False
        return bool(np.count_nonzero(np.bincount(self.codes) == 1) >= 0.8 * self.distinct)

    def _counts_rows(self) -> bool:
        from_one = self.values[0] in (0, 1)
        fewest = 6 - int(self.values[0]) if from_one and self.leads else 10  # a first column may stop at 5
        if self.distinct < fewest or (self.distinct < self.rows and not from_one):
            return False
        if self.span % (self.distinct - 1):
            return False
        numbers = self.column.known[self.codes]
        steps = numbers[1:].astype(np.int64) - numbers[:-1].astype(np.int64)
        if self.distinct < self.rows:  # one number for several rows of the same subject
            many = self.distinct > FEW_VALUES and not self.name.is_period()
            return many and bool(((steps == 0) | (steps == 1)).all())
        step = abs(steps[0])
        # Rows may be counted in tens, but 900, 905, 910 under a name of its own is a setting that was swept.
        is_count = step == 1 or 0 <= self.values[0] <= step or self.name.is_blank()
        return bool((steps == steps[0]).all() and (steps[0] == 1 or (self.distinct >= 20 and is_count)))

    def _are_serial_numbers(self) -> bool:
        if self.distinct < max(10, 0.8 * self.rows):
            return False
        # Measurements that lie next to each other as often as these would also coincide.
        neighbours = np.count_nonzero(self.values[1:] - self.values[:-1] == 1)
        margin = min(14, self.rows - 1) if self.leads else min(28, max(14, self.rows - 1))
        if neighbours >= 6 * (self.rows - self.distinct) + margin:
            return True
        return self.name.is_blank() and self.may_identify()

    def _are_numbered_labels(self) -> bool:
        """Like p1, p2, p3."""
        stems = {text.rstrip("0123456789") for text in self.values}
        return len(stems) == 1 and "" not in stems

    def is_continuous(self) -> bool:
        """Whether numbers or dates are too various to serve as categories."""
        if not self.column.numeric or self.distinct <= 2 or self._are_groups():
            return False
        if self.whole and self.span <= SMALL_SPAN:
            # Readings such as 474 to 478 lie far from zero and, unlike codes, thin out at both ends.
            if self.distinct < 5 or self.values[0] < FAR_FROM_ZERO:
                return False
            counts = np.unique_counts(self.codes).counts
            return bool(counts.max() >= 5 * max(counts[0], counts[-1]))
        repeats = self.rows / self.distinct
        are_grades = self.whole and self.values[0] >= -SMALL_SPAN and self.values[-1] < FEW_VALUES
        return repeats < 4 or (self.distinct > SMALL_SPAN and not are_grades)

    def are_classes(self) -> bool:
        """Whether a decision's numbers are labels, which may be many."""
        if not self.is_continuous() or (self.whole and self.span <= SMALL_SPAN):
            return True
        numbered = self.whole and self.values[0] in (0, 1) and self.span < 1.5 * self.distinct
        repeats = self.rows / self.distinct
        return (numbered and repeats >= 4) or (self.whole and self.distinct <= 30 and repeats >= 10)
