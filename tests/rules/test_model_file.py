"""The model file, in both its versions."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from reducts import InputError, RuleClassifier, find_rules, load_rules
from reducts.schema.column_type import ColumnType

VERSION_1 = Path(__file__).with_name("version_1.json")
RECOMPUTED = ("matched", "correct", "support", "confidence", "coverage", "base_rate")

# Models that release 0.1.0 wrote, new rows for each, and what that release predicted for them.
RELEASED = Path(__file__).with_name("version_1")
EXPECTED = json.loads((RELEASED / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_model_decides_as_it_did_and_is_saved_as_it_was(name):
    model, rows, expected = RELEASED / f"{name}.json", RELEASED / f"{name}.csv", EXPECTED[name]
    rules = load_rules(model)
    prediction = rules.apply(rows)
    assert prediction.decided.all()
    for key, found in (
        ("predictions", np.array(rules.predict(rows), object)),
        ("rules", prediction.rules),
        ("probabilities", prediction.probabilities.round(10)),
    ):
        assert found.tolist() == expected[key]
    assert json.loads(rules.to_json()) == json.loads(model.read_text("utf-8"))


def test_a_version_1_file_stays_readable():
    rules = load_rules(VERSION_1)
    new = {
        "sky": ["sun", "fog", "snow", None, "sun"],
        "wind": [3, 19, 5, 5, None],
        "day": ["2024-01-05", "2024-01-05", "2024-07-01", "2024-01-05", "2024-01-05"],
    }
    assert rules.apply(new).rules.tolist() == [1, 0, 3, 2, -1]
    assert rules.predict(new) == ["go", "stay", "go", "stay", "stay"]
    assert json.loads(rules.to_json()) == json.loads(VERSION_1.read_text())


def asks_for_gaps(version, folder):
    """A model of two columns, in which a test that was not ordered means negative."""
    X = {"test": [None, 1.5, 9.5, 9.5] * 50, "age": [30, 30, 30, 30, 70, 70, 70, 70] * 25}
    y = ["no" if test != 9.5 or age < 50 else "yes" for test, age in zip(*X.values(), strict=True)]
    document = find_rules(X, y, folds=0).rules.to_dict() | {"version": version, "missing_values": None}
    gap = {"conditions": [{"column": "test", "operator": "missing", "values": []}], "decision": "no"}
    document["rules"] = [gap | {"counts": [50, 0], "points": 99}]
    document |= {"unmatched_counts": [0, 9], "fallback": "yes"}
    assert len(document["columns"]) == 2
    (folder / "model.json").write_text(json.dumps(document))
    return load_rules(folder / "model.json"), document


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("copies", [1, 100_000])
def test_a_row_that_meets_a_rule_is_decided_but_not_a_line_of_separators(tmp_path, version, copies):
    rules, _ = asks_for_gaps(version, tmp_path)
    (tmp_path / "new.csv").write_text("n,test,age\n" + "1,,\n,,\n,?,?\n4,2.5,40\n" * copies)
    assert rules.predict(tmp_path / "new.csv") == ["no", None, "no", "yes"] * copies
    assert rules.predict({"test": [None, 2.5], "age": [None, 40]}) == ["no", "yes"]


@pytest.mark.parametrize(("version", "expected"), [(1, "yes"), (2, None)])
def test_version_1_gives_a_row_without_values_its_fallback(tmp_path, version, expected):
    _, document = asks_for_gaps(version, tmp_path)
    document["rules"][0]["conditions"][0]["operator"] = "known"
    (tmp_path / "model.json").write_text(json.dumps(document))
    assert load_rules(tmp_path / "model.json").predict({"test": [None, 1], "age": [None, 1]}) == [
        expected,
        "no",
    ]


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(VERSION_1.read_text().replace('"version": 1', '"version": 4'))
    with pytest.raises(InputError, match="version 4, newer than 3; upgrade"):
        load_rules(tmp_path / "model.json")


def damaged(part):
    """Every copy of a document with one member removed or replaced by something of no use."""
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        for value in [{"a": 1}, *(damaged(part[key]) if isinstance(part[key], dict | list) else ())]:
            copy = part.copy()
            copy[key] = value
            if key not in RECOMPUTED:
                yield copy
        if isinstance(part, dict) and key not in RECOMPUTED:
            yield {name: value for name, value in part.items() if name != key}


@pytest.fixture(scope="module")
def version_2():
    """A model with a unit, marks, dates and a binned outcome."""
    days = np.datetime64("2024-01-01") + np.arange(120) * 37 % 120 * 3
    kilos = np.arange(120) * 7 % 60
    X = {"day": days.astype(str).tolist(), "weight": [f"{each} kg" for each in kilos]}
    y = (days > np.datetime64("2024-06-01")) * 100.5 + kilos
    return find_rules(X, y, bins=2, cuts={"y": [30, 100]}, missing_values=["-"], folds=0).rules.to_json()


def test_the_whole_schema_of_each_column_is_stored(version_2, tmp_path):
    day, weight = json.loads(version_2)["columns"]
    assert day.keys() == {"name", "position", *(field.name for field in fields(ColumnType))}
    assert (day["kind"], weight["unit"], weight["marks"]) == ("date", "kg", ["-"])
    (tmp_path / "model.json").write_text(version_2)
    assert load_rules(tmp_path / "model.json").to_json() == version_2


@pytest.mark.parametrize("version", [1, 2])
def test_any_damage_is_reported(version, version_2, tmp_path):
    text = VERSION_1.read_text() if version == 1 else version_2
    edits = [('">="', '"=>"'), ('"2024-', '"June'), ('"decision": "', '"decision": "no ')]
    edits.append(
        ('"decision": "go"', '"decision": "stay"') if version == 1 else ('"points": ', '"points": -')
    )
    texts = [
        *map(json.dumps, damaged(json.loads(text))),
        text[:-20],
        *(text.replace(*edit) for edit in edits),
    ]
    for broken in texts:
        (tmp_path / "model.json").write_text(broken)
        with pytest.raises(InputError, match="model file"):
            load_rules(tmp_path / "model.json")


def test_infinity_is_stored_as_valid_json(tmp_path):
    X = np.array([[1.0], [2.0], [np.inf]] * 10)
    rules = RuleClassifier(nominal=["x0"]).fit(X, ["a", "b", "c"] * 10).rules_
    rules.save(tmp_path / "model.json")
    json.loads((tmp_path / "model.json").read_text(), parse_constant=pytest.fail)
    assert load_rules(tmp_path / "model.json").predict(X[:3]) == ["a", "b", "c"]


def test_a_bare_infinity_of_version_1_loads_and_is_saved_as_valid_json(tmp_path):
    (tmp_path / "old.json").write_text(VERSION_1.read_text().replace(" 19\n", " Infinity\n"))
    rules = load_rules(tmp_path / "old.json")
    assert rules[0].conditions[0].values == (np.inf,)
    rules.save(tmp_path / "new.json")
    json.loads((tmp_path / "new.json").read_text(), parse_constant=pytest.fail)
    assert list(load_rules(tmp_path / "new.json")) == list(rules)
