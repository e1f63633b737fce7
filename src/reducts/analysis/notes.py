"""The notes on a result: the choices made in reading its table, and how a correct answer can mislead."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from reducts.analysis.result import Reduct
from reducts.discretize.binned import Binned
from reducts.discretize.chance import ODDS, agreement
from reducts.problem.posing import relation_of
from reducts.problem.question import flags_of, names_of
from reducts.problem.supported_options import EQUAL_CELLS
from reducts.relations.relation import Subset, without
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Positions
from reducts.support.notes import Note, keyword, listed
lazy from reducts.relations.equality.rows import Rows

_MOST_EXAMINED = 64  # columns with missing cells, at one scan each
FEW_UNDECIDED = 0.05  # of the rows: so few contradictions may be mistakes in the table
_NOTICEABLE = 0.005  # of the rows


def on_reading(binned: Binned) -> tuple[Note, ...]:
    """For a result that has no fields for the columns that were set aside or binned."""
    return *on_set_aside(binned.table.set_aside), *on_bins(binned.bins)


def on_set_aside(set_aside: Mapping[str, str]) -> list[Note]:
    """A note for each reason."""
    by_reason = defaultdict(list)
    for name, reason in set_aside.items():
        by_reason[reason].append(name)
    return [
        Note("set_aside", f"Set aside ({reason}): {listed(names)}.") for reason, names in by_reason.items()
    ]


def on_bins(bins: Mapping[str, Sequence[object]]) -> list[Note]:
    notes = []
    if cut := [name for name in bins if bins[name]]:
        meaning = "Rows are compared by the intervals in which their values lie."
        notes.append(Note("binned", f"Binned: {listed(cut)}. {meaning}"))
    if uncut := [name for name in bins if not bins[name]]:
        notes.append(Note("uncut", f"Left uncut, since no cut stands out from chance: {listed(uncut)}."))
    return notes


def with_caveats(notes: tuple[str, ...], binned: Binned, result: Reduct) -> tuple[str, ...]:
    """The notes, then the warnings about an answer on this table. These take several passes over the rows."""
    if result.stop_reason == "interrupted":
        return notes
    table, found = binned.as_table(), [_cut_further(binned, result), _borrows_cuts(binned, result)]
    if table.has_target and result.attributes and not table.tells_apart:
        found += _gives_the_outcome(result), _unlearnt(table, result)
        has_all_rows = len(table.codes) == result.rows  # An engine's table is a sample.
        if has_all_rows and result.criterion == "positive" and EQUAL_CELLS.allows(result.goal):
            answer = flags_of(table, result.attributes)
            found += _relies_on_missing(table, answer), _for_contradictions(table, answer, result)
    return *notes, *filter(None, found)


def _cut_further(binned: Binned, result: Reduct) -> Note | None:
    if result.full_dependency < 1 or binned.record is None or not (exact := binned.record.exact):
        return None
    found = f"{binned.table.target.name} follows exactly from {listed(exact)} in these rows"
    return Note("exact", f"{found}, so the intervals are as fine as it takes to decide every row.")


def _borrows_cuts(binned: Binned, result: Reduct) -> Note | None:
    """Gives the cuts, if the columns would get others that decide fewer rows when read by themselves."""
    goal, names, bins = result.goal, result.attributes, result.bins
    if result.tolerances or (alone := binned.cut_alone(names)) is None:
        return None
    # On an engine the table is a sample, so both counts are made on it.
    in_table = relation_of(binned, goal).positive(flags_of(binned.table, names))
    if (lost := (in_table - relation_of(alone, goal).full_positive) / len(binned.codes)) < _NOTICEABLE:
        return None
    cuts = "; ".join(f"{name}={','.join(map(str, bins[name]))}" for name in names if bins.get(name))
    sentence = (
        f"These columns need the cuts that they got in the whole table: cut by themselves, they leave "
        f"another {lost:.1%} of the rows undecided. Give {keyword('cuts')} these: {cuts}."
    )
    return Note("borrowed_cuts", sentence)


def _gives_the_outcome(result: Reduct) -> Note | None:
    if len(result.attributes) > 1 or result.dependency < 1 or result.columns == 1:
        return None
    [name] = result.attributes
    remedy = f"If it is derived from {result.target}, {keyword('ignore')} removes it."
    return Note("leak", f"{name} alone gives {result.target} for every row. {remedy}")


def _unlearnt(table: DecisionTable, result: Reduct) -> Note | None:
    """Tells a true dependency that no model picks up, such as a list of codes, from memorised noise."""
    if result.evidence is None or result.evidence.informative or result.dependency < 1:
        return None
    if not EQUAL_CELLS.allows(result.goal):
        return None
    distinct = Rows(table.codes, table.decisions).first  # Copies of a row would agree under any columns.
    codes, decisions = table.codes[distinct][:, table.locate(result.attributes)], table.decisions[distinct]
    subsets = math.log(math.comb(result.columns, len(result.attributes)))
    if agreement(Rows(codes, decisions).merged, decisions) < ODDS + subsets:
        return None
    return Note(
        "unlearnt",
        f"Too many rows agree for this dependency to be luck, but a model could not learn it. It gives "
        f"{result.target} for the values that occur here, and says nothing of new ones.",
    )


def _relies_on_missing(table: DecisionTable, answer: Subset) -> Note | None:
    """Names the columns in which nothing but a missing cell tells a decided row from one of another class."""
    members = answer.nonzero()[0].tolist()
    incomplete = [at for at, member in enumerate(members) if table.columns[member].missing is not None]
    if not incomplete:
        return None
    codes, everything = table.codes.take(members, axis=1), np.ones(len(members), np.bool_)
    rows, names = Rows(codes, table.decisions), []
    decided = rows.positive_region(everything)
    for at in incomplete[:_MOST_EXAMINED]:
        column, blocks = table.columns[members[at]], rows.blocks(without(everything, at))
        missing = codes[:, at] == column.missing
        sides = (missing, ~missing), (~missing, missing)
        if any((own & decided & _is_opposed(blocks, table.decisions, other)).any() for own, other in sides):
            names.append(column.name)
    if not names:
        return None
    remedy = f"{keyword('missing', 'wildcard')} lets a missing cell match any value."
    return Note(
        "missing", f"Some rows are told apart only because a cell is missing, in {listed(names)}. {remedy}"
    )


def _is_opposed(blocks: Positions, decisions: Positions, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each row, whether one of the flagged rows of its block has another decision."""
    lowest, highest = np.full(len(blocks), decisions.max()), np.zeros(len(blocks), decisions.dtype)
    np.minimum.at(lowest, blocks[among], decisions[among])
    np.maximum.at(highest, blocks[among], decisions[among])
    return (lowest[blocks] < decisions) | (highest[blocks] > decisions)


def _for_contradictions(table: DecisionTable, answer: Subset, result: Reduct) -> Note | None:
    """Names the columns that serve only to tell a few undecided rows from the others."""
    undecided = result.contradicted + result.unseparated
    if (
        not result.is_reduct
        or not 0 < undecided <= max(2, FEW_UNDECIDED * result.rows)
        or undecided == result.rows
    ):
        return None
    rows = Rows(table.codes, table.decisions)
    decided = rows.first[rows.weights > 0]
    needed = Rows(table.codes[decided], table.decisions[decided]).prune(answer, answer.nonzero()[0])
    if not (spare := names_of(table, answer & ~needed)):
        return None
    kind = "undecided" if result.unseparated else "contradicted"
    return Note(
        "contradicted",
        f"Kept only to set the {undecided:,} {kind} rows apart: {listed(spare)}. "
        f"Without those rows, {needed.sum()} of these columns would do.",
    )
