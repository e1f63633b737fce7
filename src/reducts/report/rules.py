"""Rules in plain words, for the terminal and for the page alike."""

from itertools import groupby

from reducts.report import evidence as evidence_words
from reducts.report.sentences import Grid, percent
from reducts.rules.rule import DOUBLING, amount
from reducts.support.notes import counted, listed
lazy from reducts.api.rules import RuleReport
lazy from reducts.predict.evidence import Evidence
lazy from reducts.rules.prediction import WEIGHTED
lazy from reducts.rules.rule_set import RuleSet

LEGEND = (
    "Rate: the share of a rule's rows that have its class. Base rate: that share among all rows. "
    "Covers: the share of the class that meets the rule."
)
_WIDEST_CONFUSION = 6  # classes


def overview(report: RuleReport) -> str:
    rules = report.rules
    if not rules:
        reason = "it never varies" if len(rules.classes) == 1 else "no pattern stands out from chance"
        return f"No rule predicts {rules.target}: {reason}."
    used = f"{len(rules.columns):,} of {counted(report.columns, 'column')}"
    if rules.card:
        conditions = counted(sum(len(rule.conditions) for rule in rules), "condition")
        return f"A card of {conditions} for {rules.target}, on {used}: {listed(rules.columns)}."
    return f"{counted(len(rules), 'rule')} for {rules.target}, on {used}: {listed(rules.columns)}."


def rule_grid(rules: RuleSet, limit: int | None = None) -> Grid:
    """All the rules, or the first `limit`."""
    headers = ("#", "if", "then", "rows", "rate", "base rate", "covers")
    rows = []
    for number, rule in enumerate(rules[:limit], 1):
        shares = map(percent, (rule.confidence, rule.base_rate, rule.coverage))
        points = () if rule.points is None else (f"{rule.points:+}",)
        rows.append((str(number), rule.premise, str(rule.decision), amount(rule.matched), *shares, *points))
    return headers if rules.start is None else (*headers, "points"), rows


def card_grid(rules: RuleSet) -> Grid:
    """A card's conditions, with their points."""
    assert rules.card is not None
    rows: list[tuple[str, ...]] = [
        (str(number), rule.premise, f"{rules.card.points(rule):+}") for number, rule in enumerate(rules, 1)
    ]
    return ("#", "if", "points"), rows


def risk_grid(rules: RuleSet) -> Grid:
    """The risk and the decision at each total. Totals that would print alike share a line."""
    card = rules.card
    assert card is not None
    other = next(each for each in rules.classes if each != card.positive)

    def meaning(total: int) -> tuple[str, ...]:
        risk = float(card.risk(total))
        text = "under 1%" if risk < 0.01 else "over 99%" if risk > 0.99 else f"{risk:.0%}"
        return text, str(card.positive if total >= card.cut_off else other)

    runs = [(list(totals), cells) for cells, totals in groupby(card.span(rules.rules), meaning)]
    rows = [(f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1), *cells) for run, cells in runs]
    return ("total", f"risk of {card.positive}", "decision"), rows


def deciding(rules: RuleSet) -> list[str]:
    """How a row is decided."""
    if not rules:
        return [f"Every row gets {rules.fallback}."]
    if card := rules.card:
        return [
            f"Add the points of each line that a row meets. From a total of {card.cut_off}, "
            f"it gets {card.positive}. A comparison with an empty cell adds nothing."
        ]
    unmatched = f"{amount(sum(rules.unmatched_counts))} of {amount(sum(rules.class_counts))} here"
    fallback = f"A row that meets no rule ({unmatched}) gets {rules.fallback}."
    if rules.start is None:
        return [f"The first rule that a row meets decides. {fallback}"]
    start = f"start with these points: {rules.starting_points}" if any(rules.start) else "start from 0 points"
    return [
        f"For a row that meets a rule, {start}. Each rule that it meets adds its points to its class.",
        f"The class with most points wins, and each {DOUBLING} points of lead double its odds.",
        fallback,
    ]


def held_out(report: RuleReport) -> list[str]:
    """How the rules do on rows that they have not seen."""
    baseline = f"always guessing the commonest class scores {percent(report.baseline)}"
    if report.evidence:
        lines = [*_scores(report.evidence), evidence_words.split(report.evidence)]
        if report.rules and not report.evidence.informative:
            lines.insert(0, "These rules do not predict new rows clearly better than guessing.")
        return lines
    if report.accuracy is not None:
        return [f"Held-out accuracy: {percent(report.accuracy)}; {baseline}."]
    return [
        f"Accuracy on the training rows, which flatters: {percent(report.training_accuracy)}; {baseline}."
    ]


def _scores(evidence: Evidence) -> list[str]:
    balanced = percent(evidence.balanced_accuracy or 0)
    return [
        evidence_words.scores(evidence),
        evidence_words.accuracy(evidence),
        f"Balanced accuracy, in which each class counts alike: {balanced}.",
    ]


def scored(evidence: Evidence) -> list[str]:
    """How a saved model did on a file that holds the outcome."""
    found = listed(f"{name} {percent(share)}" for name, share in (evidence.recall or {}).items())
    accuracy, balanced = percent(evidence.accuracy or 0), percent(evidence.balanced_accuracy or 0)
    return [
        f"Scored on the {counted(evidence.rows, 'row')} with both an outcome and a prediction: "
        f"accuracy {accuracy}, balanced accuracy {balanced}, AUC {evidence_words.points(evidence.score)}.",
        f"Share found of each class: {found}.",
    ]


def class_grid(evidence: Evidence, widest: int = _WIDEST_CONFUSION) -> Grid:
    """For each class, its rows and the share that was found; of a few classes, what they were taken for."""
    headers, rows = evidence_words.recall_table(evidence)
    if len(evidence.classes or ()) > widest:
        return headers, rows
    more, confusion = evidence_words.confusion_table(evidence)
    taken = {label: counts for label, *counts in confusion}
    return (*headers, *more[1:]), [(*row, *taken[row[0]]) for row in rows]


def advice(report: RuleReport) -> list[str]:
    """What to do about a rare class that is mostly missed, and what class weights do to probabilities."""
    if len(set(report.rules.class_weights)) > 1:
        return [WEIGHTED]
    return evidence_words.missed(report.evidence) if report.evidence else []
