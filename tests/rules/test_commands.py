"""`reducts rules`, `reducts predict`, and the model file between them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from reducts import InputError
from reducts.cli.main import build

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
    assert "base rate" in out
    assert "The class with most points wins" in out
    assert "Held-out AUC" in out
    assert "taken for stay" in out
    assert "scores 66.7%" in out


def test_json_and_table_exports(run):
    report = json.loads(run("rules trips.csv --target trip --json --folds 3 --output rules.csv").out)
    assert len(report["fold_accuracies"]) == 3
    assert report["accuracy"] > 0.9 > report["baseline"]
    assert report["evidence"]["accuracy"] == pytest.approx(report["accuracy"])
    assert set(report["evidence"]["recall"]) == {"go", "stay"}
    assert len(report["rules"]["rules"]) == len(Path("rules.csv").read_text().splitlines()) - 1 == 3


def test_predict_matches_columns_by_name(run):
    run("rules trips.csv --target trip --save model.json")
    Path("new.csv").write_text("prediction,wind,sky\nx,3,sun\ny,50,snow\nz,?,sun\n")
    out, err = run("predict model.json new.csv")
    assert out.splitlines() == [
        "prediction,probability,rule,fired",
        "go,0.9548,2,2",
        "stay,0.9697,1,1",
        "stay,0.6667,,",
    ]
    assert "1 of 3 rows met no rule" in err
    assert json.loads(run("predict model.json new.csv --json").out)["rules"] == [2, 1, None]
    run("predict model.json new.csv --output out.csv")
    assert Path("out.csv").read_text().splitlines()[:2] == [
        "prediction,wind,sky,prediction_2,probability,rule,fired",
        "x,3,sun,go,0.9548,2,2",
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


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("rules trips.csv --target trip", {"scipy.stats", "scipy.optimize"}),  # Numba looks for SciPy's BLAS.
        ("predict model.json trips.csv", {"scipy", "numba"}),
    ],
)
def test_the_commands_do_without_slow_imports(run, line, unwanted):
    run("rules trips.csv --target trip --folds 0 --save model.json")
    script = f"""
import sys
from reducts.cli.main import build
build()({line.split()}, standalone_mode=False)
assert not {unwanted | {"sklearn", "pandas"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def predicted(run, text, name="new.csv"):
    Path(name).write_text(text)
    out, err = run(f"predict model.json {name} --json")
    return json.loads(out), err


def test_an_empty_column_is_named(run):
    run("rules trips.csv --target trip --folds 0 --save model.json")
    answer, err = predicted(run, "sky,wind\nsun,\nrain,\n")
    assert "'wind' is empty" in err
    assert answer["notes"] == ["Column 'wind' is empty.", "1 of 2 rows met no rule and got stay."]


def test_a_row_without_any_tested_cell_gets_no_class(run):
    run("rules trips.csv --target trip --folds 0 --save model.json")
    answer, err = predicted(run, "id,sky,wind\n1,sun,3\n2,,\n3,?,?\n")
    assert answer["predictions"] == ["go", None, None]
    assert answer["probabilities"][1:] == [None, None]
    assert answer["fired"] == [[2], [], []]
    assert "No class for 2 rows" in err
    assert run("predict model.json new.csv").out.splitlines()[2] == ",,,"


def test_a_file_with_the_outcome_is_scored(run):
    run("rules trips.csv --target trip --folds 0 --save model.json")
    answer, err = predicted(run, "wind,sky,trip\n3,sun,go\n30,sun,go\n3,rain,stay\n3,sun,\n3,sun,fly\n,,go\n")
    assert answer["evidence"]["accuracy"] == 0.5
    assert answer["evidence"]["recall"] == {"go": 0.5, "stay": 1, "(another class)": 0}
    assert "Scored on the 4 rows" in err
    assert "Right for 1 of 2 rows" in predicted(run, "wind,sky,trip\n3,sun,go\n30,sun,go\n")[1]
    assert "none of the model's classes" in predicted(run, "wind,sky,trip\n3,sun,1\n30,sun,0\n")[1]
    assert predicted(run, "wind,sky\n3,sun\n")[0]["evidence"] is None


def test_a_binned_outcome_is_scored_by_its_bins(run):
    Path("t.csv").write_text("x,y\n" + "".join(f"{i * 7 % 90}.5,{i * 7 % 90}.25\n" for i in range(90)))
    run("rules t.csv --folds 0 --save model.json")
    assert predicted(run, "x,y\n1,-3.3\n45,44.4\n88,2.2\n")[0]["evidence"]["accuracy"] == pytest.approx(2 / 3)


def learn(run, name, cells, threshold):
    """A model in which the cells from `threshold` on are high."""
    places = [place * 7 % len(cells) for place in range(len(cells))]
    lines = [f"{cells[place]},{'high' if place >= threshold else 'low'}" for place in places]
    Path("t.csv").write_text("\n".join([f"{name},y", *lines]))
    run("rules t.csv --folds 0 --save model.json")


def test_a_stray_date_changes_only_its_own_row(run):
    learn(run, "day", [f"{day:02}/0{month}/2020" for month in (1, 2) for day in range(1, 26)], 25)
    answer, err = predicted(run, "day\n02/01/2020\n01/02/2020\nsoon\n20/02/2020\n")
    assert answer["predictions"] == ["low", "high", None, "high"]
    assert "'soon'" in err


def test_the_new_file_has_its_own_decimal_mark(run):
    learn(run, "dose", [f"{1.002 + step / 10:.3f}" for step in range(40)], 20)
    assert predicted(run, "id;dose\na;2,002\nb;4,002\n")[0]["predictions"] == ["low", "high"]


def test_the_unit_is_stored_and_another_is_refused(run):
    learn(run, "weight", [f"{kilos} kg" for kilos in range(40, 120)], 40)
    assert predicted(run, "id,weight\na,50 kg\nb,110\n")[0]["predictions"] == ["low", "high"]
    with pytest.raises(InputError, match="'g', but was learnt in 'kg'"):
        predicted(run, "id,weight\na,500 g\nb,900 g\n")


def test_a_row_of_units_gets_no_class(run):
    run("rules trips.csv --target trip --folds 0 --save model.json")
    answer, err = predicted(run, "sky,wind\nrain,km/h\nsun,3\nsun,30\n")
    assert answer["predictions"][-2:] == ["go", "stay"]
    assert answer["predictions"][:-2] in ([], [None])
    assert "units" in err


def test_a_folder_serves_both_commands(run):
    Path("parts").mkdir()
    for number, rows in enumerate([ROWS[:25], ROWS[25:]]):
        Path(f"parts/{number}.csv").write_text(
            "\n".join(map(",".join, [("trip", "sky", "wind", "road"), *rows]))
        )
    run("rules parts --target trip --folds 0 --save model.json")
    assert json.loads(run("predict model.json parts --json").out)["predictions"] == [row[0] for row in ROWS]


def test_an_outcome_with_a_bin_that_was_never_seen_is_not_passed_over_in_silence(run):
    Path("t.csv").write_text("x,y\n" + "".join(f"{i * 7 % 90}.5,{i * 7 % 90}.25\n" for i in range(90)))
    run("rules t.csv --folds 0 --cuts y=45,200 --save model.json")
    answer, err = predicted(run, "x,y\n1,3.3\n88,300\n")
    assert answer["evidence"] is None
    assert "Not scored: some bins of 'y' had no training rows." in err
