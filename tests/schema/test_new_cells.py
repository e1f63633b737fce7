"""New rows are read by the types that were learnt."""

from datetime import date

import numpy as np
import pytest

from reducts import InputError
from reducts.discretize.binned import Binned
from reducts.options.reading import Reading
from reducts.tables.appending import with_rows
from reducts.tables.loading import load_typed
from reducts.tables.new_rows import look_up, read_rows

HALVES = [0] * 20 + [1] * 20


@pytest.fixture(scope="module")
def table(binned):
    """New cells are read into the intervals that were learnt."""
    return lambda *given, **options: binned(*given, **options).as_table()


@pytest.fixture(scope="module")
def weights(table):
    return table({"w": [f"{n} kg" for n in range(60, 100)], "k": ["a", "b"] * 20}, HALVES)


def test_missing_unreadable_and_unseen_cells_are_told_apart(table):
    column = table({"a": ["1", "2", "?"]}, [0, 1, 0]).columns[0]
    found = look_up(["2.0", 1, "NA", None, "007", "many", "3", 3.0, "4"], column)
    assert found.codes[:6].tolist() == [1, 0, 2, 2, 2, 2]
    assert found.codes[6] == found.codes[7] != found.codes[8]
    masks = found.missing, found.unreadable, found.unseen
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[2, 3], [4, 5], [6, 7, 8]]


def test_the_learnt_cells_get_their_own_codes_back(table):
    random = np.random.default_rng(0)
    cells = {
        "truth": random.choice(["yes", "YES", " no", "?"], 200),
        "money": [f"${n:,}" if n % 9 else "refused" for n in random.integers(0, 9999, 200)],
        "day": [
            f"{d}/{m}/2020"
            for d, m in zip(random.integers(1, 29, 200), random.integers(1, 13, 200), strict=True)
        ],
        "single": random.choice([0.1, 0.7, np.nan], 200).astype(np.float32),
        "flag": random.random(200) < 0.5,
        "code": random.choice(["007", "7", "07"], 200),
    }
    for loaded in table(cells, HALVES * 5, bins=4), table(cells, HALVES * 5, as_is=True):
        new = read_rows(cells, loaded.columns)
        assert (new.codes.tolist(), new.notes) == (loaded.codes.tolist(), ())


def test_a_table_gets_the_codes_of_its_cells(table, weights):
    cells = {"k": ["b", None, "z", "a"], "w": [61, 95, None, 70]}
    from_table = read_rows(table(cells, [0, 1, 0, 1], as_is=True), weights.columns)
    assert from_table.codes.tolist() == [[0, 1], [1, 2], [2, 2], [0, 0]]
    assert from_table.codes.tolist() == read_rows(cells, weights.columns).codes.tolist()
    assert np.argwhere(from_table.missing).tolist() == [[1, 1], [2, 0]]


def test_another_unit_is_refused_and_a_bare_number_is_not(weights):
    assert read_rows({"w": ["79", "80kg", ">99 kg"], "k": ["a"] * 3}, weights.columns).codes[
        :, 0
    ].tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="'w' has values in 'g', but was learnt in 'kg'"):
        read_rows({"w": ["70 kg", "70 kg", "70000 g"], "k": ["a"] * 3}, weights.columns)


def test_empty_and_unreadable_columns_are_named(weights):
    new = read_rows({"w": ["70", "heavy", "90"], "k": [None] * 3}, weights.columns)
    assert [(note.kind, note.split("'")[1]) for note in new.notes] == [
        ("empty_column", "k"),
        ("unreadable", "w"),
    ]
    assert new.is_data.all()
    with pytest.raises(InputError, match="'w' should hold numbers"):
        read_rows({"w": ["70", "heavy", "light", "light"], "k": ["a"] * 4}, weights.columns)


def test_a_row_of_units_is_no_data(weights):
    new = read_rows({"w": ["kg", "70", "90"], "k": ["-", "a", "b"]}, weights.columns)
    assert (new.is_data.tolist(), new.notes) == ([False, True, True], ())


@pytest.mark.parametrize("learnt", [(",", "."), (";", ",")])
@pytest.mark.parametrize("new", [(",", "."), (";", ",")])
def test_the_new_file_has_its_own_decimal_mark(table, csv, learnt, new):
    doses = [f"{n}{learnt[1]}002" for n in range(40)]
    loaded = table(csv(learnt[0], dose=doses, y=HALVES))
    rows = csv(new[0], "new.csv", dose=[f"2{new[1]}002", f"30{new[1]}002"], other=["a", "b"])
    assert read_rows(rows, loaded.columns, Reading(header=True)).codes.tolist() == [[0], [1]]


def test_a_stray_date_changes_no_other(table):
    loaded = table({"d": [f"{month}/{day}/2020" for month in (1, 6) for day in range(1, 21)]}, HALVES)
    new = read_rows({"d": ["1/12/2020", "13/1/2020", "12/1/2020", "2020-01-05"]}, loaded.columns)
    assert (new.codes[[0, 2, 3], 0].tolist(), new.unreadable[:, 0].tolist()) == (
        [0, 1, 0],
        [False, True, False, False],
    )
    assert read_rows({"d": ["13-1-2020", "1-12-2020"]}, loaded.columns).codes.tolist() == [[0], [1]]


def test_a_frame_may_hold_numbers_where_a_file_had_codes(table):
    column = table({"a": ["007", "012", "x"] * 9}, [0, 1, 0] * 9).columns[0]
    assert read_rows({"a": [12, 7, 5]}, [column]).codes.tolist() == [[1], [0], [3]]


def test_appended_rows_keep_their_values(binned, values):
    old = {"id": [f"p{i}" for i in range(40)], "n": [*range(0, 280, 7)][::-1], "k": ["b", "d"] * 20}
    old |= {"d": [date(2020, 1, 1), date(2020, 1, 3)] * 20, "y": ["no"] * 20 + ["yes"] * 20}
    new = {
        "y": ["YES", "maybe", "N/A", None],
        "k": ["a", None, "z", "z"],
        "n": ["3.5", "?", "1", "1"],
        "d": ["2020-01-02"] * 4,
    }
    added = {
        "id": [None, None],
        "n": [3.5, None],
        "k": ["a", None],
        "d": [date(2020, 1, 2)] * 2,
        "y": ["yes", "maybe"],
    }
    short = binned(old, "y", numeric="n")
    joined = with_rows(short.table, new, None, Reading())
    assert {name: values(joined, name) for name in old} == {name: old[name] + added[name] for name in old}
    assert list(joined.cells("k")[1].values) == ["a", "b", "d", None]
    assert Binned.cut(joined, short.record).codes[:, 0].tolist() == [*short.codes[:, 0], 0, 2]


def test_appended_arrays(values):
    X = np.arange(80).reshape(40, 2) % 3
    short = load_typed(X, np.linspace(0, 1, 40), Reading(), numeric_target=True)
    joined = with_rows(short, np.array([[7, 1]]), np.array([-0.5]), Reading())
    assert (values(joined, "x0")[-2:], values(joined, "y")[-2:]) == ([0, 7], [1, -0.5])
    with pytest.raises(InputError, match="3 columns without names"):
        with_rows(short, np.array([[7, 1, 1]]), [0], Reading())


@pytest.mark.parametrize(
    ("others", "is_data"),
    [
        ({"k": ["a", "b", "b"]}, True),
        ({"k": ["", "a", "b"], "unused": ["7", "8", "9"]}, True),
        ({"k": ["", "a", "b"], "unused": [7, 8, 9]}, True),
        ({"k": ["new", "new", "b"]}, True),
        ({"k": ["kind", "a", "b"], "unused": ["-", "-", "9"]}, False),
    ],
)
def test_a_stray_word_in_the_first_row_does_not_make_it_a_row_of_units(weights, others, is_data):
    new = read_rows({"w": ["refused", "70", "90"], **others}, weights.columns)
    assert new.is_data.tolist() == [is_data, True, True]


@pytest.mark.parametrize("others", [["2021-01-01", "2021-01-02"], ["25/01/21", "26/01/21"]])
def test_a_date_of_the_learnt_shape_is_read_among_those_of_another(table, others):
    days = [f"{day}/{month:02}/2021" for month in (2, 8) for day in range(5, 25)]
    new = read_rows({"d": [*others, "01/09/2021"]}, table({"d": days}, HALVES).columns)
    assert (new.codes[:, 0].tolist(), new.notes) == ([0, 0, 1], ())


@pytest.mark.parametrize("unit", ["kg", "(lb)", "g/l"])
def test_a_unit_makes_a_row_of_units_whatever_stands_beside_it(weights, unit):
    new = read_rows({"w": [unit, "70", "90"], "k": ["a", "a", "b"]}, weights.columns)
    assert new.is_data.tolist() == [False, True, True]
