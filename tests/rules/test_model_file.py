"""The model file, in both its versions."""

import json
from pathlib import Path

import numpy as np
import pytest

from reducts import load_rules

# Models that release 0.1.0 wrote, new rows for each, and what that release predicted for them.
RELEASED = Path(__file__).with_name("version_1")
EXPECTED = json.loads((RELEASED / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_model_decides_as_it_did_and_is_saved_as_it_was(name):
    model, rows, expected = RELEASED / f"{name}.json", RELEASED / f"{name}.csv", EXPECTED[name]
    rules = load_rules(model)
    assert rules.predict(rows) == expected["predictions"]
    assert rules.apply(rows).rules.tolist() == expected["rules"]
    assert rules.apply(rows).probabilities == pytest.approx(np.array(expected["probabilities"]))
    assert json.loads(rules.to_json()) == json.loads(model.read_text("utf-8"))
