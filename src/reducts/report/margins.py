"""Tolerances, spares, wrong labels and marker panels in plain words.

A function that gives None leaves the sentence to `sentences`.
"""

from reducts.support.words import counted, listed
lazy from reducts.api.explain import Check
lazy from reducts.problem.result import Reduct

_PAIRS_SHOWN, _GROUPS_SHOWN = 3, 10


def amount(number: float) -> str:
    """A count of rows, or a summed weight."""
    return f"{number:,.2f}".rstrip("0").removesuffix(".")


def answer(result: Reduct) -> str | None:
    length, distance = len(result.attributes), result.goal.min_distance
    these, s = f"{length:,} of {counted(result.columns, 'column')}", "s" * (length == 1)
    if result.error_weight is not None:
        if not length:
            return f"No column is kept: taking the commonest {result.target} for every row {_errs(result)}."
        return f"{these} give{s} {result.target} by a majority vote that {_errs(result)}."
    if distance > 1 and length:
        unit = "group" if result.goal.groups else "column"
        failing = f"any one {unit}" if distance == 2 else f"any {distance - 1} {unit}s"
        where = " wherever the table allows" * (result.unprotected > 0)
        return f"{these} tell{s} rows apart {_times(distance)}{where}, so that {failing} may fail."
    return None


def _times(distance: int) -> str:
    return "twice" if distance == 2 else f"{distance} times"


def _errs(result: Reduct | Check) -> str:
    assert result.error_weight is not None and result.full_error_weight is not None
    if result.error_weight == len(result.errors):
        own = f"errs on {counted(len(result.errors), 'row')}"
    else:
        own = f"errs on {counted(len(result.errors), 'row')}, which weigh {amount(result.error_weight)}"
    return f"{own}, against {amount(result.full_error_weight)} with all columns"


def enough(result: Reduct) -> str | None:
    """What no better set does, to end the sentence of a proof."""
    if result.allowed_errors is not None:
        return f"adds at most {amount(result.allowed_errors)} to the errors of all columns"
    return "has that margin" if result.goal.min_distance > 1 else None


def contradicted(result: Reduct) -> str | None:
    if result.tolerances:
        return f"{result.contradicted:,} are within the tolerances of a row with another outcome"
    if result.inseparable:
        return f"{result.contradicted:,} cannot be told from a row of another name"
    return None


def verdict(check: Check) -> str | None:
    if check.error_weight is not None:
        judged = f"Enough, {_spare(check)}" if check.is_valid else "Not enough"
        return f"{judged}. Its vote {_errs(check)}, and may err on {amount(check.allowed_errors or 0)} more."
    if check.min_distance == 1 and not check.by_group:
        return None
    if not check.confused:
        return f"Enough, {_spare(check)}."
    if check.min_distance == 1:
        return None
    rows = " and ".join(str(row + 1) for row in check.confused)
    return f"Not enough: rows {rows} are not told apart {_times(check.min_distance)}; more columns can help."


def _spare(check: Check) -> str:
    if not check.redundant:
        return "with nothing to spare"
    return f"but it could do without {listed(check.redundant)}" + ", each taken alone" * (
        len(check.redundant) > 1
    )


def lines(result: Reduct | Check) -> list[str]:
    """What else the reader must know."""
    found = []
    if result.tolerances:
        shown = (
            f"{name} {given if isinstance(given, str) else format(given, '.4g')}"
            for name, given in sorted(
                result.tolerances.items(), key=lambda item: item[0] not in result.attributes
            )
        )
        found.append(f"Differences up to these tell nothing apart: {listed(shown)}.")
    if result.unprotected:
        count = "at least " * result.more_unprotected + counted(result.unprotected, "pair")
        pairs = "; ".join(
            f"{one + 1} and {other + 1}" for one, other in result.unprotected_pairs[:_PAIRS_SHOWN]
        )
        found.append(
            f"Even all columns give less margin to {count} of rows, such as {pairs}. "
            "Those need every column in which they differ."
        )
    if result.errors:
        found.append(
            f"Rows taken for wrong, counted from 1: {listed([str(row + 1) for row in result.errors])}."
        )
    if result.inseparable:
        groups = [" = ".join(map(str, names)) for names in result.inseparable[:_GROUPS_SHOWN]]
        more = "; and more" * (len(result.inseparable) > _GROUPS_SHOWN)
        found.append(f"No column separates {'; '.join(groups)}{more}.")
    return found
