"""Which columns name rows, which measure them, and which sort them into categories."""

import re

import numpy as np

from reducts.schema.table import Codes, Column

SMALL_SPAN = 10  # integers this close together are categories, however few the rows
FEW_VALUES = 21  # as many as grades from 0 to 20

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|#")
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "postal"}
_ID_ENDINGS = {"no", "nr", "num", "number", "code", "key", "#"}
_ID_NAMES = {
    *("idx", "row", "rownames", "rowid", "unnamed", "obs", "serial", "phone", "telephone", "ssn", "isbn"),
    *("mrn", "patient", "subject", "participant", "respondent", "customer", "employee", "student"),
    *("account", "invoice", "ticket"),
}
_VAGUE_NAMES = {"index", "case", "record", "name", "sample", *_ID_ENDINGS}  # categories go by these too
_NUMBERED = {"order", "sl", "s", *_ID_WORDS, *_ID_NAMES, *_VAGUE_NAMES}  # before an ending, as in order_no
_RUN_TOGETHER = re.compile(
    r"(user|patient|customer|client|subject|order|item|sample|record|person|emp|case|p)id"
)
_QUANTITIES = {
    *("time", "timestamp", "datetime", "date", "year", "age", "duration", "price", "cost", "amount"),
    *("salary", "revenue", "sales", "balance", "population", "area", "size", "weight", "height", "length"),
    *("distance", "volume", "score", "temperature", "dose", "total", "bytes", "views", "income"),
}


class Profile:
    """The values that a column really holds."""

    def __init__(self, column: Column, codes: Codes) -> None:
        self.column = column
        self.words = [word.lower() for word in _WORDS.findall(column.name)]
        self.codes = codes if column.missing is None else codes[codes != column.missing]
        self.rows = len(self.codes)
        known = column.known
        # Only integers that are close together have codes that go unused.
        spare = known.dtype.kind in "iu" and len(known) <= 256
        self.values = known[np.bincount(self.codes, minlength=len(known)) > 0] if spare else known
        self.distinct = len(self.values)
        self.whole = known.dtype.kind in "iu" and self.distinct > 0
        self.span = int(self.values[-1]) - int(self.values[0]) if self.whole else 0

    def identifies(self) -> str | None:
        """Why the column names rows and does not describe them, if it does."""
        if self.distinct < 2 or not (self.whole or self.column.kind == "text"):
            return None
        if self.column.kind == "text":
            return self._identifying_text()
        by_values = not _QUANTITIES.intersection(self.words)
        if by_values and self._counts_rows():
            return "row number"
        is_saved_index = self.column.declared == "index" and self.distinct > 2
        if is_saved_index or self._is_named_so() or (by_values and self._are_serial_numbers()):
            return "identifier"
        return None

    def _is_named_so(self) -> bool:
        """Whether the name is that of an identifier, and the values do not belie it."""
        rows, distinct, words = self.rows, self.distinct, self.words
        if not (distinct > 20 or distinct == rows or (distinct >= 10 and 2 * distinct >= rows)):
            return False
        if self.column.declared == "index":
            return True
        if not words:
            return False
        if len(words) == 1 and words[0] in _ID_NAMES | _VAGUE_NAMES:
            one_of_many = re.search(r"[a-z][-_ ]?\d", self.column.name, re.IGNORECASE)  # sample1, sample2
            seldom_repeats = 10 * distinct >= rows and (rows > 4 or self.column.position == 0)
            return not one_of_many and (words[0] in _ID_NAMES or seldom_repeats)
        numbered = words[-1] in _ID_ENDINGS and words[0] in _NUMBERED
        return numbered or bool({words[0], words[-1]} & _ID_WORDS or _RUN_TOGETHER.fullmatch(words[-1]))

    def _identifying_text(self) -> str | None:
        rows, distinct = self.rows, self.distinct
        if self._is_named_so():
            return "identifier"
        if distinct >= 5 and self._is_free_text():
            return "free text"
        if distinct >= 8 and distinct >= 0.9 * rows:
            return "identifier"
        if distinct == rows >= 3 and self.column.position == 0 and (rows >= 5 or self._are_numbered_labels()):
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
        from_one = self.column.position == 0 and self.values[0] in (0, 1)
        fewest = 6 - int(self.values[0]) if from_one else 10  # a first column need only count to 5
        if self.distinct < fewest or (self.distinct < self.rows and not from_one):
            return False
        if self.span % (self.distinct - 1):
            return False
        numbers = self.column.known[self.codes]
        steps = numbers[1:].astype(np.int64) - numbers[:-1].astype(np.int64)
        if self.distinct < self.rows:  # one number for several rows of the same subject
            return self.distinct > FEW_VALUES and bool(((steps == 0) | (steps == 1)).all())
        return bool((steps == steps[0]).all()) and (steps[0] == 1 or self.distinct >= 20)

    def _are_serial_numbers(self) -> bool:
        if self.distinct < max(10, 0.8 * self.rows):
            return False
        # Measurements that lie next to each other as often as these would also coincide.
        neighbours = np.count_nonzero(self.values[1:] - self.values[:-1] == 1)
        margin = min(14, self.rows - 1) if self.column.position == 0 else min(28, max(14, self.rows - 1))
        if neighbours >= 6 * (self.rows - self.distinct) + margin:
            return True
        if self.rows < 20 or self.distinct < 0.9 * self.rows:
            return False
        if self.values[0] >= 10**8 and len(str(self.values[0])) == len(str(self.values[-1])):
            return True  # account and telephone numbers
        if self.column.position != 0:
            return False
        rising = np.mean(self.codes[1:] > self.codes[:-1])
        long = self.values[self.distinct // 2] >= 100_000
        return bool(rising == 1 or (long and rising > 0.7))

    def _are_numbered_labels(self) -> bool:
        """Like p1, p2, p3."""
        stems = {text.rstrip("0123456789") for text in self.values}
        return len(stems) == 1 and "" not in stems

    def is_continuous(self) -> bool:
        """Whether numbers or dates are too various to serve as categories."""
        if not self.column.numeric or self.distinct <= 2 or (self.whole and self.span <= SMALL_SPAN):
            return False
        repeats = self.rows / self.distinct
        if self.whole and self.values[0] >= -SMALL_SPAN and self.values[-1] < 32:
            return repeats < (4 if self.span < FEW_VALUES else 20)
        return repeats < 4 or self.distinct > SMALL_SPAN

    def are_classes(self) -> bool:
        """Whether a decision's numbers are labels, which may be many."""
        if not self.is_continuous():
            return True
        numbered = self.whole and self.values[0] in (0, 1) and self.span < 1.5 * self.distinct
        repeats = self.rows / self.distinct
        return (numbered and repeats >= 4) or (self.whole and self.distinct <= 30 and repeats >= 10)
