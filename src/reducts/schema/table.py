"""The one form in which a table travels through the package."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.column_type import ColumnType
from reducts.schema.genotypes import Locus
from reducts.schema.source import Source
from reducts.support.arrays import Codes
from reducts.support.errors import InputError, unknown
from reducts.support.options import Piece


class Values(Sequence[Any]):
    """A sorted array as Python values, then None if there is a missing cell."""

    def __init__(self, known: NDArray[Any], missing: bool = False) -> None:
        self.known = known
        self.missing = missing

    def __len__(self) -> int:
        return len(self.known) + self.missing

    def __getitem__(self, code: Any) -> Any:
        if isinstance(code, slice):
            return list(self)[code]
        code = range(len(self))[code]
        return self.known.item(code) if code < len(self.known) else None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.known.tolist() + [None] * self.missing)

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 20 else f"<{len(self):,} values>"


@dataclass(frozen=True, eq=False)
class Column(ColumnType):
    """What the codes of one column stand for. Codes follow the order of the values; missing comes last."""

    name: str
    position: int  # 0-based, among the input's attributes
    values: Sequence[Any]  # by code; some codes may be unused. Of a binned column, the intervals as text
    missing: int | None = None  # the code of a missing cell
    continuous: bool = False  # whether it is a measurement, with too many values to serve as categories
    cuts: tuple[Any, ...] | None = None  # of a binned column; a value on a cut lies in the bin above
    centres: tuple[float, ...] = ()  # of a binned column, the middle value of each bin

    def but(self, **changes: Any) -> Column:
        """`dataclasses.replace` in a fifth of the time, for the columns of a wide table."""
        changed = object.__new__(Column)
        vars(changed).update(vars(self), **changes)
        return changed

    def holding(self, values: Values) -> Column:
        """The same column with other values."""
        return self.but(values=values, missing=len(values.known) if values.missing else None)

    @property
    def known(self) -> NDArray[Any]:
        """The values by code, without the missing one."""
        if isinstance(self.values, Values):
            return self.values.known
        return np.asarray(self.values[: self.missing])

    @property
    def numbers(self) -> NDArray[np.float64]:
        """The real value of each code of a numeric column, and NaN for the missing code."""
        known = np.array(self.centres) if self.cuts is not None else self.known.astype(np.float64)
        return known if self.missing is None else np.append(known, np.nan)


type Part = tuple[Codes, Column]  # one column, and its code in each row


def recoded(part: Part, known: NDArray[Any], lookup: NDArray[Any]) -> Part:
    """A column with fewer values. `lookup` has the new code of each old one, or `len(known)` for missing."""
    codes, column = part
    values = Values(known, column.missing is not None or bool((lookup == len(known)).any()))
    return np.append(lookup, len(known)).astype(codes.dtype)[codes], column.holding(values)


class Columns(Sequence[Column]):
    """Columns that are made when first asked for, since a table may have thousands."""

    def __init__(
        self,
        names: Sequence[str],
        positions: Sequence[int],
        make: Callable[[int], Column],
        stepwise: Any = False,
    ) -> None:
        self.stepwise = stepwise  # for all or for each: whether the values are consecutive small integers
        self.names = names
        self.positions = positions
        self._make = make
        self._made: dict[int, Column] = {}

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        if isinstance(index, range):
            return [self[i] for i in index]
        if index not in self._made:
            self._made[index] = self._make(index)
        return self._made[index]

    def __reduce__(self) -> Any:
        return tuple, (list(self),)


class DefaultNames(Sequence[str]):
    """x0, x1, and so on, as in scikit-learn."""

    def __init__(self, count: int) -> None:
        self._numbers = range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._numbers[index]
        return [f"x{i}" for i in chosen] if isinstance(chosen, range) else f"x{chosen}"

    def __iter__(self) -> Iterator[str]:
        return iter(self[:])


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTable:
    """Attributes with every distinct value, and a decision, as integer codes."""

    codes: Codes  # rows by attributes, C order: uint8, uint16 or uint32
    decisions: NDArray[np.int32]
    columns: Sequence[Column]
    target: Column
    row_numbers: Sequence[int]  # of each row in the user's input, from 0; a header is not a row
    set_aside: Mapping[str, str] = field(default_factory=dict)  # name -> reason
    notes: tuple[str, ...] = ()  # the other choices made in reading, a sentence each
    parts: tuple[Part, ...] = ()  # the columns of a decision that combines several
    header: Sequence[str] = ()  # the names of all the input's columns, where some are no attributes
    has_target: bool = True  # if not, each row is its own decision
    target_chosen: bool = True  # by the user or the file, and not for being the last column
    tells_apart: bool = False  # whether the decision is an identifier, so that its values name the rows
    missing: str | None = None  # "wildcard" if the format means a missing cell to match anything
    missing_values: Any = None  # the option with which the cells were read
    unlabelled: int = 0  # rows left out for want of a decision
    nominal: Sequence[str] = ()  # the columns that `read_table` was told to keep as categories
    measurements: Sequence[str] = ()  # the names of the continuous attributes
    aside_cells: Mapping[str, Part] = field(default_factory=dict)  # of `set_aside`, but for meta columns
    markers: Mapping[str, Locus] = frozendict()  # the columns that hold genotypes, by name
    source: Source | None = None  # for writing cells as they were written

    @property
    def names(self) -> Sequence[str]:
        """The name of each attribute."""
        return self.columns.names if isinstance(self.columns, Columns) else [c.name for c in self.columns]

    @property
    def positions(self) -> Sequence[int]:
        """The position of each attribute among the input's attributes."""
        columns = self.columns
        return columns.positions if isinstance(columns, Columns) else [c.position for c in columns]

    @property
    def outcomes(self) -> list[Any]:
        """Each `Part` that makes up the decision: none, one or several."""
        return list(self.parts) or [(self.decisions, self.target)] * self.has_target

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of those columns."""
        return tuple(column.name for _, column in self.outcomes)

    def locate(self, wanted: Any) -> list[int]:
        """The columns of `codes` that a user means by one name or several."""
        index_of = {name: index for index, name in enumerate(self.names)}
        names = self.spell(wanted)
        for name in names:
            if name not in index_of:
                role = f"set aside ({self.set_aside[name]})" if name in self.set_aside else "the decision"
                raise InputError(f"column {name!r} is {role}")
        return [index_of[name] for name in names]

    def spell(self, wanted: Any) -> list[str]:
        """The exact names of the input's columns that a user means, attributes or not."""
        header = list(self.header or self.names)
        header += sorted({*self.targets, *self.set_aside}.difference(header))
        wanted = rejoined(wanted, header)
        attributes = [name for name in header if name not in self.targets]
        return [
            attributes[locate(one, attributes)[0]] if isinstance(one, int | np.integer) else header[position]
            for one, position in zip(one_or_several(wanted), locate(wanted, header), strict=True)
        ]

    def spell_labels(self, wanted: Any) -> list[str]:
        """`spell`, but as in pandas a column labelled 1 wins over the column at position 1."""
        if not (given := one_or_several(wanted)):
            return []
        names = set(self.names)
        return self.spell(
            [str(one) if str(one) in names else one for one in rejoined(given, self.header or self.names)]
        )

    def cells(self, wanted: Any) -> Part:
        """One column, whether it is an attribute or set aside."""
        (name,) = self.spell([wanted])
        if name in self.aside_cells:
            return self.aside_cells[name]
        (j,) = self.locate([name])
        return self.codes[:, j], self.columns[j]

    def only_rows(self, rows: Any) -> DecisionTable:
        """Some rows, such as a fold. The columns and their codes stay, so some codes go unused."""
        return replace(
            self,
            codes=self.codes[rows],
            decisions=self.decisions[rows],
            row_numbers=np.asarray(self.row_numbers)[rows],
            parts=tuple((codes[rows], column) for codes, column in self.parts),
            aside_cells={name: (codes[rows], column) for name, (codes, column) in self.aside_cells.items()},
            source=None,
        )

    def without(self, reasons: Mapping[str, str]) -> DecisionTable:
        """The table with some attributes set aside, each by its exact name and with the reason."""
        if not reasons:
            return self
        names = self.names
        kept = [j for j, name in enumerate(names) if name not in reasons]
        gone = [j for j, name in enumerate(names) if name in reasons]
        cells = zip(self.codes.T[gone], (self.columns[j] for j in gone), strict=True)
        codes = self.codes.take(kept, axis=1)
        return replace(
            self,
            codes=codes if codes.itemsize == 1 else codes.astype(np.min_scalar_type(codes.max(initial=0))),
            columns=chosen_columns(self, kept, self.columns.__getitem__),
            header=self.header or names,
            set_aside={**self.set_aside, **reasons},
            aside_cells={**self.aside_cells, **{column.name: (line, column) for line, column in cells}},
            measurements=[name for name in self.measurements if name not in reasons],
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"source": None}  # It may be a file that is mapped into this process.

    def __repr__(self) -> str:
        rows, width = self.codes.shape
        return f"<DecisionTable: {rows:,} rows, {width:,} attributes, decision {self.target.name!r}>"


def chosen_columns(table: DecisionTable, kept: Sequence[int], make: Callable[[int], Column]) -> Columns:
    names, positions = table.names, table.positions
    if len(kept) < len(names):
        names, positions = [names[j] for j in kept], [positions[j] for j in kept]
    return Columns(names, positions, lambda i: make(kept[i]))


def rejoined(wanted: Any, names: Sequence[str]) -> list[Any]:
    """The wanted columns, with an argument such as `Weight, kg` whole again if that is a column's name."""
    given = one_or_several(wanted)
    if not any(isinstance(one, Piece) for one in given):
        return given
    known, found = set(map(str.casefold, names)), []
    for one in given:
        if not isinstance(one, Piece) or one.argument.casefold() not in known:
            found.append(one)
        elif one.is_first:
            found.append(one.argument)
    return found


def locate(wanted: Any, names: Sequence[str]) -> list[int]:
    """Where each wanted name stands among `names`, in any case if that is unambiguous.

    A Python integer is a 0-based position, and a string of digits that is no name is a 1-based number.
    """
    exact = {name: position for position, name in enumerate(names)}
    return [
        exact[name] if isinstance(name, str) and name in exact else _locate_loosely(name, names)
        for name in rejoined(wanted, names)
    ]


def _locate_loosely(wanted: Any, names: Sequence[str]) -> int:
    if isinstance(wanted, bool | np.bool_):
        raise InputError("give columns by name or position, not as a mask of True and False")
    text = str(wanted).strip().casefold()
    if isinstance(wanted, int | np.integer) and 0 <= wanted < len(names):
        return int(wanted)
    alike = [position for position, name in enumerate(names) if name.casefold() == text]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(f"column {wanted!r} could be {' or '.join(repr(names[i]) for i in alike)}")
    if text.isdecimal():
        if 1 <= int(text) <= len(names) and isinstance(wanted, str):
            return int(text) - 1
        raise InputError(f"there is no column {wanted}; the table has {len(names):,}")
    raise unknown("column", wanted, names)


def one_or_several(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def select(items: Sequence[Any], chosen: Sequence[int]) -> Sequence[Any]:
    return items if len(chosen) == len(items) else [items[i] for i in chosen]


def listed(names: Sequence[Any], most: int = 4) -> str:
    """A few names for a sentence."""
    rest = len(names) - most
    return ", ".join(map(repr, names[:most])) + (f" and {rest:,} more" if rest > 0 else "")
