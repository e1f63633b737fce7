"""`find_rules`: a table's rules, and how well such rules predict rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reducts.discretize.applying import with_bins
from reducts.predict.coded import Counts, load_literal
from reducts.predict.options import Validation
from reducts.published.methods import name_of
from reducts.rules.induction import MOST_ROWS, binned_for, choose_columns, draw_rules
from reducts.rules.options import Induction
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.budget import Budget, Meter
from reducts.support.display import Displayed
from reducts.support.options import OnTable, option_group, takes
from reducts.tables.options import Reading, Treatment
from reducts.tables.treatment import treat


@dataclass(frozen=True, kw_only=True)
class RuleReport(Displayed):
    """Rules drawn from all rows, beside the accuracy that the same procedure has on held-out rows."""

    rules: RuleSet
    selected: tuple[str, ...]  # the columns that the rules could use, in input order
    method: str  # that selected them
    columns: int  # attributes to choose from
    rows: int
    training_accuracy: float
    accuracy: float | None  # over the held-out rows of all folds; None without folds
    fold_accuracies: tuple[float, ...]
    baseline: float  # the share of the commonest class
    set_aside: Mapping[str, str]
    bins: Mapping[str, Sequence[Any]]
    notes: tuple[str, ...]
    seed: int
    seconds: float = field(compare=False)


@option_group
class RulesCall(Budget, Reading, Validation, Induction, OnTable):
    """The parameters of `find_rules`."""


@takes(RulesCall)
def find_rules(call: RulesCall) -> RuleReport:
    """Draw short if-then rules from a table, and cross-validate the whole procedure, selection included.

    X and y are as for `find_reduct`. A continuous y is binned. The limits apply to each selection.

    >>> find_rules("flu").rules.classes
    ('No', 'Yes')
    """
    meter = Meter(call)
    budget = replace(call, random_state=meter.seed)
    literal = load_literal(call.X, call.y, call)
    table = treat(literal, call, ordered=True)
    binned = binned_for(literal, call, call)
    attributes = choose_columns(table, binned, call, budget)
    rules = draw_rules(table, attributes, call.penalty, meter.seed)

    hits = []
    for training, held_out in _folds(table.decisions, call.folds, meter.seed):
        part = training_part(table, training, call)
        chosen = choose_columns(part, binned and training_part(binned, training, call), call, budget)
        model = draw_rules(part, chosen, call.penalty, meter.seed)
        hits.append(hits_of(model, some_rows(table.unbinned or table, held_out), table, held_out))

    return RuleReport(
        rules=rules,
        selected=tuple(table.names[attribute] for attribute in attributes),
        method=name_of(call.method) if call.columns is None else "given",
        columns=table.codes.shape[1],
        rows=len(table.codes),
        training_accuracy=float(hits_of(rules, table, table, slice(None)).mean()),
        accuracy=float(np.concatenate(hits).mean()) if hits else None,
        fold_accuracies=tuple(float(fold.mean()) for fold in hits),
        baseline=max(rules.class_counts) / len(table.codes),
        set_aside=table.set_aside,
        bins=table.bins,
        notes=table.notes,
        seed=meter.seed,
        seconds=meter.seconds,
    )


def _folds(decisions: Any, count: int, seed: int) -> list[tuple[Counts, Counts]]:
    """Training and held-out rows, with each class dealt evenly. A long table is sampled."""
    count = min(count, len(decisions))
    if count < 2:
        return []
    rows = np.random.default_rng(seed).permutation(len(decisions))[: MOST_ROWS * count // (count - 1)]
    rows = rows[decisions[rows].argsort(kind="stable")]
    dealt = np.arange(len(rows)) % count
    return [(np.sort(rows[dealt != fold]), rows[dealt == fold]) for fold in range(count)]


def some_rows(table: DecisionTable, rows: Counts) -> DecisionTable:
    numbers: Any = np.asarray(table.row_numbers)[rows]
    return replace(table, codes=table.codes[rows], decisions=table.decisions[rows], row_numbers=numbers)


def training_part(table: DecisionTable, rows: Counts, options: Treatment) -> DecisionTable:
    """Some rows of a treated table. What each column is stays settled, and only cuts are learnt anew."""
    part = some_rows(table.unbinned or table, rows)
    if not table.unbinned:
        return part
    continuous = {j: part.columns[j] for j, column in enumerate(table.columns) if column.cuts is not None}
    cuts = options.cuts or {}
    return with_bins(
        part, continuous, dict(zip(table.spell(list(cuts)), cuts.values(), strict=True)), options
    )


def hits_of(rules: RuleSet, part: DecisionTable, whole: DecisionTable, rows: Any) -> Any:
    code_of = {value: code for code, value in enumerate(whole.target.values)}
    codes = np.array([code_of[value] for value in rules.classes])
    return codes[rules.apply(part).labels] == whole.decisions[rows]
