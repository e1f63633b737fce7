"""How a finished model does on new rows that hold their outcome."""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.formats.options import FileOptions
from reducts.predict.evidence import Evidence, evidence_on
from reducts.predict.outcome import Outcome
from reducts.rules.rule_set import Prediction, RuleSet
from reducts.schema.source import Source
from reducts.schema.table import Column
from reducts.support.errors import InputError
from reducts.support.notes import Note
from reducts.support.words import counted
from reducts.tables.new_rows import read_rows

_OTHER = "(another class)"  # stands for every outcome that the model never met


def score_on(
    rules: RuleSet, source: Source, options: FileOptions, prediction: Prediction
) -> tuple[Evidence | None, list[Note]]:
    """The evidence from the rows that have both an outcome and a prediction, or why there is none."""
    if not (column := _outcome_in(rules, source)):
        return None, []
    count = len(rules.classes)  # The code of a missing outcome; that of an unknown one is the next.
    if column.cuts is not None and len(column.cuts) + 1 != count:
        return None, [Note("unscored", f"Not scored: some bins of {column.name!r} had no training rows.")]
    try:
        codes = read_rows(source, [column], options).codes[:, 0]
    except InputError as error:
        return None, [Note("unscored", f"Not scored: {error}.")]
    rows = np.flatnonzero((codes != count) & prediction.decided)
    truths = np.minimum(codes[rows], count)
    if not len(rows):
        return None, []
    if (truths == count).all():
        return None, [Note("unscored", f"Not scored: {column.name!r} holds none of the model's classes.")]
    outcome = Outcome(truths, (*rules.classes, _OTHER), np.ones(len(rows)), np.ones(count + 1))
    table: Any = None  # Scoring needs none.
    if evidence := evidence_on(table, outcome, np.pad(prediction.probabilities[rows], ((0, 0), (0, 1)))):
        return evidence, []
    right = f"{np.count_nonzero(prediction.labels[rows] == truths):,} of {counted(len(rows), 'row')}"
    return None, [Note("one_class", f"Right for {right}, whose {column.name} is {rules.classes[truths[0]]}.")]


def _outcome_in(rules: RuleSet, source: Source) -> Column | None:
    """The target as a column of the source, whose codes are positions among the classes."""
    column, count = rules.outcome, len(rules.classes)
    if source.named and rules.target.casefold() in map(str.casefold, source.names):
        position = -1  # It is found by name.
    elif not source.named and rules.target_position is not None and len(source.names) == rules.width + 1:
        position = rules.target_position
    else:
        return None
    return replace(column, position=position, values=[*rules.classes, None], missing=count)
