"""`reducts rules`, `reducts predict`, and the model file between them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from reducts import InputError, load_rules
from reducts.cli.main import build

VERSION_1 = Path(__file__).with_name("version_1.json")
ROWS = [
    (f"{'go' if sky != 'rain' and wind < 20 else 'stay'}", sky, str(wind), "ab"[wind % 4 == 0])
    for sky in ("sun", "rain", "fog")
    for wind in range(0, 40, 2)
]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trips.csv").write_text("\n".join(map(",".join, [("trip", "sky", "wind", "road"), *ROWS])))

    def run(line):
        build()(line.split(), standalone_mode=False)
        return capsys.readouterr()

    return run


def test_rules_are_printed_beside_the_baseline(run):
    out = run("rules trips.csv --target trip --limit 1").out
    assert "3 rules for trip, on 2 of 3 columns: sky, wind." in out
    assert "wind >= 19" in out
    assert "... and 2 more" in out
    assert "Cross-validated accuracy" in out
    assert "scores 66.7%" in out


def test_json_and_table_exports(run):
    report = json.loads(run("rules trips.csv --target trip --json --folds 3 --output rules.csv").out)
    assert len(report["fold_accuracies"]) == 3
    assert report["accuracy"] > 0.9 > report["baseline"]
    assert len(report["rules"]["rules"]) == len(Path("rules.csv").read_text().splitlines()) - 1 == 3


def test_predict_matches_columns_by_name(run):
    run("rules trips.csv --target trip --save model.json")
    Path("new.csv").write_text("prediction,wind,sky\nx,3,sun\ny,50,snow\nz,?,sun\n")
    out, err = run("predict model.json new.csv")
    assert out.splitlines() == ["prediction,probability,rule", "go,0.9545,2", "stay,0.9688,1", "stay,0.6667,"]
    assert "1 of 3 rows met no rule" in err
    assert json.loads(run("predict model.json new.csv --json").out)["rules"] == [2, 1, None]
    run("predict model.json new.csv --output out.csv")
    assert Path("out.csv").read_text().splitlines()[:2] == [
        "prediction,wind,sky,prediction_2,probability,rule",
        "x,3,sun,go,0.9545,2",
    ]


@pytest.mark.parametrize("first", [0, 1])
def test_rows_without_a_header_may_hold_the_target_or_not(run, first):
    Path("bare.csv").write_text("\n".join(map(",".join, ROWS)))
    run("rules bare.csv --target 1 --save model.json")
    Path("new.csv").write_text("\n".join(",".join(row[first:]) for row in ROWS))
    assert json.loads(run("predict model.json new.csv --json").out)["predictions"] == [row[0] for row in ROWS]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model.json few.csv", "no column 'wind'"),
        ("predict model.json few.csv --no-header", "2 columns; the rules need 3"),
        ("predict model.json trips.csv --output trips.csv", "it is the input"),
        ("predict trips.csv model.json", "not a model file"),
        ("predict absent.json trips.csv", "cannot read"),
        ("rules trips.csv --save trips.csv", "must end in .json"),
        ("rules trips.csv --target trip,road", "one column"),
        ("rules trips.csv --no-target", "needs a target"),
        ("rules trips.csv --set population=5", "has no settings"),
    ],
)
def test_mistakes_get_one_line(run, line, message):
    run("rules trips.csv --target trip --folds 0 --save model.json")
    Path("few.csv").write_text("sky,road\nsun,a\n")
    with pytest.raises(InputError, match=message):
        run(line)


def test_the_commands_do_without_scikit_learn(run):
    script = """
import sys
from reducts.cli.main import build
build()("rules trips.csv --target trip --save model.json".split(), standalone_mode=False)
build()("predict model.json trips.csv".split(), standalone_mode=False)
assert not {"sklearn", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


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


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(VERSION_1.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(InputError, match="version 2, newer than 1; upgrade"):
        load_rules(tmp_path / "model.json")


def damaged(part):
    """Every copy of a document with one member removed or replaced by something of no use."""
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        for value in [{"a": 1}, *(damaged(part[key]) if isinstance(part[key], dict | list) else ())]:
            copy = part.copy()
            copy[key] = value
            if key not in ("matched", "correct", "support", "confidence", "coverage"):
                yield copy
        if isinstance(part, dict) and key not in ("matched", "correct", "support", "confidence", "coverage"):
            yield {name: value for name, value in part.items() if name != key}


def test_any_damage_is_reported(tmp_path):
    text = VERSION_1.read_text()
    edits = [('">="', '"=>"'), ('"2024-06-01"', '"June"'), ('"decision": "go"', '"decision": "stay"')]
    texts = [
        *map(json.dumps, damaged(json.loads(text))),
        text[:-20],
        *(text.replace(*edit) for edit in edits),
    ]
    for broken in texts:
        (tmp_path / "model.json").write_text(broken)
        with pytest.raises(InputError, match="model file"):
            load_rules(tmp_path / "model.json")
