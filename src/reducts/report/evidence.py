"""Held-out evidence in plain words, for the terminal and for the page alike."""

from typing import TYPE_CHECKING

from reducts.predict.options import FEW_ROWS
from reducts.report.sentences import percent
from reducts.support.words import counted

if TYPE_CHECKING:
    from reducts.predict.evidence import Evidence

METRICS = {"auc": "AUC", "r2": "R²"}
_SCALES = {"auc": "50 is guessing, 100 is perfect", "r2": "0 is guessing, 100 is perfect"}


def points(score: float) -> str:
    """A score or a loss on the scale to 100."""
    return f"{100 * score:z.1f}"


def verdict(evidence: "Evidence") -> str:
    """Whether the columns hold on new rows. It needs the score of all columns."""
    if evidence.rows < FEW_ROWS:
        return "Too few rows to tell whether these columns predict new rows."
    if not evidence.informative:
        return "Nothing here predicts new rows clearly better than guessing, not even all columns together."
    if evidence.holds is None:
        return "Too few rows to tell whether these columns predict new rows as well as all columns do."
    if evidence.holds:
        return "These columns hold on new rows: they predict about as well as all columns do."
    return "These columns do not hold on new rows: they predict worse than all columns do."


def scores(evidence: "Evidence") -> str:
    own = f"Held-out {METRICS[evidence.metric]}: {points(evidence.score)}"
    if evidence.full_score is not None:
        own += f", against {points(evidence.full_score)} with all columns"
    return f"{own} ({_SCALES[evidence.metric]})."


def loss(evidence: "Evidence") -> str:
    """What is lost against all columns, and how sure that is. Empty if those were not scored."""
    if evidence.full_score is None or evidence.loss_interval is None:
        return ""
    low, high = map(points, evidence.loss_interval)
    lost = evidence.full_score - evidence.score
    gain = "; below 0 is a gain" * (low[0] == "-")
    return f"Points lost: {points(lost)} (90% interval {low} to {high}{gain})."


def accuracy(evidence: "Evidence") -> str:
    """Empty for a numeric outcome."""
    if evidence.accuracy is None or evidence.baseline is None:
        return ""
    own = f"Held-out accuracy: {percent(evidence.accuracy)}"
    if evidence.full_accuracy is not None:
        own += f", against {percent(evidence.full_accuracy)} with all columns"
    return f"{own}; always guessing the commonest class scores {percent(evidence.baseline)}."


def split(evidence: "Evidence") -> str:
    """How the rows were held out."""
    rows, folds = counted(evidence.rows, "row"), counted(evidence.folds, "fold")
    if evidence.split == "test":
        return f"Scored on the {rows} of the test table."
    how = {
        "shuffled": f"{folds}, shuffled",
        "stretches": f"{folds} of stretches, so that neighbouring rows stay together",
        "forward": f"{folds}, each predicted from the rows before it",
        "by": f"{folds} that keep the rows of each {evidence.split_by or 'group'} together",
        "cv": f"the {folds} given",
    }[evidence.split]
    return f"Scored on {rows} in {how}{f', dealt {evidence.repeats} times' * (evidence.repeats > 1)}."


def lines(evidence: "Evidence") -> list[str]:
    """The figures behind a verdict, a sentence each."""
    figures = scores(evidence), loss(evidence), accuracy(evidence), split(evidence)
    return [*filter(None, figures), *evidence.notes]


def recall_table(evidence: "Evidence") -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Headers and cells: each class, its rows, and the share of them that was found. No cells for numbers."""
    headers = ("class", "rows", "found") + ("with all columns",) * (evidence.full_recall is not None)
    totals = dict(zip(evidence.classes or (), map(sum, evidence.confusion or ()), strict=True))
    shares = [each for each in (evidence.recall, evidence.full_recall) if each]
    return headers, [
        (str(label), f"{totals[label]:,.0f}", *(percent(each[label]) for each in shares))
        for label in evidence.recall or ()
    ]


def confusion_table(evidence: "Evidence") -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Headers and cells: for each class, how many of its rows were taken for each class."""
    labels = [str(label) for label in evidence.classes or ()]
    return ("class", *(f"taken for {label}" for label in labels)), [
        (label, *(f"{count:,.0f}" for count in counts))
        for label, counts in zip(labels, evidence.confusion or (), strict=True)
    ]
