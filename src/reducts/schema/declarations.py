"""What the file and the user say about columns, before any cell is looked at."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.column_type import ColumnType
from reducts.schema.source import Source
from reducts.schema.spelling import general_marks
from reducts.schema.table import locate, rejoined
from reducts.support.errors import InputError


class Declared:
    """For each position of a source, the type from which inference starts."""

    def __init__(self, source: Source, missing_values: Any = None, nominal: Sequence[int] = ()) -> None:
        self._usual = ColumnType(marks=general_marks(missing_values), notation=source.decimal)
        self._roles = source.declared | dict.fromkeys(nominal, "nominal")
        own = marks_by_position(missing_values, source.names)
        self._marks = dict.fromkeys(source.exact, self._usual.marks or ()) | own
        self._types: dict[Any, ColumnType] = {(None, self._usual.marks): self._usual}
        self.spelling_matters = {*nominal, *own}  # positions that need their text, not parsed numbers

    def __getitem__(self, position: int) -> ColumnType:
        """Columns that are declared alike get the very same object."""
        key = self._roles.get(position), self._marks.get(position, self._usual.marks)
        if key not in self._types:
            self._types[key] = replace(self._usual, declared=key[0], marks=key[1])
        return self._types[key]

    def by_marks(self, positions: NDArray[np.intp]) -> Iterator[tuple[Any, NDArray[np.intp]]]:
        """Each set of marks, and the indexes of the positions that have it."""
        if not self._marks:
            groups: dict[Any, Any] = {self._usual.marks: range(len(positions))} if len(positions) else {}
        else:
            groups = {}
            for index, position in enumerate(positions.tolist()):
                groups.setdefault(self[position].marks, []).append(index)
        return ((marks, np.array(indexes)) for marks, indexes in groups.items())

    @property
    def says_nothing(self) -> bool:
        """Whether no column has a role or marks of its own, so that an array can be taken as it is."""
        return not (self._roles or self._marks or self._usual.marks)


def marks_by_position(
    missing_values: Any, names: Sequence[str], *, skip_absent: bool = False
) -> dict[int, tuple[str, ...]]:
    """The marks of the columns that have their own, with those for all columns added."""
    if not isinstance(missing_values, Mapping):
        return {}
    general = general_marks(missing_values) or ()
    return {
        locate([str(name) if str(name) in names else name], names)[0]: general + (general_marks(marks) or ())
        for name, marks in missing_values.items()
        if name is not None and (not skip_absent or positions_among([name], names, ()))
    }


def positions_among(wanted: Any, names: Sequence[str], targets: Sequence[int]) -> list[int]:
    """Where the columns of an option stand. A wrong name is skipped, and reported when it is applied."""
    if wanted is None:
        return []
    attributes = [position for position in range(len(names)) if position not in targets]
    found = []
    for one in rejoined(wanted, names):
        with suppress(InputError, IndexError):
            is_position = isinstance(one, int | np.integer) and str(one) not in names
            found.append(attributes[one] if is_position else locate([str(one)], names)[0])
    return found
