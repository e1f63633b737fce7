"""Reducts, checks and curves in plain words, for the terminal and for the page alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from reducts.support.notes import Note, counted, keyword, listed
lazy from reducts.analysis.curve import Point, Tradeoff
lazy from reducts.analysis.notes import FEW_UNDECIDED, on_bins, on_set_aside
lazy from reducts.analysis.result import Reduct
lazy from reducts.analysis.roles import Role
lazy from reducts.analysis.survey import Contradiction
lazy from reducts.api.explain import Check
lazy from reducts.problem.question import ClassRows
lazy from reducts.problem.statement import RawBest

type Grid = tuple[tuple[str, ...], list[tuple[str, ...]]]  # headers, and the cells of each row

STOPS = frozendict(
    interrupted="The search was interrupted.",
    time_limit="The time limit was reached.",
    shortlist="Of so many markers, only those that separate most pairs were searched.",
    max_evaluations="The limit on evaluations was reached.",
    effort="The search used its default effort; a time limit lets it run for longer.",
)
# Ends every claim about binned columns: with other cuts, other columns might do.
FOR_THESE_CUTS = " for these intervals"
_CLASSES_SHOWN, _PAIRS_SHOWN, _GROUPS_SHOWN = 8, 3, 10
_KEPT = frozendict(
    generalized="each row's possible decisions", distribution="each row's shares of the decisions"
)


def percent(share: float) -> str:
    """Never 100% or 0% unless it is exactly that."""
    digits = 1
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{100 * share:.{digits}f}".removesuffix(".0") + "%"


def answer(result: Reduct) -> str:
    """What the columns achieve."""
    if sentence := _answer_with_margin(result):
        return sentence
    length, whole = len(result.attributes), result.dependency == result.full_dependency
    these, s = f"{length:,} of {counted(result.columns, 'column')}", "s" * (length == 1)
    scope = FOR_THESE_CUTS * result.for_these_cuts
    if not length and whole:
        if not result.dependency:
            none = f"No set of columns decides {result.target} in any row{scope}, not even all of them."
            return none + _advice(result)
        reason = f"{result.target} never varies" if result.has_target else "all rows are the same"
        return f"No column is needed: {reason}."
    if result.criterion not in ("positive", *_KEPT):
        return f"{these} meet{s} the {result.criterion} criterion of {result.method}."
    if not whole:
        share = percent(result.dependency / result.full_dependency)
        overall = f" It decides {percent(result.dependency)} of the rows." * (result.full_dependency < 1)
        return f"{these} keep{s} {share} of the dependency: an approximate subset.{overall}{_advice(result)}"
    if length == result.columns and result.is_reduct:
        needed = "the one column is" if length == 1 else f"all {length:,} columns are"
        return f"Nothing can be dropped: {needed} needed{scope}{_shortfall(result)}.{_advice(result)}"
    if not result.has_target:
        return f"{these} tell{s} the rows apart as well as all of them do."
    if result.criterion in _KEPT:
        return f"{these} keep{s} {_KEPT[result.criterion]}."
    if result.markers and any(getattr(note, "kind", None) == "tell_apart" for note in result.notes):
        return f"{these} tell{s} the samples apart as well as all of them do."
    if result.dependency < 1:
        return (
            f"{these} do{'es' * (length == 1)} as well as all of them{_shortfall(result)}.{_advice(result)}"
        )
    return f"{these} decide{s} {result.target} as well as all of them do."


def _shortfall(result: Reduct) -> str:
    if result.dependency == 1 or not result.has_target:
        return ""
    joint = "but only" if _is_noisy(result) else "and"
    return f", {joint} {percent(result.dependency)} of the rows are decided"


def _is_noisy(result: Reduct) -> bool:
    """Whether more rows stay undecided than mistakes would explain. Only classes have a `by_class`."""
    return bool(result.by_class) and result.full_dependency < 1 - FEW_UNDECIDED


def _advice(result: Reduct) -> str:
    return f" If {result.target} is noisy, use reducts select." * _is_noisy(result)


def is_exact_but_unlearnt(result: Reduct) -> bool:
    """Whether a note explains the poor score on new rows, so that no warning need precede the answer."""
    return any(isinstance(note, Note) and note.kind == "unlearnt" for note in result.notes)


def proof(result: Reduct) -> str:
    """How far the answer is known to be the best."""
    goal = result.goal
    better = "cheaper" if goal.costs is not None else "shorter"
    scope = " with the required columns" if goal.require else ""
    scope += ", counting each group once" if goal.groups else ""
    scope += FOR_THESE_CUTS * result.for_these_cuts
    cost = f"Cost {result.cost:.12g}; all columns cost {result.full_cost:.12g}. " * (goal.costs is not None)
    loses_too_much = result.dependency < (1 - (goal.epsilon or 0)) * result.full_dependency
    capped = goal.max_size is not None and (
        loses_too_much if goal.max_errors is None else not result.within_errors
    )
    more = "more" if goal.max_errors is None else "more rows right"
    if result.optimal and capped:
        return f"Proven: no set of at most {counted(goal.max_size or 0, 'column')} keeps {more}{scope}."
    if result.optimal:
        enough = "keeps enough" if result.dependency < result.full_dependency else "exists"
        return f"{cost}Proven: no {better} set {_enough(result) or enough}{scope}."
    stop = STOPS.get(result.stop_reason, f"The method {result.method} does not seek a proof.")
    if capped:
        return f"Unproven: another set of this size may keep {more}. {stop}"
    least = (
        f"costs less than {result.lower_bound:.12g}" if cost else f"is shorter than {result.lower_bound:g}"
    )
    floor = f", but none {least}{FOR_THESE_CUTS * result.for_these_cuts}" if result.lower_bound else ""
    return f"{cost}Unproven: a {better} set may exist{floor}. {stop}"


def verified(result: Reduct) -> list[str]:
    """What the independent check confirmed, if anything."""
    if result.verified == "proof":
        return ["Checked independently: the answer and its proof."]
    return ["Checked independently: the answer, but not its lower bound."] if result.verified else []


def raw(best: RawBest) -> str:
    verdict = "valid" if best.is_valid else f"not valid (dependency {percent(best.dependency)})"
    length = counted(len(best.attributes), "column")
    return f"The method's own best, before repair: {length}, {verdict}, fitness {best.fitness:.5f}."


def rows(result: Reduct) -> str:
    decided = round(result.dependency * result.rows)
    text = f"Rows: {decided:,} of {result.rows:,} are decided (dependency {percent(result.dependency)})"
    clauses = [text]
    if result.unseparated:
        clauses.append(f"{result.unseparated:,} are not separated by the cuts")
    if result.identical:
        clauses.append(f"{_are(result.identical)} identical to an earlier row, and cannot be told from it")
    if result.contradicted:
        clauses.append(_contradicted(result))
    elif result.has_target:
        clauses.append("none contradict each other")
    return "; ".join(clauses) + "."


def _are(count: int) -> str:
    return f"{count:,} {'is' if count == 1 else 'are'}"


def class_shares(classes: Sequence[ClassRows], counts: bool = True) -> str:
    """The dependency of each class, the least decided first."""
    shares = (
        f"{each.decision} {percent(each.dependency)}" + f" ({each.decided:,} of {each.rows:,})" * counts
        for each in sorted(classes, key=lambda each: each.dependency)
    )
    return listed(shares, _CLASSES_SHOWN)


def by_class(classes: Sequence[ClassRows]) -> list[str]:
    return [f"Decided in each class: {class_shares(classes)}."] if classes else []


def core(for_these_cuts: bool) -> str:
    return f"(core{FOR_THESE_CUTS * for_these_cuts}: in every reduct)"


def reading(
    set_aside: Mapping[str, str],
    bins: Mapping[str, Sequence[object]],
    lost: Mapping[str, float] | None = None,
) -> list[str]:
    """The choices made in reading the table, and what they cost."""
    lines: list[str] = [*on_set_aside(set_aside)]
    if lost and lost.get("ignore"):
        lines.append(f"The ignored columns would decide another {percent(lost['ignore'])} of the rows.")
    return [*lines, *on_bins(bins)]


def tally(count: int, noun: str, stop_reason: str | None) -> str:
    if stop_reason == "finished":
        return f"{counted(count, noun)} in all."
    more = f"There are more; {keyword('limit')} sets how many."
    why = more if stop_reason == "limit" else STOPS[str(stop_reason)]
    return f"Cut short after {counted(count, noun)}. {why}"


def verdict(check: Check) -> str:
    if sentence := _verdict_with_margin(check):
        return sentence
    if check.confused:
        return f"Not a reduct: it confuses rows {pair(check.confused)}, which all columns tell apart."
    if check.redundant:
        spare = "is redundant" if len(check.redundant) == 1 else "are redundant, each taken alone"
        return f"Not a reduct: it loses nothing, but {listed(check.redundant)} {spare}."
    return f"A reduct{FOR_THESE_CUTS * check.for_these_cuts}: it loses nothing, and no column can be dropped."


def dependency(check: Check) -> str:
    return f"Dependency: {percent(check.dependency)}; with all columns, {percent(check.full_dependency)}."


ROW_NUMBERING = "Rows are counted from 1, without the header."
ROLE_HEADERS = ("column", "significance", "only it separates rows", "could be replaced by")
SPARE_HEADERS = ("column", "significance", "needed for the margin of rows", "could be replaced by")
VOTING_HEADERS = ("column", "errors added without it")


def row_numbers(numbers: Sequence[int]) -> str:
    shown = [str(number + 1) for number in numbers]
    return " and ".join(shown) if len(shown) == 2 else listed(shown)


def pair(rows: Sequence[Any]) -> str:
    """Two rows by number or, where they are given by their cells, by what sets them apart."""
    if not isinstance(rows[0], Mapping):
        return row_numbers(rows)
    one, other = rows
    return "with " + listed((f"{k} = {one[k]} and {other[k]}" for k in one if one[k] != other[k]), most=3)


def role(role: Role, for_these_cuts: bool) -> tuple[str, ...]:
    if role.separates is None:
        return role.name, percent(role.significance), "(redundant)", ""
    substitutes = core(for_these_cuts) if role.core else listed(role.substitutes) or "(no single column)"
    return role.name, percent(role.significance), pair(role.separates), substitutes


def roles(check: Check) -> Grid:
    """The headers and lines of a check's table."""
    if check.error_weight is not None:
        return VOTING_HEADERS, [(each.name, _signed(each.significance)) for each in check.roles]
    headers = ROLE_HEADERS if check.min_distance == 1 else SPARE_HEADERS
    return headers, [role(each, check.for_these_cuts) for each in check.roles]


def _signed(share: float) -> str:
    return "-" * (share < 0) + percent(abs(share))


def contradiction(group: Contradiction) -> tuple[str, ...]:
    decisions = (f"{decision} ({counted(count, 'row')})" for decision, count in group.decisions.items())
    cells = (
        f"{name} is missing" if cell is None else f"{name} = {cell}" for name, cell in group.cells.items()
    )
    return row_numbers(group.rows), listed(decisions), listed(cells, most=6)


def point_proof(point: Point, curve: Tradeoff) -> str:
    return "proven" + FOR_THESE_CUTS * curve.for_these_cuts if point.proven else "unproven"


def point_headers(curve: Tradeoff) -> tuple[str, ...]:
    limit = "cost" if curve.by_cost else "size"
    if curve.full_errors is not None:
        return limit, "right", "errors", f"best of its {limit}", "columns"
    by_class = ("by class",) * _has_classes(curve)
    return limit, "dependency", "rows decided", "kind", f"best of its {limit}", *by_class, "columns"


def _has_classes(curve: Tradeoff) -> bool:
    return any(point.by_class for point in curve.points)


def point_share(point: Point, curve: Tradeoff) -> float:
    """The share of the rows that are decided, or that the vote gets right."""
    return point.dependency if point.errors is None else 1 - point.errors / curve.rows


def point(point: Point, curve: Tradeoff) -> tuple[str, ...]:
    figures = (
        str(point.size) if point.cost is None else f"{point.cost:.12g}",
        percent(point_share(point, curve)),
    )
    proof, columns = point_proof(point, curve), listed(point.attributes, most=20)
    if point.errors is not None:
        return *figures, _weight(point.errors), proof, columns
    whole = point.dependency == curve.full_dependency
    kind = "reduct" if point.is_reduct else "valid" if whole else "approximate"
    by_class = (class_shares(point.by_class, counts=False),) * _has_classes(curve)
    return *figures, f"{point.positive_rows:,}", kind, proof, *by_class, columns


def _weight(number: float) -> str:
    """A count of rows, or a summed weight."""
    return f"{number:,.2f}".rstrip("0").removesuffix(".")


def _answer_with_margin(result: Reduct) -> str | None:
    """None unless the goal has `max_errors` or `min_distance`."""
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
        own = f"errs on {counted(len(result.errors), 'row')}, which weigh {_weight(result.error_weight)}"
    return f"{own}, against {_weight(result.full_error_weight)} with all columns"


def _enough(result: Reduct) -> str | None:
    """What no better set does, to end the sentence of a proof."""
    if result.allowed_errors is not None:
        return f"adds at most {_weight(result.allowed_errors)} to the errors of all columns"
    return "has that margin" if result.goal.min_distance > 1 else None


def _contradicted(result: Reduct) -> str:
    if result.tolerances:
        return f"{result.contradicted:,} are within the tolerances of a row with another outcome"
    if result.inseparable:
        return f"{result.contradicted:,} cannot be told from a row of another name"
    return f"{result.contradicted:,} contradict each other, so no column can decide them"


def _verdict_with_margin(check: Check) -> str | None:
    """None where the plain verdict says it all."""
    if check.error_weight is not None:
        judged = f"Enough, {_spare(check)}" if check.is_valid else "Not enough"
        return f"{judged}. Its vote {_errs(check)}, and may err on {_weight(check.allowed_errors or 0)} more."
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


def margin_lines(result: Reduct | Check) -> list[str]:
    """The tolerances, and the rows and names for which the margin could not be had."""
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
