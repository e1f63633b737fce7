"""Held-out evidence in plain words, for the terminal and for the page alike."""

from collections.abc import Hashable

from reducts.options.prediction import FEW_ROWS
from reducts.report.sentences import Grid, percent
from reducts.support.notes import counted, keyword, listed
lazy from reducts.predict.evidence import Evidence

METRICS = frozendict(auc="AUC", r2="R²", average_precision="average precision", accuracy="accuracy")
_HIGH = 0.8  # A score from here up looks good to a reader.
_MOST_NAMED = 30  # columns in one sentence
_MISSED = 0.5  # A class is mostly missed if its recall is below this.
_SCALES = frozendict(auc="50 is guessing, 100 is perfect", r2="0 is guessing, 100 is perfect")


def points(score: float) -> str:
    """A score or a loss on the scale to 100."""
    return f"{100 * score:z.1f}"


def is_high_by_luck(evidence: Evidence) -> bool:
    """Whether the score looks good, but guessing could have reached it on so few rows."""
    return not evidence.informative and max(evidence.score, evidence.full_score or 0) >= _HIGH


def verdict(evidence: Evidence, *, capped: bool = False) -> str:
    """What the columns lose on new rows, and whether they hold. It needs the score of all columns.

    If the user `capped` their number or cost, the loss is the price of that, and no failure.
    """
    if evidence.rows < FEW_ROWS:
        return "Too few rows to tell whether these columns predict new rows."
    if is_high_by_luck(evidence):
        return "Too few rows, or too few of one class, to tell this score on new rows from luck."
    if not evidence.informative or evidence.loss_interval is None or evidence.full_score is None:
        return "Nothing here predicts new rows clearly better than guessing, not even all columns together."
    lost, most = evidence.full_score - evidence.score, evidence.loss_interval[1]
    metric = METRICS[evidence.metric]
    figure = f"{points(lost)} points of {metric}" if round(lost, 3) > 0 else f"no {metric}"
    if round(most, 3) > 0:
        figure += f", and at most {points(most)}" + " points" * (round(lost, 3) <= 0)
    if evidence.collapses:
        figure += f", and {_collapse(evidence)}"
    if capped:
        return f"On new rows, the cap costs {figure}."
    if evidence.holds is None:
        return f"On new rows, these columns lose {figure}."
    return f"These columns lose {figure}: they {'hold' if evidence.holds else 'do not hold'} on new rows."


def _collapse(evidence: Evidence) -> str:
    """The rate that falls furthest."""
    rates = {
        "accuracy": (evidence.full_accuracy or 0, evidence.accuracy or 0),
        "balanced accuracy": (evidence.full_balanced_accuracy or 0, evidence.balanced_accuracy or 0),
    }
    name = max(rates, key=lambda each: round(rates[each][0] - rates[each][1], 2))
    return f"{name} falls from {percent(rates[name][0])} to {percent(rates[name][1])}"


def scores(evidence: Evidence, *, interval: bool = False) -> str:
    own = f"Held-out {METRICS[evidence.metric]}: {points(evidence.score)}"
    if interval and evidence.score_interval:
        own += ", 90% interval {} to {}".format(*map(points, evidence.score_interval))
    if evidence.full_score is not None:
        own += f"{';' if interval else ','} against {points(evidence.full_score)} with all columns"
    return f"{own} ({_SCALES.get(evidence.metric, '100 is perfect')})."


def loss(evidence: Evidence) -> str:
    """What is lost against all columns, and how sure that is. Empty if those were not scored."""
    if evidence.full_score is None or evidence.loss_interval is None:
        return ""
    low, high = map(points, evidence.loss_interval)
    lost = evidence.full_score - evidence.score
    gain = "; below 0 is a gain" * (low[0] == "-")
    return f"Points lost: {points(lost)} (90% interval {low} to {high}{gain})."


def accuracy(evidence: Evidence) -> str:
    """Empty for a numeric outcome."""
    if evidence.accuracy is None or evidence.baseline is None:
        return ""
    own = f"Held-out accuracy: {percent(evidence.accuracy)}"
    if evidence.full_accuracy is not None:
        own += f", against {percent(evidence.full_accuracy)} with all columns"
    return f"{own}; always guessing the commonest class scores {percent(evidence.baseline)}."


def split(evidence: Evidence) -> str:
    """How the rows were held out."""
    rows, folds = counted(evidence.rows, "row"), counted(evidence.folds, "fold")
    if evidence.split == "test":
        return f"Scored on the {rows} of the test table."
    if evidence.split == "shuffled" and evidence.folds == 1:
        return " ".join([f"Scored on {rows}, held out at random.", *_kept_together(evidence)])
    how = {
        "shuffled": f"{folds} that keep copies together" if evidence.split_reason else f"{folds}, shuffled",
        "stretches": f"{folds} of stretches, so that neighbouring rows stay together",
        "forward": f"{folds}, each predicted from the rows before it",
        "by": f"{folds} that keep the rows of each {evidence.split_by or 'group'} together",
        "cv": f"the {folds} given",
    }[evidence.split]
    again = {1: "", 2: ", dealt twice"}.get(evidence.repeats, f", dealt {evidence.repeats} times")
    return " ".join([f"Scored on {rows} in {how}{again}.", *_kept_together(evidence)])


def _kept_together(evidence: Evidence) -> list[str]:
    """Why the folds are not shuffled, and what that changes. Only the user knows what new rows will be."""
    lines = [f"That is because {evidence.split_reason}."] if evidence.split_reason else []
    if evidence.shuffled_score is not None:
        lines.append(
            f"With the rows shuffled, a model on all columns scores {points(evidence.shuffled_score)}, which "
            "counts only if new rows will be as closely related to these."
        )
    return lines


def missed(evidence: Evidence) -> list[str]:
    """What to do about the rare classes that are mostly taken for others."""
    rows, recall = rows_by_class(evidence), evidence.recall or {}
    rare = [label for label in recall if rows[label] * len(rows) < sum(rows.values())]
    names = [str(label) for label in rare if recall[label] < _MISSED]
    if not (evidence.informative and names):
        return []
    remedy = keyword("class_weight", "balanced")
    return [f"Most rows of {listed(names)} are missed. {remedy} finds more, with more false alarms."]


def rows_by_class(evidence: Evidence) -> dict[Hashable, float]:
    """How many rows of each class were scored or, with weights, their summed weight."""
    return dict(zip(evidence.classes or (), map(sum, evidence.confusion or ()), strict=True))


def lines(evidence: Evidence) -> list[str]:
    """The figures behind a verdict, a sentence each."""
    figures = scores(evidence, interval=True), loss(evidence), accuracy(evidence), split(evidence)
    return [*filter(None, figures), *evidence.notes]


def recall_table(evidence: Evidence) -> Grid:
    """Each class, its rows, and the share of them that was found. Empty for a numeric outcome."""
    headers = ("class", "rows", "found") + ("with all columns",) * (evidence.full_recall is not None)
    totals = rows_by_class(evidence)
    shares = [each for each in (evidence.recall, evidence.full_recall) if each]
    return headers, [
        (str(label), f"{totals[label]:,.0f}", *(percent(each[label]) for each in shares))
        for label in evidence.recall or ()
    ]


def confusion_table(evidence: Evidence) -> Grid:
    """For each class, how many of its rows were taken for each class."""
    labels = [str(label) for label in evidence.classes or ()]
    return ("class", *(f"taken for {label}" for label in labels)), [
        (label, *(f"{count:,.0f}" for count in counts))
        for label, counts in zip(labels, evidence.confusion or (), strict=True)
    ]


def warning(evidence: Evidence | None) -> list[str]:
    """What must come before an exact answer that fails on new rows."""
    if evidence is None or evidence.rows < FEW_ROWS or (evidence.informative and evidence.holds is not False):
        return []
    if not (evidence.informative and evidence.better):
        return [verdict(evidence), "The answer is true of these rows only."]
    return [
        verdict(evidence),
        f"For new rows, reducts select keeps {listed(evidence.better, _MOST_NAMED)}.",
    ]


def after_answer(evidence: Evidence | None) -> list[str]:
    """What follows an exact answer: the verdict, unless it came first, and the figures behind it."""
    if evidence is None:
        return []
    opening = [] if warning(evidence) else [verdict(evidence)]
    if evidence.rows < FEW_ROWS:
        return [*opening, *evidence.notes]
    return [*opening, *filter(None, (scores(evidence), accuracy(evidence))), split(evidence), *evidence.notes]
