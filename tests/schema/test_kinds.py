from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from reducts import InputError, find_reduct
from reducts.options.reading import Reading
from reducts.schema.identifiers import subject_columns
from reducts.tables.loading import load_training, load_typed
from reducts.tables.measurements import bin_measurements
from reducts.tables.new_rows import read_rows

ROWS = 200


def beside_xor(**columns):
    """A table that is sorted by its decision, a xor b."""
    a, b = np.random.default_rng(0).integers(0, 2, (2, ROWS))
    frame = pd.DataFrame({"a": a, "b": b, "y": a ^ b}).sort_values("y", ignore_index=True)
    return pd.concat([pd.DataFrame(columns), frame], axis=1)


def test_floats_are_binned_and_names_set_aside():
    random = np.random.default_rng(1)
    result = find_reduct(beside_xor(who=[f"name {i}" for i in range(ROWS)], noise=random.random(ROWS)), "y")
    assert (result.attributes, result.indices) == (("a", "b"), (2, 3))
    assert (list(result.set_aside), list(result.bins)) == (["who"], ["noise"])


COLUMNS = {
    "aside": {
        "counter": lambda r: np.arange(ROWS),
        "floats that count": lambda r: np.arange(1.0, ROWS + 1),
        "tens": lambda r: np.arange(ROWS) * 10,
        "shuffled": lambda r: r.permutation(ROWS) + 5000,
        "sampled": lambda r: r.permutation(3 * ROWS)[:ROWS],
        "with repeats": lambda r: np.r_[r.permutation(ROWS - 6), :6],
        "x3": lambda r: np.cumsum(r.integers(1, 500, ROWS)),
        "visits": lambda r: np.arange(ROWS) // 4,
        "account": lambda r: r.integers(10**9, 10**10, ROWS),
        "patientID": lambda r: r.integers(0, 50, ROWS) * 17,
        "Zip Code": lambda r: r.integers(10_000, 99_999, ROWS),
        "padded": lambda r: [f"{n:05}" for n in r.integers(0, 99_999, ROWS)],
        "remark": lambda r: [f"seen on visit {n} again" for n in r.integers(0, 9999, ROWS)],
        "seldom filled": lambda r: [f"seen on visit {n} again" if n % 8 == 0 else "no" for n in range(ROWS)],
        "Customer": lambda r: r.integers(1000, 99_999, ROWS),
        "declared": lambda r: pd.Categorical(r.integers(0, 10 * ROWS, ROWS) * 7),
        "town": lambda r: [f"town {n}" for n in r.integers(0, ROWS, ROWS)],
    },
    "binned": {
        "age": lambda r: r.integers(18, 90, ROWS),
        "salary": lambda r: r.integers(20_000, 900_000, ROWS),
        "pressure": lambda r: r.integers(0, 600, ROWS),
        "lipid": lambda r: r.integers(100, 300, ROWS),
        "number of visits": lambda r: r.integers(0, 100, ROWS),
        "sorted weights": lambda r: np.sort(r.normal(size=ROWS)),
        "timestamp": lambda r: r.integers(1_600_000_000, 1_700_000_000, ROWS),
        "day": lambda r: [date(2024, 1, 1) + timedelta(int(n)) for n in r.permutation(ROWS)],
        "price": lambda r: [f"${n:,}" for n in r.integers(0, 99_999, ROWS)],
        "weight": lambda r: [f"{n} kg" for n in r.integers(50, 110, ROWS)],
        "wage": lambda r: [str(n) if n % 3 else "refused" for n in r.integers(0, 9999, ROWS)],
        "year": lambda r: np.arange(ROWS) + 1800,
        "sale price": lambda r: np.sort(r.integers(50_000, 900_000, ROWS)),
        "population": lambda r: r.integers(10**8, 10**9, ROWS),
        "raised": lambda r: r.integers(10**8, 10**9, ROWS),
        "logged": lambda r: 1_700_000_000 + np.arange(ROWS),
        "logged in ms": lambda r: 1_700_000_000_000 + 250 * np.arange(ROWS),
        "sorted by": lambda r: np.cumsum(r.integers(1, 500, ROWS)),
        "week": lambda r: np.arange(ROWS) // 4,
        "reading": lambda r: r.permutation(np.repeat(np.arange(474, 479), [5, 45, 100, 45, 5])),
        "assay": lambda r: ["<0.1", *map(str, r.random(ROWS - 1))],
    },
    "kept": {
        "grade": lambda r: r.integers(0, 21, ROWS),
        "dose": lambda r: r.choice([0.5, 1.0, 2.5, 100.0], ROWS),
        "store_id": lambda r: r.integers(0, 5, ROWS),
        "state": lambda r: [f"state {n}" for n in r.integers(0, 50, ROWS)],
        "room": lambda r: r.integers(101, 107, ROWS),
        "flag": lambda r: r.random(ROWS) < 0.5,
        "category": lambda r: pd.Categorical(r.integers(0, 50, ROWS) * 3),
    },
}


@pytest.mark.parametrize(("fate", "name"), [(fate, name) for fate in COLUMNS for name in COLUMNS[fate]])
def test_the_fate_of_a_column(binned, fate, name):
    for seed in range(5):
        frame = beside_xor(**{name: COLUMNS[fate][name](np.random.default_rng(seed))})
        loaded = binned(frame, "y")
        assert (
            "aside" if name in loaded.table.set_aside else "binned" if name in loaded.bins else "kept"
        ) == fate
        moved = binned(frame[["b", name, "y"]], "y")
        assert (moved.table.set_aside, list(moved.bins)) == (loaded.table.set_aside, list(loaded.bins))
    literal = binned(frame, "y", as_is=True)
    assert not literal.table.set_aside and not literal.bins


def test_a_saved_index_is_set_aside(table, tmp_path):
    beside_xor().sample(8, random_state=0).to_csv(tmp_path / "saved.csv")
    assert table(tmp_path / "saved.csv").names == ["a", "b"]


def test_a_tiny_table_keeps_its_columns_but_not_its_labels(table):
    columns = {"n": [0, 1, 2, 3, 4], "colour": ["red", "blue", "green", "grey", "pink"], "y": [0, 1, 0, 1, 1]}
    assert not table(pd.DataFrame(columns), "y").set_aside
    assert list(table(pd.DataFrame({"who": [f"e{i}" for i in range(5)]} | columns), "y").set_aside) == ["who"]


@pytest.mark.parametrize(
    "first",
    [
        {"id": [1, 2, 3]},
        {"name": ["Ann", "Bob"]},
        {"Day": ["D1", "D2", "D3", "D4"]},
        {"U": [1, 2, 3, 4, 5]},
        {"who": ["Ann", "Bob", "Cy", "Di", "Ed"]},
    ],
    ids=str,
)
def test_the_first_column_of_a_textbook_table_names_its_rows(table, first):
    assert list(table(pd.DataFrame(first).assign(a=0, y=1), "y").set_aside) == list(first)


def test_a_saved_index_may_repeat(table, tmp_path):
    pd.concat([beside_xor()[:8]] * 4).to_csv(tmp_path / "saved.csv")
    assert table(tmp_path / "saved.csv").names == ["a", "b"]


def test_a_code_that_many_rows_share_is_a_category(table):
    assert not table({"code": [f"c{i % 25}" for i in range(1000)]}, [0, 1] * 500).set_aside


def test_new_rows_may_carry_the_unit_too(binned):
    learnt = binned({"weight": [f"{n} kg" for n in range(50, 110)]}, [0] * 30 + [1] * 30)
    assert learnt.bins == {"weight": (80,)}
    assert read_rows({"weight": ["79 kg", "80 kg"]}, learnt.columns).codes.tolist() == [[0], [1]]


def test_bounds_and_debits_keep_their_place_among_numbers(table):
    texts = ["(2.50)", "<0.5", *map(str, range(1, 30)), "> 99"]
    column = load_typed({"a": texts}, [0, 1] * 16, Reading()).columns[0]
    assert list(column.values) == [-2.5, 0.4999, *range(1, 30), 99.001]


def test_overrides(binned):
    frame = beside_xor(row=np.arange(ROWS), age=np.arange(ROWS) * 7 % 61, grade=np.arange(ROWS) % 5)
    loaded = binned(frame, "y", numeric=["ROW", "grade"], nominal=["age"], ignore=["b"], bins=2)
    assert (loaded.bins, loaded.table.set_aside) == ({"row": (100,), "grade": (2,)}, {"b": "ignored"})
    assert loaded.fuller()["ignore"].table.names == ["row", "age", "grade", "a", "b"]
    assert len(loaded.table.columns[0].values) == ROWS
    assert list(binned(frame, "y", as_is=True, cuts={"age": [30]}).bins) == ["age"]


def test_dependency_is_that_of_the_columns_that_remain():
    assert find_reduct(beside_xor(), "y", ignore=["a"]).full_dependency == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"numeric": ["word"]}, "'word' cannot be measured: 'x'"),
        ({"numeric": ["a"], "nominal": ["a"]}, "both"),
        ({"ignore": ["y"]}, "the decision"),
        ({"ignore": ["a", "b", "word"]}, "every column"),
        ({"nominal": ["wrod"]}, "did you mean 'word'"),
        ({"cuts": {"a": ["low"]}}, "must be numbers"),
    ],
)
def test_bad_overrides_name_the_column(table, options, message):
    with pytest.raises(InputError, match=message):
        table(beside_xor(word=["x"] * ROWS), "y", **options)


def test_spelling(table):
    frame = pd.DataFrame(
        {"flag": ["yes", "YES", "yes", "No"], "gene": ["AA", "Aa", "aa", "AA"], "y": ["true", "True"] * 2}
    )
    loaded = table(frame, "y")
    assert [list(column.values) for column in loaded.columns] == [["No", "yes"], ["AA", "Aa", "aa"]]
    assert len(loaded.target.values) == 1
    assert "'AA', 'Aa', 'aa' in 'gene'" in loaded.notes[0]
    merged = table(frame, "y", ignore_case=True)
    assert (list(merged.columns[1].values), merged.notes) == (["AA"], ())
    assert len(table(frame, "y", as_is=True).columns[0].values) == 3


def test_a_continuous_decision_is_binned_but_class_numbers_are_not(binned):
    X, random = np.zeros((600, 1), int), np.random.default_rng(0)
    loaded = binned(X, random.normal(size=600))
    assert (np.bincount(loaded.table.decisions).tolist(), len(loaded.bins["y"])) == ([200] * 3, 2)
    assert not binned(X, random.integers(0, 100, 600)).bins
    assert not binned(X, random.normal(size=600), nominal=["y"]).bins


@pytest.mark.parametrize("rows", [8, 16])
def test_naming_an_identifier_as_the_decision_tells_its_rows_apart(table, csv, rows):
    bits = {f"m{j}": np.arange(rows) >> j & 1 for j in range(4)}
    path = csv(**bits, copy=bits["m0"], strain=[f"s{i}" for i in range(rows)])
    assert table(path, "strain").tells_apart and table(path, "strain", as_is=True).tells_apart
    assert len(find_reduct(path, "strain").attributes) == np.log2(rows)


def test_an_identifier_is_no_default_decision_and_cannot_be_predicted(table, csv):
    path = csv(a=np.arange(30) % 3, who=[f"p{i}" for i in range(30)])
    with pytest.raises(InputError, match="looks like an identifier"):
        table(path)
    with pytest.raises(InputError, match="looks like an identifier"):
        load_training(path, "who", Reading())


def test_measurements_that_tell_rows_apart_are_binned_only_on_request(binned):
    frame = beside_xor(who=[f"p{i}" for i in range(ROWS)], size=np.arange(ROWS) / 7)
    assert not binned(frame, "who").bins
    assert len(binned(frame, "who", bins=4).bins["size"]) == 3


def test_a_fold_keeps_the_kinds_and_learns_only_the_cuts():
    rpm = np.random.default_rng(0).integers(300, 1100, 400)
    typed = load_typed({"rpm": rpm}, rpm >= 700, Reading())
    assert typed.measurements == ["rpm"]
    rows = np.flatnonzero((rpm < 500) | (rpm >= 700))[:60]
    fold = bin_measurements(typed.only_rows(rows), Reading())
    assert (fold.table.names, fold.codes[:, 0].tolist()) == (["rpm"], (rpm[rows] >= 700).tolist())
    assert list(fold.table.row_numbers) == rows.tolist()
    assert not bin_measurements(typed, Reading(), leave=["rpm"]).bins


def test_columns_are_taken_out_and_a_numeric_outcome_stays(values):
    frame = beside_xor(id=np.arange(ROWS), w=np.arange(ROWS) / 8, subject=np.arange(ROWS) % 7)
    price = np.random.default_rng(0).permutation(ROWS) + 500
    typed = load_training(
        frame, price, Reading(), numeric_target=True, take_out={"ID": "splits", "w": "weighs"}
    )
    assert (typed.set_aside, typed.notes) == ({"id": "splits", "w": "weighs"}, ())
    assert typed.target.continuous and typed.target.numbers[typed.decisions].tolist() == price.tolist()
    assert values(typed.only_rows([8, 16]), "w") == [1, 2]
    assert subject_columns(typed) == ["id", "subject"]


def test_rising_numbers_stay_with_a_note(binned):
    loaded = binned(beside_xor(raised=np.arange(ROWS) ** 2 * 3), "y")
    assert ("raised" in loaded.bins, [note.kind for note in loaded.table.notes]) == (
        True,
        ["possible_identifier"],
    )


def test_a_short_identification_key(binned):
    key = binned({"species": ["ant", "bee", "fly", "wasp"], "length": [0.5, 1.2, 0.7, 1.3]}, "species")
    assert (key.table.tells_apart, key.bins) == (True, {})


def test_a_setting_that_was_swept_is_no_row_number(binned):
    steps = np.arange(60) * 5 + 900
    loaded = binned({"pressure": steps, "x1": steps}, steps > 1000)
    assert (loaded.bins, loaded.table.set_aside) == ({"pressure": (1002,)}, {"x1": "row number"})
    assert [note.kind for note in loaded.table.notes] == ["possible_identifier"]
