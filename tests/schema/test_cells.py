"""Cells mean what their writers meant."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from reducts import InputError, find_reduct, read_table
from reducts.schema.column_type import ColumnType
from reducts.schema.reading import read_cells
from reducts.tables.prices import read_costs

PLAIN = [n * 7 % 83 * 3 for n in range(1, 41)]


def classes(rows):
    return [i % 2 for i in range(rows)]


@pytest.mark.parametrize(
    ("form", "odd", "meant", "unit"),
    [
        ("{} hp", "0", 0, "hp"),
        ("{} m2", "72.5m2", 72.5, "m2"),
        ("{} °C", "−3 °C", -3, "°C"),
        ("Rs {}", "Rs. 45,000.00", 45000, "Rs"),
        ("${}", "($1,200.50)", -1200.5, "$"),
        ("{} kg", "1 200 kg", 1200, "kg"),
        ("{}", "1.3-", -1.3, ""),
        ("{}", ">100", 100.001, ""),
        ("{}", "90+", 90.001, ""),
        ("{}", "< 0.5", 0.4999, ""),
        ("{}", "≥100", 100, ""),
        ("{}%", "<1%", 0.999, "%"),
        ("{}", "refused", None, ""),
        ("{} kg", "7 KG", 7, "kg"),
        ("{} m²", "7 m²", 7, "m2"),
        ("{}", "10³", None, ""),
    ],
)
def test_quantities(table, values, form, odd, meant, unit):
    loaded = table({"a": [*map(form.format, PLAIN), odd]}, classes(41))
    assert (values(loaded, "a"), loaded.columns[0].unit) == ([*PLAIN, meant], unit)
    assert [note.kind for note in loaded.notes] == ["strays"] * (meant is None)


@pytest.mark.parametrize(("form", "odd"), [("ward {}", "3"), ("{}k", "300"), ("{}", "007"), ("{}", "9" * 25)])
def test_what_only_looks_like_quantities_stays_text(table, form, odd):
    texts = [*map(form.format, PLAIN), odd] * 10
    column = table({"a": texts}, classes(410)).columns[0]
    assert sorted(column.values) == sorted(set(texts))


def test_a_short_column_of_quantities_is_no_identifier(table, values):
    assert values(table({"w": [f"{n} kg" for n in range(60, 90, 3)]}, classes(10)), "w") == [
        *range(60, 90, 3)
    ]


def test_quantities_take_the_decimal_mark_of_their_file(table, values, csv):
    path = csv(";", w=[f"{n},250 kg" for n in PLAIN], x=["0,5"] * 40, y=classes(40))
    assert values(table(path), "w") == [n + 0.25 for n in PLAIN]


def test_a_bound_is_apart_from_the_number_itself():
    texts = [*map(str, range(61, 101)), *["100", ">100"] * 20]
    result = find_reduct({"crp": texts}, [text == ">100" for text in texts])
    assert (result.attributes, result.dependency) == (("crp",), 1)


def test_a_stray_word_leaves_the_other_dates_as_they_are(table, values):
    days = [date(2020, 3, day) for day in range(1, 31)]
    loaded = table({"d": ["unknown", *(f"{day:%d/%m/%Y}" for day in days), "31/02/2020"]}, classes(32))
    assert values(loaded, "d") == [None, *days, None]


def test_dates_without_separators(table, values):
    loaded = table({"d": ["20140916T000000", "20150102T1304", "20150102T130405Z"]}, classes(3), as_is=True)
    assert values(loaded, "d") == [
        datetime(2014, 9, 16),
        datetime(2015, 1, 2, 13, 4),
        datetime(2015, 1, 2, 13, 4, 5),
    ]


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([Decimal(10**19 + i) for i in range(3)], dtype=pl.Decimal(38, 0)),
        pl.Series([Decimal(10**37 + i) for i in range(3)], dtype=pl.Decimal(38, 0)),
        [Decimal(f"0.1{'0' * 25}{i}") for i in range(3)],
        [str(2**63 + 1), str(2**63 + 2), "-1"],
        [str(2**53), str(2**53 + 1), "0.5"],
        [f"{2**53 + i}.0" for i in range(3)],
        ["9" * 500, "9" * 499 + "8", "9" * 5000],
        np.array([1, 2, 3], "datetime64[ns]"),
        [f"1650-01-01 10:00:00.00000000{i}" for i in range(3)],
    ],
    ids=range(9),
)
@pytest.mark.parametrize("as_is", [False, True])
def test_long_numbers_never_merge(table, cells, as_is):
    column = pl.concat([cells] * 9) if isinstance(cells, pl.Series) else np.tile(cells, 9)
    assert len(set(table({"a": column}, classes(27), as_is=as_is).codes[:, 0])) == 3


def test_long_integers_beside_a_mark_never_merge(table, values):
    loaded = table(np.array([[2**60], [-1], [2**60 + 1]]), classes(3), missing_values=-1, as_is=True)
    assert values(loaded, "x0") == [2**60, None, 2**60 + 1]


@pytest.mark.parametrize("rows", [30, 90_000])
def test_a_nominal_column_is_read_as_written(table, values, csv, rows):
    versions = ["1.1", "1.10", "1.2"] * (rows // 3)
    path = csv(version=versions, grade=[1, 2, 3] * (rows // 3), y=classes(rows))
    for loaded in table(path, nominal=["version", "grade"]), table(read_table(path, nominal=["VERSION", 1])):
        assert (values(loaded, "version"), values(loaded, "grade")[:3]) == (versions, [1, 2, 3])


@pytest.mark.parametrize("rows", [4, 80_000])
def test_marks_for_single_columns(table, values, csv, rows):
    cells = {"insulin": [0, 90, 0.0, 120], "children": [0, 2, "?", 1], "region": ["?", "NA", "x", "x"]}
    path = csv(**{name: column * (rows // 4) for name, column in cells.items()}, y=classes(rows))
    loaded = table(path, missing_values={"Insulin": 0, "region": ["NA"]})
    assert [values(loaded, name)[:4] for name in cells] == [
        [None, 90, None, 120],
        [0, 2, None, 1],
        ["?", None, "x", "x"],
    ]


def test_marks_for_single_columns_of_an_array(table, values):
    loaded = table(np.array([[0, 0], [1, 9], [2, 2]]), [5, 5, -1], missing_values={"x1": 0, "y": -1, None: 9})
    assert (values(loaded, "x0"), values(loaded, "x1")) == ([0, 1], [None, None])
    with pytest.raises(InputError, match="did you mean 'age'"):
        table({"age": [1, 2]}, [0, 1], missing_values={"aeg": 0})


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["adult", "NA", "young", "N/A"], ["adult", "young"]),
        (["EU", "NULL", "AS", "#N/A"], ["EU", "AS"]),
        (["1", "None", "2", "NA"], ["1", "None", "2"]),
        (["1", "-", "2", "?"], ["1", "-", "2"]),
        (["170", "None", "182", "-"], [170, 182]),
        (["mild", "None", "severe", "-"], ["mild", "None", "severe", "-"]),
    ],
)
def test_missing_outcomes(table, values, csv, written, meant):
    loaded = table(csv(a=["p", "q"] * 10, y=written * 5), as_is=True, header=True)
    assert (values(loaded, "y"), loaded.unlabelled) == (meant * 5, 20 - 5 * len(meant))
    assert len(loaded.target.values) == len(meant)
    assert [note.kind for note in loaded.notes] == ["unlabelled"] * (len(meant) < 4)


def test_na_among_codes_is_for_the_user_to_say(table, csv):
    path = csv(a="ppqqpq", y=["EU", "NA", "APAC"] * 2)
    with pytest.raises(InputError, match="missing_values='NA'"):
        table(path)
    assert [len(table(path, missing_values=mark).codes) for mark in ("NA", "?", {"y": []})] == [4, 6, 6]


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(("kind", "notation"), [("number", "."), ("number", ","), ("date", "%d/%m/%Y")])
def test_no_cell_changes_how_another_is_read(kind, notation, lenient):
    column = ColumnType(kind=kind, notation=notation, unit="", lenient=lenient)
    pool = [
        "1",
        "007",
        "1.5",
        "1,5",
        "2.002",
        "1e3",
        "-",
        "",
        "x",
        ">5",
        "01/02/2024",
        "02/13/2024",
        "2024-01-31",
        7,
    ]

    def read(cells):
        found = read_cells(cells, column)
        left = iter(found.values.tolist())
        return [
            next(left) if ok else bool(gap) and "missing"
            for ok, gap in zip(found.readable, found.missing, strict=True)
        ]

    alone, random = [read([cell])[0] for cell in pool], np.random.default_rng(0)
    for _ in range(60):
        chosen = random.choice(len(pool), 3, replace=False)
        assert read([pool[i] for i in chosen]) == [alone[i] for i in chosen]


@pytest.mark.parametrize(
    "text",
    [
        "wing,4\ntail,2.5\n",
        "column,cost,note\nwing,4,calliper\ntail,2.5,\n",
        "Price (EUR);minutes;unit;Test\n4;10;mm;wing\n2,5;3;mm;tail\n",
        "fee,what\n$4,wing\n$2.50,tail\n",
        "no,name,cost\n1,wing,4 EUR\n2,tail,2.5 EUR\n",
    ],
)
def test_price_lists(tmp_path, text):
    (tmp_path / "prices.csv").write_text(text)
    assert read_costs(str(tmp_path / "prices.csv")) == {"wing": 4, "tail": 2.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,fee,minutes\na,1,2\nb,3,4\n", "could be 'fee', 'minutes'"),
        ("name,cost\na,1\nb,free\n", "'free'"),
        ("name,cost\na,$1\nb,€2\n", "one currency"),
        ("name,cost\na,1\na,2\n", "two costs"),
    ],
)
def test_doubtful_price_lists_are_refused(tmp_path, text, message):
    (tmp_path / "prices.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read_costs(str(tmp_path / "prices.csv"))


def test_a_nominal_one_is_not_one_point_zero(table, csv):
    assert list(table(csv(a=["1", "1.0", "1"], y="pqp"), nominal="a").columns[0].values) == ["1", "1.0"]


@pytest.mark.parametrize("dtype", ["i2", "u2", "i4", "i8"])
@pytest.mark.parametrize("last", [399, -1, 30_000])
def test_arrays_of_many_codes(table, values, dtype, last):
    X = np.array([[i, i % 3] for i in [*range(399), last]]).astype(dtype)
    loaded = table(X, X[:, 1], as_is=True)
    assert [values(loaded, "x0"), values(loaded, "x1")] == X.T.tolist()


def test_powers_are_not_read_as_further_digits(table, values):
    assert values(table({"cfu": ["10²", "102", "10⁵"]}, classes(3), as_is=True), "cfu") == [
        "10²",
        "102",
        "10⁵",
    ]


@pytest.mark.parametrize("unit", ["", " kg"])
def test_two_points_in_one_number_show_that_points_group_thousands(table, values, unit):
    texts = [f"{n + 1}.250{unit}" for n in PLAIN] + [f"1.000.000{unit}"]
    assert values(table({"a": texts}, classes(41)), "a") == [n * 1000 + 1250 for n in PLAIN] + [10**6]


def test_times_that_merge_are_reported(table):
    loaded = table({"t": [f"2020-01-01 10:00:00.{n:09}" for n in PLAIN]}, classes(40))
    assert loaded.notes == ("In 't', times that differ only in nanoseconds count as equal.",)


def test_na_beside_regions_is_ambiguous_and_beside_truths_is_missing(csv):
    with pytest.raises(InputError, match="could be a class"):
        read_table(csv(a=[1, 2, 3], y=["EMEA", "LATAM", "NA"]))
    assert read_table(csv(a=[1, 2, 3, 4], y=["TRUE", "FALSE", "NA", "N/a"])).unlabelled == 2


def test_a_list_in_place_of_a_name_is_refused():
    with pytest.raises(InputError, match="no column"):
        find_reduct({"a": [1, 2]}, [0, 1], nominal=[["a"]])


def test_marks_may_come_as_an_array():
    result = find_reduct({"a": [-1, -9, 3]}, [0, 1, 1], missing_values=np.array([-1, -9]))
    assert result.contradicted == 2


@pytest.mark.parametrize(
    ("usual", "odd"), [("{} kg", "900 g"), ("{} kg", "2 t"), ("{} mW", "7 MW"), ("{}", "5k")]
)
def test_a_number_in_another_unit_is_no_missing_cell(table, csv, values, usual, odd):
    cells = [usual.format(40 + i * 7 % 31) for i in range(60)]
    path = csv(w=[*cells, odd, "?"], k=[0] * 62, y=["p", "q"] * 31)
    with pytest.raises(InputError, match=f"'w' holds '{odd}'.*missing_values.*nominal.*ignore"):
        table(path)
    assert values(table(path, nominal="w"), "w")[-2] == odd
    assert table(path, ignore="w").names == ["k"]
    assert values(table(path, missing_values={"w": [odd, "?"]}), "w")[-2:] == [None, None]
