"""What a trade hands in with a selection: an operating point, a card, a scoring key, and failed columns."""

from reducts.report import evidence as evidence_words
from reducts.report.evidence import METRICS, points
from reducts.report.sentences import Grid, percent
from reducts.support.notes import counted, listed
lazy from reducts.api.selection import Selection
lazy from reducts.predict.operating import OperatingPoint
lazy from reducts.rules.rule_set import RuleSet

_RATES = frozendict(
    sensitivity="sensitivity",
    specificity="specificity",
    precision="positive predictive value",
    negative_predictive_value="negative predictive value",
)
_LOW_ALPHA = 0.7  # the usual least for comparing groups


def operating(selection: Selection) -> str:
    """What the table of rates is about. Empty without an operating point."""
    if not (selection.evidence and (point := selection.evidence.operating_point)):
        return ""
    return (
        f"Detecting {point.positive} on held-out rows, at a threshold set on training rows. "
        "Brackets hold 90% intervals."
    )


def operating_table(selection: Selection) -> Grid:
    evidence = selection.evidence
    if not (evidence and evidence.operating_point and evidence.full_operating_point):
        return (), []
    shown = {"kept columns": evidence.operating_point, "all columns": evidence.full_operating_point}
    headers, rows = _rates(shown)
    return headers, [*rows, ("threshold of risk", *(f"{each.threshold:.3g}" for each in shown.values()))]


def _rates(shown: dict[str, OperatingPoint]) -> Grid:
    def cell(point: OperatingPoint, name: str) -> str:
        if (rate := getattr(point, name)) is None:
            return "no such row"
        low, high = map(points, getattr(point, f"{name}_interval"))
        return f"{points(rate)}% ({low} to {high})"

    rows = [(words, *(cell(point, name) for point in shown.values())) for name, words in _RATES.items()]
    return ("", *shown), rows


def about_score(rules: RuleSet) -> str:
    conditions = counted(sum(len(rule.conditions) for rule in rules), "condition")
    return (
        f"A points score on these columns, of {conditions}:"
        if rules
        else "No points score stands out from chance."
    )


def score_evidence(rules: RuleSet) -> list[str]:
    """The held-out figures of the points score itself."""
    if not rules or (evidence := rules.evidence) is None:
        return []
    how = (
        "on the test table"
        if evidence.split == "test"
        else "with the selection and the score repeated in each fold"
    )
    return [
        f"The score's own figures, {how}:",
        evidence_words.scores(evidence, interval=True),
        evidence_words.accuracy(evidence),
    ]


def score_table(rules: RuleSet) -> Grid:
    point = rules.evidence.operating_point if rules and rules.evidence else None
    return _rates({"at the cut-off (90% interval)": point}) if point else ((), [])


def outcome_table(selection: Selection) -> Grid:
    """Each outcome's R², and for a scale its kept items and their alpha."""
    scores = (selection.evidence and selection.evidence.by_outcome) or {}
    names = list(selection.scales or scores)
    table = {"scale" if selection.scales else "outcome": names}
    if scores:
        table["held-out R²"] = [points(scores[name].score) for name in names]
        table["with all columns"] = [points(scores[name].full_score) for name in names]
    if keys := selection.scales.values():
        table["alpha"] = ["" if key.alpha is None else f"{key.alpha:z.2f}" for key in keys]
        table["items"] = [", ".join(key.items) or "none" for key in keys]
    return tuple(table), list(zip(*table.values(), strict=True))


def on_alpha(selection: Selection) -> list[str]:
    keys = selection.scales.items()
    lines = []
    if low := [name for name, key in keys if key.alpha is not None and key.alpha < _LOW_ALPHA]:
        lines.append(
            f"Cronbach's alpha is below {_LOW_ALPHA} for {listed(low, 12)}. The items were chosen to cover "
            "each scale, not to agree. Use the key's totals, and not plain sums of these items."
        )
    if thin := [name for name, key in keys if len(key.items) < 2]:
        lines.append(f"There is no alpha for {listed(thin, 12)}: that needs two items.")
    return lines


KEY = (
    "Scoring key: a scale's total is its intercept plus each weight times the answer as it was given, so "
    "reverse nothing. For a skipped item, take the answer in the last column."
)


def key_table(selection: Selection) -> Grid:
    keys = list(selection.scales.values())
    if not keys:
        return (), []
    rows: list[tuple[str, ...]] = [
        (item, *(f"{key.weights[item]:z.3f}" for key in keys), f"{answer:g}")
        for item, answer in keys[0].if_skipped.items()
    ]
    rows.append(("intercept", *(f"{key.intercept:z.3f}" for key in keys), ""))
    return ("item", *selection.scales, "if skipped"), rows


def failure_columns(selection: Selection) -> dict[str, list[str]]:
    """For the table of kept columns: the score if each fails, and what then serves best."""
    evidence, names = selection.evidence, [each.name for each in selection.bought]
    if evidence is None or not evidence.without:
        return {}
    table = {f"{METRICS[evidence.metric]} if it fails": [points(evidence.without[name]) for name in names]}
    if spares := evidence.replacements:
        table["best replacement"] = [
            f"{spares[name].name} ({points(spares[name].score)})" if name in spares else "" for name in names
        ]
    return table


def measured_column(selection: Selection) -> dict[str, list[str]]:
    """How often each kept column has a value, unless all always have."""
    if all(share == 1 for share in selection.measured.values()):
        return {}
    shares = ([selection.measured[name] for name in each.attributes] for each in selection.bought)
    return {"measured": [" to ".join(dict.fromkeys(map(percent, (min(own), max(own))))) for own in shares]}
