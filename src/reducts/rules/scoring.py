"""The evidence of a prediction, for the command."""

from reducts.options.reading import Reading
from reducts.predict.evidence import Evidence
from reducts.rules.prediction import Prediction
from reducts.rules.rule_set import RuleSet
from reducts.schema.source import Source
from reducts.support.notes import Note


def score_on(
    rules: RuleSet, source: Source, options: Reading, prediction: Prediction
) -> tuple[Evidence | None, list[Note]]:
    return prediction.evidence, []
