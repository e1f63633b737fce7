"""What a column's name says about its cells."""

import re

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|#")
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "postal"}
_ID_WORDS |= {"idx", "rowid", "rownames", "unnamed", "ssn", "isbn", "mrn"}
_ID_ENDINGS = {"no", "nr", "num", "number", "code", "key", "#"}
_PEOPLE = {"patient", "subject", "participant", "respondent", "customer", "employee", "student"}
_RECORDS = {"account", "invoice", "ticket", *_PEOPLE}
_SUBJECTS = {"client", "user", "person", "animal", "donor", "worker", "speaker", *_RECORDS}
_NOUNS = {"row", "obs", "serial", "phone", "telephone", "index", "case", "record", "sample", *_RECORDS}
_NUMBERED = {"order", "sl", "s", "name", *_ID_WORDS, *_NOUNS, *_ID_ENDINGS}  # before an ending: order_no
_RUN_TOGETHER = re.compile(
    r"(user|patient|customer|client|subject|order|item|sample|record|person|emp|case|p)id"
)
_QUANTITIES = {
    *("time", "timestamp", "datetime", "date", "year", "age", "duration", "price", "cost", "amount"),
    *("salary", "revenue", "sales", "balance", "population", "area", "size", "weight", "height", "length"),
    *("distance", "volume", "score", "temperature", "dose", "total", "bytes", "views", "income"),
    *("budget", "gross", "profit", "fee", "wage", "wages", "spend", "debt", "turnover", "epoch", "seconds"),
}
_PERIODS = {"minute", "hour", "day", "week", "month", "quarter", "period", "step", "cycle", "round", "wave"}


class Name:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, [word.lower() for word in _WORDS.findall(text)]

    def is_blank(self) -> bool:
        """Like `x3`, which a column without a name gets."""
        return self.words in ([], ["x"])

    def is_quantity(self) -> bool:
        return not _QUANTITIES.isdisjoint(self.words)

    def is_period(self) -> bool:
        return not _PERIODS.isdisjoint(self.words)

    def is_identifier(self) -> bool:
        """Like `patient_id`, `order_no` or `caseid`."""
        if not (words := self.words):
            return False
        numbered = len(words) > 1 and words[-1] in _ID_ENDINGS and words[0] in _NUMBERED
        return numbered or bool({words[0], words[-1]} & _ID_WORDS or _RUN_TOGETHER.fullmatch(words[-1]))

    def is_bare_noun(self) -> bool:
        """Like `customer` or `code`, which categories go by too. `sample2` is one column of several."""
        is_noun = len(self.words) == 1 and self.words[0] in {"name", *_NOUNS, *_ID_ENDINGS}
        return is_noun and not re.search(r"[a-z][-_ ]?\d", self.text, re.IGNORECASE)

    def is_subject(self) -> bool:
        """Whether it says whom a row is about, as `speaker` and `id` do, and `class_id` does not."""
        rest = set(self.words) - _ID_WORDS - _ID_ENDINGS - {"name"}
        if not rest:
            return not _ID_WORDS.isdisjoint(self.words)
        return len(rest) == 1 and (rest <= _SUBJECTS or _RUN_TOGETHER.fullmatch(self.words[-1]) is not None)

    def numbers_records(self) -> bool:
        """Whether it is the identifier of a subject or a record, and so of no class."""
        return self.is_subject() or (self.is_identifier() and not {"order", *_NOUNS}.isdisjoint(self.words))
