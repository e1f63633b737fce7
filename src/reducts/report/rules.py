"""Rules in plain words, for the terminal and for the page alike."""

from typing import TYPE_CHECKING

from reducts.report.sentences import percent
from reducts.support.words import counted, listed

if TYPE_CHECKING:
    from reducts.rules.finding import RuleReport
    from reducts.rules.rule_set import RuleSet

RULE_HEADERS = ("#", "if", "then", "matched", "correct", "confidence", "coverage")


def overview(report: "RuleReport") -> str:
    rules = report.rules
    if not rules:
        reason = "it never varies" if len(rules.classes) == 1 else "no pattern stands out from chance"
        return f"No rule predicts {rules.target}: {reason}."
    used = f"{len(rules.columns):,} of {counted(report.columns, 'column')}"
    return f"{counted(len(rules), 'rule')} for {rules.target}, on {used}: {listed(rules.columns)}."


def rule_rows(rules: "RuleSet", limit: int | None = None) -> list[tuple[str, ...]]:
    """The cells under `RULE_HEADERS`, for all the rules or the first `limit`."""
    return [
        (
            *(str(number), rule.premise, str(rule.decision)),
            *(f"{rule.matched:,}", f"{rule.correct:,}", percent(rule.confidence), percent(rule.coverage)),
        )
        for number, rule in enumerate(rules[:limit], 1)
    ]


def fallback(rules: "RuleSet") -> str:
    if not rules:
        return f"Every row gets {rules.fallback}."
    unmatched = f"{sum(rules.unmatched_counts):,} of {sum(rules.class_counts):,} here"
    return (
        f"The first rule that a row meets decides. A row that meets none ({unmatched}) gets {rules.fallback}."
    )


def accuracy(report: "RuleReport") -> str:
    baseline = f"always guessing the commonest class scores {percent(report.baseline)}"
    if report.accuracy is None:
        return (
            f"Accuracy on the training rows, which flatters: {percent(report.training_accuracy)}; {baseline}."
        )
    scores = report.fold_accuracies
    folds = f"{len(scores)} folds, from {percent(min(scores))} to {percent(max(scores))}"
    verdict = " These rules do no better than that guess." * bool(
        report.rules and report.accuracy <= report.baseline
    )
    return f"Cross-validated accuracy: {percent(report.accuracy)} ({folds}); {baseline}.{verdict}"
