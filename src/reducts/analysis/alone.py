"""Whether an answer's columns, taken out of their table, would be cut as they were in it."""

from reducts.problem.posing import relation_of
from reducts.problem.question import Question, names_of
from reducts.relations.relation import Subset
from reducts.support.notes import Note, keyword

_NOTICEABLE = 0.005  # of the rows


def borrowed_cuts(question: Question, attributes: Subset) -> tuple[Note, ...]:
    """A note with the cuts, if the answer owes rows to cuts that it would not get by itself."""
    binned, goal = question.binned, question.goal
    if (
        not binned.record
        or (alone := binned.cut_alone(names := names_of(question.table, attributes))) is None
    ):
        return ()
    # On an engine the table is a sample, so both counts are made on it.
    with_them, without = (
        relation_of(binned, goal).positive(attributes),
        relation_of(alone, goal).full_positive,
    )
    if (lost := (with_them - without) / len(binned.codes)) < _NOTICEABLE:
        return ()
    bins = binned.bins
    cuts = "; ".join(f"{name}={','.join(map(str, bins[name]))}" for name in names if bins.get(name))
    sentence = (
        f"These columns need the cuts that they got in the whole table: cut by themselves, they leave "
        f"another {lost:.1%} of the rows undecided. Give {keyword('cuts')} these: {cuts}."
    )
    return (Note("borrowed_cuts", sentence),)
