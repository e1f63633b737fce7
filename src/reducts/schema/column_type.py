"""The schema of one column: what it is, and how its cells are read."""

from dataclasses import dataclass, fields


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnType:
    """`inference` finds it once, and `reading.read_cells` applies it to any cells, old or new."""

    kind: str = "text"  # text, number, date or boolean
    declared: str | None = None  # nominal, numeric or index, where the input or the user says so
    notation: str | None = None  # the date format or the decimal mark in which the cells are written
    grouped: bool = True  # whether the other mark may group thousands
    unit: str | None = None  # such as "kg" or "$"; "" for bare numbers; None if unknown, which takes any
    marks: tuple[str, ...] | None = None  # of a missing cell, in place of the usual ones
    also_missing: tuple[str, ...] = ()  # stray words that were found to stand for a missing cell
    any_case: bool = False  # whether text matches in any case
    lenient: bool = False  # whether `007`, `>100` and `(12.5)` are numbers, and `YES` is `yes`

    @property
    def type(self) -> ColumnType:
        """These fields alone, without the name and the values that a `Column` adds."""
        return ColumnType(**{name: getattr(self, name) for name in _FIELDS})

    @property
    def numeric(self) -> bool:
        """Whether the values are quantities, not names."""
        return self.kind in ("number", "date") and self.declared != "nominal"


_FIELDS = [item.name for item in fields(ColumnType)]
