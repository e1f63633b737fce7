"""The options that say how to read a table: its file, its cells and its columns."""

import codecs
import csv
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import ColumnNames, comma_separated, option, option_group

BINNINGS = ("supported", "discernibility", "frequency", "width", "mdlp")
USUAL_BINS = 3  # of equal frequency or width
MOST_BINS = 250
FILE_OPTIONS = ("table", "query", "sheet", "header", "header_row", "decimal", "encoding", "transpose")


def _names(help: str) -> Any:
    return option(None, help, list[str], metavar="COLUMNS", parse=comma_separated)


def _parse_marks(typed: Sequence[str]) -> list[str] | dict[str | None, list[str]]:
    """The marks, or if some are written COLUMN=MARK, those of each column, with the others under None."""
    marks: dict[str | None, list[str]] = {}
    for item in comma_separated(typed):
        column, equals, mark = item.partition("=")
        key, mark = (column.strip(), mark) if column and equals else (None, item)
        marks.setdefault(key, []).append(mark)
    return marks if marks.keys() - {None} else marks.get(None, [])


def _known_encoding(name: Any) -> str:
    try:
        "a".encode(name)  # Unlike a look-up, this refuses codecs such as base64.
    except (LookupError, TypeError, UnicodeError) as error:
        raise InputError(
            f"{keyword('encoding')} must name an encoding such as cp1250, not {name!r}"
        ) from error
    return codecs.lookup(name).name


def _parse_cuts(typed: Sequence[str]) -> dict[str, list[str]]:
    pairs = [text.rpartition("=") for text in typed]
    if not all(name for name, _, _ in pairs):
        raise InputError("write cuts as COLUMN=CUT,CUT, for example --cuts age=18,65")
    return {name: next(csv.reader([cuts]), []) for name, _, cuts in pairs}


@option_group
class Reading:
    """How the table is read."""

    table: str | None = option(None, "The table or view of a database.", str, metavar="NAME")
    query: str | None = option(
        None, "A SELECT statement that gives the rows of a database.", str, metavar="SQL"
    )
    sheet: str | int | None = option(None, "The sheet of a workbook: its name, or its number from 1.", str)
    header: bool | None = option(None, "Whether the first row holds the names. Detected by default.", bool)
    header_row: int | None = option(
        None, "The row that holds the names, counted from 1. Rows above it are skipped.", int, minimum=1
    )
    decimal: str | None = option(None, "The decimal mark. Detected by default.", str, choices=(".", ","))
    encoding: str | None = option(
        None,
        "The encoding of a text file, such as cp1250. By default Unicode, else Windows-1252.",
        str,
        convert=_known_encoding,
    )
    transpose: bool = option(False, "The file has one row for each column, as marker tables do.", bool)
    missing_values: Iterable[Any] | float | None = option(
        None,
        "Which cells are missing, besides empty ones: marks such as -99, in place of ? and NA, or age=-1 for "
        "one column.",
        list[str],
        metavar="MARKS",
        parse=_parse_marks,
    )
    nominal: ColumnNames | None = _names(
        "Read these columns as categories, though they look like numbers or identifiers."
    )
    ignore: ColumnNames | None = _names("Leave these columns out.")
    numeric: ColumnNames | None = _names(
        "Read these columns as measurements, though they look like codes or identifiers."
    )
    binning: str | None = option(
        None, "How to place cuts. By default supported, or frequency with --bins.", str, choices=BINNINGS
    )
    bins: int | None = option(
        None, "The most intervals for a continuous column.", int, minimum=2, maximum=MOST_BINS
    )
    cuts: Mapping[str, Sequence[Any]] | None = option(
        None, "Your own cuts, as in age=18,65.", list[str], metavar="COLUMN=CUTS", parse=_parse_cuts
    )
    as_is: bool = option(False, "Take each distinct value as a category: no bins, nothing set aside.", bool)
    ignore_case: bool = option(False, "Merge values that differ only by case.", bool)
    min_call_rate: float | None = option(
        None,
        "Leave out markers with a call in less than this share of the samples.",
        float,
        minimum=0,
        maximum=1,
    )
    min_allele_frequency: float | None = option(
        None,
        "Leave out markers whose second commonest allele is rarer than this.",
        float,
        minimum=0,
        maximum=0.5,
    )
    homozygous_only: bool = option(False, "Count heterozygous calls as failed, for inbred lines.", bool)
    no_target: bool = option(False, "There is no decision: tell all distinct rows apart.", bool)

    # A line of separators alone is usually a spacer. Among rows to predict, dropping it would shift the rest.
    keeps_empty_rows: bool = False
    kept_columns: Sequence[str | int] = ()  # those that other options ask for, which are never set aside
    header_names: Sequence[str] = ()  # the names that options give, by which the header is found

    @property
    def changes_nothing(self) -> bool:
        """Whether every column is to stay as it is."""
        return (
            self.as_is
            and self.ignore is self.numeric is self.nominal is self.cuts is None
            and self.min_call_rate is self.min_allele_frequency is None
            and not (self.ignore_case or self.homozygous_only)
        )
