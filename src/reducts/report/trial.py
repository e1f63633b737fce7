"""Whether an exact answer carries over to new rows, in plain words."""

from reducts.predict.options import FEW_ROWS
from reducts.report import evidence as words
from reducts.support.words import listed
lazy from reducts.predict.evidence import Evidence

_MOST_NAMED = 30


def warning(evidence: Evidence | None) -> list[str]:
    """What must come before the answer, because the answer fails on new rows."""
    if evidence is None or evidence.rows < FEW_ROWS or (evidence.informative and evidence.holds is not False):
        return []
    if not (evidence.informative and evidence.better):
        return [words.verdict(evidence), "The answer is true of these rows only."]
    return [
        words.verdict(evidence),
        f"For new rows, reducts select keeps {listed(evidence.better, _MOST_NAMED)}.",
    ]


def lines(evidence: Evidence | None) -> list[str]:
    """What follows the answer: the verdict, unless it came first, and the figures behind it."""
    if evidence is None:
        return []
    verdict = [] if warning(evidence) else [words.verdict(evidence)]
    if evidence.rows < FEW_ROWS:
        return [*verdict, *evidence.notes]
    loss = [] if evidence.holds else [words.loss(evidence)]
    return [*verdict, words.scores(evidence), *loss, words.split(evidence), *evidence.notes]
