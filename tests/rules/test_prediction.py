"""Python callers get what `reducts predict` prints: the columns, the notes and the scores."""

import polars as pl
import pytest

import reducts

TRIPS = pl.DataFrame(
    [
        (sky, wind, "go" if sky != "rain" and wind < 20 else "stay")
        for sky in ("sun", "rain", "fog")
        for wind in range(0, 40, 2)
    ],
    schema=["sky", "wind", "trip"],
    orient="row",
)


@pytest.fixture(scope="module")
def rules():
    return reducts.find_rules(TRIPS, "trip", folds=0).rules


def test_the_outcome_may_stand_in_the_rows_or_beside_them(rules):
    changed = TRIPS.with_columns(trip=pl.Series(["stay"] * 6 + TRIPS["trip"][6:].to_list()))
    evidence = rules.score(changed)
    assert (evidence.rows, evidence.accuracy) == (60, 0.9)
    assert rules.apply(changed).evidence == evidence
    assert rules.score(changed.drop("trip"), changed["trip"].to_list()) == evidence
    assert rules.score(changed.rename({"trip": "went"}), "went") == evidence
    assert rules.score(TRIPS, changed["trip"]) == evidence


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (TRIPS.drop("trip"), None, "no column 'trip'"),
        (TRIPS.drop("trip"), ["go", "stay"], "each of the 60 rows"),
        (TRIPS, ["maybe"] * 60, "none of the model's classes"),
        (TRIPS.head(3), None, "all of one class"),
    ],
)
def test_rows_that_cannot_be_scored_are_refused_with_the_reason(rules, X, y, message):
    with pytest.raises(reducts.InputError, match=message):
        rules.score(X, y)


def test_a_prediction_has_the_columns_and_notes_of_the_command(rules, tmp_path):
    (tmp_path / "new.csv").write_text("sky,wind,fee\nsun,3,1.10\nsun,?,NA\n")
    prediction = rules.apply(tmp_path / "new.csv")
    assert prediction.evidence is None
    assert prediction.notes == ("1 of 2 rows met no rule and got stay.",)
    assert prediction.to_frame().drop("probability").rows() == [("go", 2, [2]), ("stay", None, [])]
    (tmp_path / "new.csv").unlink()  # It is not read again.
    prediction.write(tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert written.select("fee", "prediction").rows() == [("1.10", "go"), ("NA", "stay")]


def test_class_weights_are_noted():
    weighted = reducts.find_rules(TRIPS, "trip", folds=0, class_weight="balanced").rules
    assert "weighted" in [note.kind for note in weighted.apply(TRIPS).notes]
