"""A list of rules as a model: it predicts, explains itself and exports."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.formats.files import as_source
from reducts.formats.frames import from_column
from reducts.formats.writing import write_text
from reducts.options.calls import ApplyCall, ScoreCall
from reducts.options.reading import Reading
from reducts.rules.card import Card
from reducts.rules.matching import Matcher, Premise, Rows, mismatches
from reducts.rules.prediction import Input, Prediction, notes_on_rows, unmatched
from reducts.rules.rule import DOUBLING, Rule
from reducts.schema.source import Source
from reducts.schema.table import Column, DecisionTable, one_or_several
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.display import Displayed
from reducts.support.errors import InputError, unknown
from reducts.support.options import keywords, method_takes, part
from reducts.tables.literal import find_targets
lazy from reducts.predict.evidence import Evidence

_FIGURES = ("decision", "matched", "correct", "support", "confidence", "coverage", "base_rate", "points")

# The model file: its keys in each version, with the types that those of a column may hold.
FORMAT, VERSION = "reducts-rules", 3
SCALARS = (str, int, float, bool)
_NULL = type(None)
COLUMN_1 = frozendict(
    name=(str,),
    position=(int,),
    kind=(str,),
    notation=(str, _NULL),
    any_case=(bool,),
)
COLUMN_2 = COLUMN_1 | {
    "declared": (str, _NULL),
    "grouped": (bool,),
    "unit": (str, _NULL),
    "marks": (list, _NULL),
    "also_missing": (list,),
    "lenient": (bool,),
}
_RULE_1 = ("decision", "matched", "correct", "support", "confidence", "coverage", "counts")
_RULE_2 = (*_RULE_1, "base_rate", "points")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleSet(Sequence[Rule], Displayed):
    """Rules, the strongest first. Each that a row meets adds points to its class, and most points win.

    A row that meets none gets the `fallback`.
    A model file of version 1 has no points. There the first rule that a row meets decides.
    With a `card`, every row is decided by its total and the card's cut-off.
    """

    rules: tuple[Rule, ...]
    target: str
    classes: tuple[Any, ...]
    class_counts: tuple[float, ...]  # training rows, by class
    unmatched_counts: tuple[float, ...]  # those of them that meet no rule
    class_weights: tuple[float, ...]  # by which the rows of each class were multiplied
    start: tuple[int, ...] | None  # the points of each class before any rule; None in version 1
    columns: Mapping[str, Column]  # how to find and read the columns that the rules test
    outcome: Column  # how to read the target, with its cuts if it was binned
    width: int  # of the training table, without its target
    target_position: int | None  # among that table's columns, if it was one of them
    missing_values: Sequence[Any] | None = None  # in version 1, whose columns have no marks of their own
    card: Card | None = None  # of two classes, if the conditions were capped
    evidence: Evidence | None = None  # from the folds of the selection that drew them; it is not saved

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, index: Any) -> Any:
        return self.rules[index]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @property
    def base_rates(self) -> NDArray[np.float64]:
        """The share of each class among the training rows."""
        return np.divide(self.class_counts, sum(self.class_counts))

    @property
    def fallback_probabilities(self) -> NDArray[np.float64]:
        """The shares among the training rows that met no rule, with one more row spread like all of them."""
        if self.card:
            return self._by_total(self.card, np.zeros(1, np.int64))[1][0]
        weights = np.multiply(self.unmatched_counts, self.class_weights) + self.base_rates
        return weights / weights.sum()

    @property
    def fallback(self) -> Any:
        """The decision for a row that meets no rule."""
        if self.card:
            return self.classes[self._by_total(self.card, np.zeros(1, np.int64))[0][0]]
        return self.classes[self.fallback_probabilities.argmax()]

    @method_takes(ApplyCall)
    def apply(self, call: ApplyCall) -> Prediction:
        """Decide the rows of a file, a frame or an array. Columns are matched by name where X has names."""
        if isinstance(call.X, DecisionTable):
            return self._decide(Matcher.of(call.X, self._premises, self.columns), None)
        given = self._input(call.X, None, call)
        return self._decide(self._matcher(given), given)

    @method_takes(ScoreCall)
    def score(self, call: ScoreCall) -> Evidence:
        """How well the rules decide rows whose outcome is known.

        X holds the target under its name in training, unless y names another column or gives the values.
        """
        if isinstance(call.X, DecisionTable):
            raise InputError("score takes a file, a frame or an array, not a table of codes")
        given = self._input(call.X, call.y, call)
        if given.labelled is None:
            raise InputError(f"the table has no column {self.target!r}; give the outcome as y")
        prediction = self._decide(self._matcher(given), given).warn()
        if prediction.evidence is None:
            raise InputError(prediction.why_unscored)
        return prediction.evidence

    def _decide(self, matcher: Matcher, given: Input | None) -> Prediction:
        meeting = [matcher.rows_meeting(rule.conditions) for rule in self]
        blank = self._undecided(matcher, meeting, given)
        decided = matcher.is_data & ~blank
        if blank.any():
            meeting = [rows[~blank[rows]] for rows in meeting]
        height, totals = len(decided), None
        if self.card:
            totals = self.card.totals(self.rules, meeting, height)
            labels, probabilities = self._by_total(self.card, totals)
        else:
            decide = self._by_first_rule if self.start is None else self._by_points
            probabilities = decide(meeting, height)
            probabilities[unmatched(meeting, height)] = self.fallback_probabilities
            labels = probabilities.argmax(axis=1)
        labels[~decided], probabilities[~decided] = self.base_rates.argmax(), self.base_rates
        doubts = mismatches(self.rules, sum(self.class_counts), matcher)
        on_reading = given.source.notes if given else ()
        return Prediction(
            classes=self.classes,
            labels=labels,
            probabilities=probabilities,
            rules=self._deciding(meeting, labels),
            card=self.card,
            totals=totals,
            meeting=tuple(meeting),
            decided=decided,
            by_points=self.start is not None,
            weighted=len(set(self.class_weights)) > 1,
            input_notes=(*on_reading, *matcher.notes, *doubts, *notes_on_rows(blank, matcher.is_data)),
            input=given,
        )

    def _undecided(self, matcher: Matcher, meeting: list[Rows], given: Input | None) -> Flags:
        """Of rows without a tested value: lines of separators and, with points, those that meet no rule."""
        blank = matcher.blank() & matcher.is_data
        if not blank.any():
            return blank
        spacers = given.spacers(blank) if given else np.zeros_like(blank)
        for rule, rows in zip(self, meeting, strict=True):
            if len(rule.conditions) == len(self.columns):  # It was learnt from rows just like these.
                spacers[rows] = False
        return spacers if self.start is None else spacers | blank & unmatched(meeting, len(blank))

    @method_takes(ApplyCall)
    def predict(self, call: ApplyCall) -> list[Any]:
        """The decision for each row, or None where it meets no rule and has no value in any tested column."""
        prediction, names = self.apply(call.X, **keywords(call)).warn(), (*self.classes, None)
        return [names[label] for label in np.where(prediction.decided, prediction.labels, -1).tolist()]

    @method_takes(ApplyCall)
    def fired(self, call: ApplyCall) -> list[list[Rule]]:
        """For each row, all the rules that it meets, the strongest first."""
        prediction = self.apply(call.X, **keywords(call)).warn()
        found: list[list[Rule]] = [[] for _ in prediction.labels]
        for rule, rows in zip(self, prediction.meeting, strict=True):
            for row in rows.tolist():
                found[row].append(rule)
        return found

    def _deciding(self, meeting: list[Rows], labels: Rows) -> Rows:
        """For each row, the first rule for its class that it meets, or -1."""
        deciding = np.full(len(labels), -1)
        for position, rows in reversed(list(enumerate(meeting))):
            deciding[rows[labels[rows] == self.classes.index(self[position].decision)]] = position
        return deciding

    def _by_total(self, card: Card, totals: Integers) -> tuple[Rows, Reals]:
        positive, risks = self.classes.index(card.positive), card.risk(totals)
        shares = [1 - risks, risks] if positive else [risks, 1 - risks]
        return np.where(totals >= card.cut_off, positive, 1 - positive), np.column_stack(shares)

    def _by_points(self, meeting: list[Rows], height: int) -> Reals:
        totals = np.array(self.start, np.float64)[:, None].repeat(height, axis=1)  # classes by rows
        labels = [self.classes.index(rule.decision) for rule in self]
        for rule, label, rows in zip(self, labels, meeting, strict=True):
            totals[label, rows] += rule.points
        odds = np.exp2((totals - totals.max(axis=0)) / DOUBLING)
        return (odds / odds.sum(axis=0)).T

    def _by_first_rule(self, meeting: list[Rows], height: int) -> Reals:
        deciding = np.full(height, -1)
        for position, rows in reversed(list(enumerate(meeting))):
            deciding[rows] = position
        # Two more rows are spread evenly, so that a small rule is less sure.
        shares = [np.add(rule.counts, 2 / len(self.classes)) / (rule.matched + 2) for rule in self]
        return np.array([*shares, self.base_rates])[deciding]

    def _read(self, X: Any, options: Reading) -> tuple[Source, Reading]:
        """The cells of new rows, and the options with which to read them."""
        if options.missing_values is None:
            options = replace(options, missing_values=self.missing_values)
        # A few rows of text may not show that their first line is a header, but the model's names do.
        has_names = not all(re.fullmatch(r"x\d+", name) for name in self.columns)
        if options.header is None and has_names and isinstance(X, str | os.PathLike):
            options = replace(options, header=True)
        options = replace(part(Reading, options), keeps_empty_rows=True)
        return as_source(X, options), options

    def _input(self, X: Any, y: Any, options: Reading) -> Input:
        source, options = self._read(X, options)
        given = Input(source, options, self.outcome, None, isinstance(X, str | os.PathLike))
        if y is not None:
            outcome, labelled = self._given_outcome(source, y)
            return replace(given, outcome=outcome, labelled=labelled)
        if source.named and self.target.casefold() in map(str.casefold, source.names):
            return replace(given, labelled=source)
        if not source.named and self.target_position is not None and len(source.names) == self.width + 1:
            return replace(
                given, outcome=replace(self.outcome, position=self.target_position), labelled=source
            )
        return given

    def _given_outcome(self, source: Source, y: Any) -> tuple[Column, Source]:
        """The target where y puts it: in a column of the source, or in values of its own."""
        found = find_targets(source, y, from_file=False)
        labelled = source if found else from_column(y)
        positions = found or range(len(labelled.names))
        if len(positions) != 1 or labelled.height != source.height:
            raise InputError(f"y must be one column, with a value for each of the {source.height:,} rows")
        return replace(self.outcome, position=positions[0]), replace(labelled, named=False)

    @property
    def _premises(self) -> list[Premise]:
        return [rule.conditions for rule in self]

    def _matcher(self, given: Input) -> Matcher:
        source, columns = given.source, self.columns
        if not source.named and (width := len(source.names)) != self.width:
            if self.target_position is None or width != self.width + 1:
                raise InputError(
                    f"the table has no header and {width:,} columns; the rules need {self.width:,}"
                )
            columns = {
                name: replace(column, position=column.position + (column.position >= self.target_position))
                for name, column in columns.items()
            }
        return Matcher.of(source, self._premises, columns, given.options)

    def _lines(self, limit: int | None) -> Iterator[str]:
        shown, card = self.rules[:limit], self.card
        for number, rule in enumerate(shown, 1):
            text = f"{card.points(rule):+} if {rule.premise}" if card else rule
            yield f"{number:{len(str(len(shown)))}}. {text}"
        if len(shown) < len(self):
            yield f"... and {len(self) - len(shown):,} more"
        if not self.rules:
            yield f"always {self.fallback}"
        elif card:
            yield f"{card.positive} from a total of {card.cut_off}"
        elif self.start is None or not any(self.start):
            yield f"otherwise {self.fallback}"
        else:
            yield f"otherwise {self.fallback} (points at the start: {self.starting_points})"

    @property
    def starting_points(self) -> str:
        """Each class with the points that it has before any rule."""
        return ", ".join(
            f"{name} {points}" for name, points in zip(self.classes, self.start or (), strict=False)
        )

    def to_text(self, limit: int | None = None) -> str:
        """One line for each rule, or for the first `limit`, and one for the fallback."""
        return "\n".join(self._lines(limit))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text(limit=20)

    def to_frame(self, library: str = "polars") -> Any:
        """One row for each rule, as a frame of `polars` or of `pandas`."""
        if library not in ("polars", "pandas"):
            raise unknown("library", library, ("polars", "pandas"))
        # A spreadsheet would take `-5 <= change < 5` for a formula.
        premises = [f"({rule.premise})" if rule.premise[0] in "=+-@\t\r" else rule.premise for rule in self]
        figures = {name: [getattr(rule, name) for rule in self] for name in _FIGURES}
        if library == "pandas":
            return import_module(library).DataFrame({"conditions": premises, **figures})
        return import_module(library).DataFrame({"conditions": premises, **figures}, strict=False)

    def to_dict(self) -> dict[str, Any]:
        """The content of a model file, in the oldest version that decides as the model does."""
        first = self.start is None
        column_keys, rule_keys = (COLUMN_1, _RULE_1) if first else (COLUMN_2, _RULE_2)
        own: dict[str, Any]
        if first:
            marks = self.missing_values
            own = {"missing_values": None if marks is None else [str(mark) for mark in one_or_several(marks)]}
        else:
            own = _stored(self, ("class_weights", "start"))
            own["outcome"] = _stored(self.outcome, (*column_keys, "cuts"))
            own |= {"card": vars(self.card)} if self.card else {}
        document = {
            "format": FORMAT,
            "version": 1 if first else 3 if self.card else 2,
            **_stored(self, ("target", "classes", "class_counts", "unmatched_counts", "fallback")),
            **_stored(self, ("width", "target_position")),
            **own,
            "columns": [_stored(column, column_keys) for column in self.columns.values()],
            "rules": [
                {"conditions": list(map(vars, rule.conditions)), **_stored(rule, rule_keys)} for rule in self
            ],
        }
        return _plain(document)

    def to_json(self) -> str:
        """The text of a model file."""
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)

    def save(self, path: Any) -> None:
        """Write a model file, whole or not at all. `load_rules` and `reducts predict` read it."""
        write_text(path, self.to_json() + "\n")


def _stored(holder: object, keys: Iterable[str]) -> dict[str, Any]:
    return {key: getattr(holder, key) for key in keys}


def _plain(value: Any) -> Any:
    """Lists for tuples, and text for dates and infinities."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    is_json = value is None or (isinstance(value, SCALARS) and value not in (inf, -inf))
    return value if is_json else str(value)
