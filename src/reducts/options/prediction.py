"""The options of held-out evidence, of the predictive selection and of rules."""

from collections.abc import Callable
from dataclasses import field
from typing import Any

from reducts.options.goal import Costs, Goal, Groups, Weighting
from reducts.support.options import ColumnNames, comma_separated, declared, option, option_group

ROLES = frozendict(split_by="divides the folds", sample_weight="weights")  # why their columns are set aside
MAX_LOSS = 0.01
FEW_ROWS = 30  # Below this, held-out rows cannot tell a pattern from chance.
OWN_METHODS = ("predictive", "all")  # of rules, besides those of `find_reduct`


def _as_for_find(name: str) -> Any:
    item = declared(Goal)[name]
    return field(default=item.default, metadata=item.metadata)


@option_group
class Splitting:
    """Which rows are held out together."""

    split: str = option(
        "auto",
        "Hold out rows at random, in stretches of neighbours, or after all rows learnt from.",
        str,
        choices=("auto", "shuffled", "stretches", "forward"),
    )
    split_by: Any = option(
        None, "Keep the rows that share this column's value in one fold.", str, metavar="COLUMN"
    )


@option_group
class Validation(Splitting):
    """Which rows the evidence comes from."""

    folds: int = option(5, "Folds of the cross-validation; under 2 skips it.", int, minimum=0)
    test: Any = option(None, "Score on the rows of this table, in place of folds.", str, metavar="FILE")
    cv: Any = option(None, "A splitter of scikit-learn's, or pairs of training and held-out rows.", None)


@option_group
class Choosing(Weighting):
    """Which columns a prediction may keep, and what it may lose."""

    costs: Costs | None = _as_for_find("costs")
    groups: Groups | None = _as_for_find("groups")
    require: ColumnNames | None = _as_for_find("require")
    max_size: int | None = option(None, "At most this many columns; a group counts once.", int, minimum=1)
    max_cost: float | None = option(None, "The most that the kept columns may cost.", float, minimum=0)
    max_loss: float = option(
        MAX_LOSS, "The score that may be lost; 0.01 is one point.", float, minimum=0, maximum=1
    )
    estimator: Any = option(None, "A model of scikit-learn's that scores each size, and the evidence.", None)
    n_features_to_select: int | None = option(
        None, "Keep this many columns. By default held-out rows decide.", int, minimum=1
    )


@option_group
class Judging:
    """What a prediction is judged by."""

    metric: str | None = option(
        None,
        "The score that drives the choice and the verdict. By default auc, or r2 for a number.",
        str,
        choices=("auc", "average_precision", "accuracy", "r2"),
    )
    positive: Any = option(None, "The class to detect. By default the rarer of two.", str, metavar="CLASS")
    specificity: float | None = option(
        None,
        "Hold the specificity at this, such as 0.9, and give the other rates.",
        float,
        minimum=0,
        maximum=1,
    )
    sensitivity: float | None = option(None, "Or hold the sensitivity at this.", float, minimum=0, maximum=1)


@option_group
class ShortForm:
    """A questionnaire's scales."""

    scales: Any = option(
        None,
        "Shorten a questionnaire: a file headed item,scale, with - before a reversed item.",
        str,
        metavar="FILE",
    )
    per_scale: int | None = option(None, "Keep this many items of each scale.", int, minimum=1)


@option_group
class Induction:
    """Which columns rules may use, and how hard they are pruned."""

    method: str | Callable[..., Any] = option(
        "all",
        "Which columns rules may test: all, predictive, or those of a method of find, such as exact.",
        str,
    )
    columns: ColumnNames | None = option(
        None,
        "Use these columns, in place of a selection.",
        list[str],
        metavar="COLUMNS",
        parse=comma_separated,
    )
    penalty: float = option(
        1.0, "The price of a condition. More gives fewer rules; 0 fits the rows exactly.", float, minimum=0
    )
    max_conditions: int | None = option(
        None, "At most this many conditions in all. Two classes then get one card of points.", int, minimum=1
    )


def reserved(options: Splitting | Weighting) -> dict[str, str]:
    """The columns that the options give a role, and that are therefore no attributes, with the reasons."""
    given = {
        ROLES["split_by"]: options.split_by if isinstance(options, Splitting) else None,
        ROLES["sample_weight"]: options.sample_weight if isinstance(options, Weighting) else None,
    }
    return {column: reason for reason, column in given.items() if isinstance(column, str)}
