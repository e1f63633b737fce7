"""A selection in plain words: what to keep, what that saves, what is lost, and how sure that is."""

from reducts.options.prediction import FEW_ROWS
from reducts.report import evidence as evidence_words
from reducts.report import jobs
from reducts.report.evidence import METRICS, points
from reducts.report.sentences import Grid, percent
from reducts.support.notes import counted, keyword, listed
lazy from reducts.api.selection import CurvePoint, Selection
lazy from reducts.predict.evidence import Evidence

MODELS = frozendict(ensemble="a joint model of sums and randomised trees", linear="a scoring key")
_NO_GAIN = 0.002  # of the score
_NAMED = 6  # columns in one cell
_FEW_OF_A_CLASS = 20  # rows; with fewer, the share found is uncertain by some 20 points
_WORSE_RECALL = 0.1  # a drop in the share found that is worth a warning


def amount(cost: float) -> str:
    """A price, with cents unless it is whole or needs more digits."""
    if cost == round(cost):
        return f"{cost:,.0f}"
    return f"{cost:,.2f}" if abs(cost - round(cost, 2)) < 1e-9 else f"{cost:,.6g}"


def answer(selection: Selection) -> str:
    """What to keep, and what that saves."""
    if not selection.informative and (selection.rows >= FEW_ROWS or not selection.attributes):
        nothing = f"Nothing predicts {selection.target} clearly better than guessing."
        return nothing + " Do not rely on the columns below." * bool(selection.attributes)
    keep = f"Keep {len(selection.attributes):,} of {counted(selection.columns, 'column')}"
    if selection.groups:
        keep = f"Keep {counted(len(selection.bought), 'test')}, with {keep.removeprefix('Keep ')},"
    keep += f" to predict {selection.target}"
    if not selection.priced or not selection.full_cost:
        return f"{keep}."
    cost, full_cost = amount(selection.cost), amount(selection.full_cost)
    saving = percent(1 - selection.cost / selection.full_cost)
    return f"{keep}. They cost {cost} against {full_cost} for all, a saving of {saving}."


def verdict(selection: Selection) -> list[str]:
    """Whether the answer holds, and what to do if that is in doubt."""
    evidence = selection.evidence
    if evidence is None:
        return ["These columns have not been scored on held-out rows."] * bool(selection.attributes)
    if not selection.informative:
        return [evidence_words.verdict(evidence)] * (
            evidence.rows < FEW_ROWS or evidence_words.is_high_by_luck(evidence)
        )
    lines = [evidence_words.verdict(evidence, capped=selection.capped)]
    if evidence.holds is False and not selection.capped:
        lines.append(f"A smaller {keyword('max_loss')} keeps more columns.")
    return lines + _weak_classes(evidence) + evidence_words.missed(evidence) * (not selection.class_weighted)


def _weak_classes(evidence: Evidence) -> list[str]:
    """A mean over the classes can hide what happens to one of them."""
    recall, full_recall = evidence.recall or {}, evidence.full_recall or {}
    rows = evidence_words.rows_by_class(evidence)
    lines = []
    common = [label for label in recall if rows[label] >= _FEW_OF_A_CLASS]
    if worse := [str(label) for label in common if recall[label] < full_recall[label] - _WORSE_RECALL]:
        lines.append(f"Found less often than with all columns: {listed(worse)}.")
    counts_rows = sum(rows.values()) == evidence.rows  # and not weights
    if counts_rows and (rare := [str(label) for label in recall if label not in common]):
        lines.append(f"Too few rows to say how often these classes are found: {listed(rare)}.")
    return lines


def kept_table(selection: Selection) -> Grid:
    """The kept columns or groups, the most useful first."""
    bought = selection.bought
    table = {"keep": [unit.name for unit in bought]}
    if selection.priced:
        table["cost"] = [amount(unit.cost) for unit in bought]
    table |= jobs.measured_column(selection) | _steadiness(selection) | jobs.failure_columns(selection)
    if any(unit.name in selection.groups for unit in bought):
        table["columns"] = [listed(selection.groups.get(unit.name, ()), _NAMED) for unit in bought]
    return _grid(table)


def _shares(selection: Selection) -> dict[str, float]:
    """By group, and by column that is in none, the share of the folds that chose it."""
    shares, groups = selection.frequency, selection.groups
    grouped = {name for names in groups.values() for name in names}
    alone = {name: share for name, share in shares.items() if name not in grouped}
    return {group: min(shares[name] for name in names) for group, names in groups.items() if shares} | alone


def _steadiness(selection: Selection) -> dict[str, list[str]]:
    if selection.evidence is None or selection.evidence.folds == 1:
        return {}
    folds, shares = selection.evidence.folds * selection.evidence.repeats, _shares(selection)
    names = [unit.name for unit in selection.bought]
    table = {"chosen in": [f"{round(shares[name] * folds)} of {folds} folds" for name in names]}
    if selection.stand_ins and not selection.groups:
        table["or in its place"] = [listed(selection.stand_ins.get(name, ())) for name in names]
    return table


def others_table(selection: Selection) -> Grid:
    """The columns or groups that some folds chose, and the answer lacks."""
    kept = {unit.name for unit in selection.bought}
    shares = {name: share for name, share in _shares(selection).items() if share and name not in kept}
    names = sorted(shares, key=shares.__getitem__, reverse=True)
    noun = "test" if selection.groups else "column"
    return _grid({noun: names, "share of folds": [percent(shares[name]) for name in names]})


def rising_curve(selection: Selection) -> tuple[CurvePoint, ...]:
    """The curve past the answer, as far as anything more is gained."""
    curve = selection.curve
    best = max(point.score or 0 for point in curve)
    level = next(place for place, point in enumerate(curve) if (point.score or 0) >= best - _NO_GAIN)
    return curve[: 1 + max(level, [point.kept for point in curve].index(True))]


def curve_table(selection: Selection) -> Grid:
    """The score at each size or price, with each set written as a change to the one above."""
    curve = rising_curve(selection)
    if selection.evidence is None or len(curve) < 2:
        return (), []
    table = {"tests" if selection.groups else "columns": [f"{point.size:,}" for point in curve]}
    if selection.priced:
        table["cost"] = [amount(point.cost) for point in curve]
    table[METRICS[selection.evidence.metric]] = [points(point.score or 0) for point in curve]
    table[""] = ["kept" * point.kept for point in curve]
    before = [(), *(point.items for point in curve)]
    table["which"] = [_change(old, point.items) for old, point in zip(before, curve, strict=False)]
    return _grid(table)


def _change(before: tuple[str, ...], after: tuple[str, ...]) -> str:
    old, new = set(before), set(after)
    if not old or (not old <= new and len(new) <= _NAMED):
        return listed(after, _NAMED) or "none"
    added = listed([name for name in after if name not in old], _NAMED)
    dropped = listed([name for name in before if name not in new], _NAMED)
    return "; ".join([f"+ {added}"] * bool(added) + [f"without {dropped}"] * bool(dropped))


def _grid(table: dict[str, list[str]]) -> Grid:
    return tuple(table), list(zip(*table.values(), strict=True))
