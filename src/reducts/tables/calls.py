"""In a plain table whose decision names the rows: which columns hold genotypes, and which calls failed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, NoReturn

import numpy as np

from reducts.schema.genotypes import (
    HETEROZYGOTES,
    NO_CALLS,
    Genotype,
    Locus,
    alleles_of,
    genotype,
    spelled,
    written_alleles,
)
from reducts.schema.table import Column, DecisionTable, chosen_columns, listed, recoded
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword

# The alleles behind each letter: of bases, and of a cross between the parents A and B.
_ALPHABETS = (frozendict(zip("ACGT", "ACGT", strict=True)) | HETEROZYGOTES, frozendict(A="A", B="B", H="AB"))
_SURE_LETTERS = frozenset("ACGTBH")  # The others also stand for yes, male, small or west.
_SHORTEST_FRAGMENT = 40  # bases. Beside sizes like this, the allele 0 is one that did not amplify.
_DOSAGES = frozenset({0, 1, 2})
_DOSAGE_MARKS = (-1, -9, 9, -99, 99, -999)


class _Calls(NamedTuple):
    """A column's distinct texts as genotypes."""

    known: np.ndarray  # the genotypes, spelled and sorted
    lookup: np.ndarray  # for each text, its place among those, or one beyond them if it has failed
    is_sure: bool  # if not, these letters are calls only where other columns hold calls
    doubt: str | None  # a text that may stand for a failed call
    strays: bool  # whether some texts are no calls at all


def has_genotypes(table: DecisionTable) -> bool:
    """Whether some column holds only calls, and a heterozygote among them."""
    texts = (tuple(column.known) for column in table.columns if column.kind == "text")
    found = (calls for own in set(texts) if (calls := _read(own, None)) and not calls.strays)
    return any(calls.is_sure and len(alleles_of(call)) > 1 for calls in found for call in calls.known)


def with_calls(table: DecisionTable, leave: Collection[str], with_dosages: bool) -> DecisionTable:
    """The table with one spelling for each genotype, and its failed calls missing.

    Columns of 0, 1 and 2 become markers only `with_dosages`, since counts and grades look the same.
    """
    columns = {j: column for j, column in enumerate(table.columns) if column.name not in leave}
    read = cache(_read)  # The columns of a wide table mostly share their texts.
    found = {
        j: calls
        for j, column in columns.items()
        if column.kind == "text" and (calls := read(tuple(column.known), column.marks))
    }
    if not any(calls.is_sure and not calls.strays for calls in found.values()):
        found = {}
    for column in columns.values():
        if column.kind == "text" and column.marks is None and _is_dash_among_letters(column):
            _refuse_mark("-", column, "among letters")
    for j, calls in found.items():
        if calls.doubt is not None and columns[j].marks is None:
            _refuse_mark(calls.doubt, columns[j], "among genotypes")
    found = {j: calls for j, calls in found.items() if not calls.strays}
    dosages = _dosages(table, columns)
    if not (markers := sorted([*found, *(dosages if with_dosages else ())])):
        return table
    codes, original, changed = table.codes.copy(), table.columns, {}
    for j, calls in found.items():
        codes[:, j], changed[j] = recoded((codes[:, j], columns[j]), calls.known, calls.lookup)
    return replace(
        table,
        codes=codes,
        columns=chosen_columns(table, range(len(original)), lambda j: changed.get(j) or original[j]),
        markers=dict.fromkeys((columns[j].name for j in markers), Locus()),
        notes=(*table.notes, *_notes([(columns[j], changed[j], calls) for j, calls in found.items()])),
    )


def _read(texts: tuple[str, ...], marks: tuple[str, ...] | None) -> _Calls | None:
    """None unless most of the texts are calls in one notation."""
    present = {text: text.upper() for text in texts if text.upper() not in NO_CALLS and text.strip("-")}
    alleles = {text: found for text, upper in present.items() if (found := written_alleles(upper))}
    is_sure = bool(alleles)
    if _are_sizes(alleles.values()):  # A homozygote may have its one size written once.
        alleles |= {text: [text] for text in present if text.isdecimal()}
    for alphabet in _ALPHABETS:
        letters = {text: list(alphabet[upper]) for text, upper in present.items() if upper in alphabet}
        if letters and (alleles or len(letters) == len(present)):
            alleles, is_sure = alleles | letters, is_sure or not _SURE_LETTERS.isdisjoint(present.values())
            break
    strays = [text for text in present if text not in alleles]
    is_yes_or_no = not is_sure and {text.upper() for text in texts} <= {"Y", "N"} and "Y" in present.values()
    if not texts or is_yes_or_no or len(strays) > min(1, len(alleles) - 1) + (not present):
        return None
    alleles |= {text: ["-"] for text in texts if not text.strip("-")}
    failing = {*(marks or ()), *["0", "00", "000"] * _are_sizes(alleles.values())}
    calls = [genotype(alleles.get(text, ()), failing) for text in texts]
    dashed = [text for text, call in zip(texts, calls, strict=True) if "-" in call]
    if not present and dashed:  # With no letter beside it, a dash is a negative test.
        return None
    doubt = "-" if dashed else next(iter(strays), None)
    return _Calls(*_numbered(calls, alleles.values()), is_sure, doubt, bool(strays))


def _are_sizes(written: Collection[list[str]]) -> bool:
    return any(one.isdecimal() and int(one[:5]) >= _SHORTEST_FRAGMENT for call in written for one in call)


def _is_dash_among_letters(column: Column) -> bool:
    """Of any alphabet, such as the A, B, C, D and H of a cross with dominant markers."""
    others = set(column.known) - {"-"}
    return 2 <= len(others) < len(column.known) and all(len(text) == 1 and text.isalpha() for text in others)


def _numbered(calls: list[Genotype], written: Collection[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    ploidy = max(map(len, written), default=1)
    known = sorted({spelled(call, ploidy) for call in calls if call})
    codes = {text: code for code, text in enumerate(known)}
    return np.array(known, object), np.array([codes.get(spelled(c, ploidy), len(known)) for c in calls])


def _dosages(table: DecisionTable, columns: dict[int, Column]) -> list[int]:
    """The columns that hold only 0, 1 and 2. A number that such tables write for a failed call is refused."""
    held = {j: _held(table, j) for j, column in columns.items() if column.known.dtype.kind in "iu"}
    for mark in _DOSAGE_MARKS:
        alike = {j: values for j, values in held.items() if values <= _DOSAGES | {mark}}
        marked = [j for j, values in alike.items() if mark in values and columns[j].marks is None]
        # One count may well reach 9, and -1, 0, 1 is another way to write dosages.
        if len(marked) > (mark > 0) and any(2 in values for values in alike.values()):
            _refuse_mark(str(mark), columns[marked[0]], "among 0, 1 and 2")
    return [j for j, values in held.items() if values <= _DOSAGES]


def _held(table: DecisionTable, j: int) -> set[int]:
    known = table.columns[j].known
    return set(known[np.bincount(table.codes[:, j], minlength=len(known))[: len(known)] > 0].tolist())


def _refuse_mark(mark: str, column: Column, where: str) -> NoReturn:
    raise InputError(
        f"{mark!r} {where}, as in {column.name!r}, could be a failed call or a value; "
        f"say which with {keyword('missing_values', mark)} or {keyword('missing_values', '?')}"
    )


def _notes(read: Sequence[tuple[Column, Column, _Calls]]) -> list[Note]:
    """For columns as written and as read. The note's kind says whether any different cells became equal."""
    failed = {text for written, _, calls in read for text in written.known[calls.lookup == len(calls.known)]}
    if not failed and not any("/" in text for _, _, calls in read for text in calls.known):
        return []
    merges = any(len(column.values) < len(written.values) for written, column, _ in read)
    failures = f", and a call such as {listed(sorted(failed))} has failed" if failed else ""
    sentence = (
        f"Read {counted(len(read), 'column')} as genotypes: the order of alleles does not count{failures} "
        f"({keyword('as_is', True)} compares cells as written)."
    )
    return [Note("merged_genotypes" if merges else "genotypes", sentence)]
