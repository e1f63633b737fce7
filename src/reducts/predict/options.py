"""The options of the predictive selection and of held-out evidence."""

from dataclasses import field
from typing import Any

from reducts.problem.goal import Goal
from reducts.support.options import declared, option, option_group

ROLES = frozendict(split_by="divides the folds", sample_weight="weights")  # why their columns are set aside
MAX_LOSS = 0.01
TOLERATED = 3  # times `max_loss`: an answer holds if it surely loses less
FEW_ROWS = 30  # Below this, held-out rows cannot tell a pattern from chance.


@option_group
class Size:
    """How many columns the predictive selection keeps."""

    n_features_to_select: int | None = option(
        None, "Keep this many columns. By default held-out rows decide.", int, minimum=1
    )


def _as_for_find(name: str) -> Any:
    item = declared(Goal)[name]
    return field(default=item.default, metadata=item.metadata)


@option_group
class Choosing:
    """Which columns the predictive selection may keep, and what it may lose."""

    costs: Any = _as_for_find("costs")
    groups: Any = _as_for_find("groups")
    require: Any = _as_for_find("require")
    max_size: int | None = option(None, "At most this many columns; a group counts once.", int, minimum=1)
    max_cost: float | None = option(None, "The most that the kept columns may cost.", float, minimum=0)
    max_loss: float = option(
        MAX_LOSS, "The AUC or R² that may be lost; 0.01 is one point.", float, minimum=0, maximum=1
    )
    estimator: Any = option(None, "A model of scikit-learn's that scores each size, and the evidence.", None)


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


def reserved(options: Any) -> dict[str, str]:
    """The columns that the options give a role, and that are therefore no attributes, with the reasons."""
    given = {reason: getattr(options, name, None) for name, reason in ROLES.items()}
    return {column: reason for reason, column in given.items() if isinstance(column, str)}
