"""Words among numbers, months, spreadsheet errors, and the columns that options ask for."""

from datetime import date

import numpy as np
import openpyxl
import pytest

from reducts import InputError, check_reduct, find_reduct, find_rules, read_table, select_columns
from reducts.support.options import comma_separated


def kinds(table):
    return [note.kind for note in table.notes]


@pytest.mark.parametrize("distinct", [2, 5, 12, 21, 22, 100])
@pytest.mark.parametrize("step", [1, 0.25])
def test_a_stray_word_is_missing_at_any_number_of_values(table, values, csv, distinct, step):
    numbers = [3 + step * (i % distinct) for i in range(200)]
    path = csv(a=[*numbers, "pending"], b=[0, 1, 2] * 67)
    loaded = table(path)
    assert (values(loaded, "a"), kinds(loaded)) == ([*numbers, None], ["strays"])
    as_outcome, clean = table(path, "a"), table(csv(file="clean.csv", a=numbers, b=[0, 1] * 100), "a")
    assert (values(as_outcome, "a"), as_outcome.unlabelled) == (values(clean, "a"), 1)
    assert kinds(as_outcome)[:2] == ["strays", "unlabelled"]
    assert values(table(path, numeric="a"), "a")[-1] is None
    for literally in {"nominal": "a"}, {"as_is": True}:
        assert values(table(path, "a", **literally), "a")[-1] == "pending"


def test_a_word_in_an_outcome_of_texts_leaves_with_its_row(table, values):
    X = {"a": list(range(41))}
    assert values(table(X, [*"01" * 20, "pending"], numeric="a"), "y") == [0, 1] * 20
    amounts = [*(f"{i}.5" for i in range(39)), "None", "pending"]
    assert table(X, amounts, numeric="a").unlabelled == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "4", "more"] * 3,
        ["2", "4"] * 200 + ["more"] * 12,
        ["1", "2", "3"] * 20 + ["4+"],
        [*"23456789JQK"] * 9,
        ["0"] * 95 + [*"abcde"],
        ["5 mg", "10 mg"] * 20,
    ],
    ids=range(6),
)
def test_words_that_are_values(table, values, csv, cells):
    path = csv(a=cells, b=[0] * len(cells))
    assert values(table(path), "a") == values(table(path, "a"), "a") == cells


@pytest.mark.parametrize("code", ["136A", "136B", "17c"])
def test_a_number_with_a_letter_is_a_stray(table, values, code):
    loaded = table({"plot": [*map(str, range(100, 220, 3)), code] * 2}, [0, 1] * 41)
    assert (values(loaded, "plot")[39:41], kinds(loaded)) == ([217, None], ["strays"])


@pytest.mark.parametrize(("form", "noted"), [("%b-%y", True), ("%b-%Y", False), ("%B %Y", False)])
def test_a_month_and_a_year(table, values, form, noted):
    months = [date(year, month, 1) for year in (1999, 2019, 2020) for month in range(1, 13)]
    loaded = table({"joined": [month.strftime(form) for month in months]}, [0, 1] * 18)
    assert (values(loaded, "joined"), kinds(loaded)) == (months, ["notation"] * noted)


@pytest.mark.parametrize("form", ["{}-{:02}", "{}-{}"])
def test_a_month_and_what_could_be_a_day(table, values, form):
    X = {
        "on": [form.format(month, day) for month in ("Mar", "May") for day in range(1, 29, 3)],
        "b": [0] * 20,
    }
    with pytest.raises(InputError, match=r"'on'.*year or a day.*numeric.*nominal"):
        table(X, [0, 1] * 10)
    assert values(table(X, [0, 1] * 10, numeric="on"), "on")[-1] == date(2028, 5, 1)
    assert values(table(X, [0, 1] * 10, nominal="on"), "on") == X["on"]
    assert table(X, [0, 1] * 10, ignore="on").names == ["b"]


@pytest.mark.parametrize("rows", [4, 60_000])
def test_spreadsheet_errors_get_a_note(csv, rows):
    path = csv(ratio=[*(i + 0.125 for i in range(rows)), "#DIV/0!"], y=["p"] * (rows + 1))
    assert read_table(path).notes == ("In 'ratio', spreadsheet errors count as missing: '#DIV/0!'.",)


def test_errors_in_a_workbook_get_a_note(tmp_path, values):
    book = openpyxl.Workbook()
    for row in ["ratio", "y"], [1.5, "p"], ["#DIV/0!", "q"]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    loaded = read_table(tmp_path / "t.xlsx")
    assert (values(loaded, "ratio"), kinds(loaded)) == ([1.5, None], ["errors"])


ORDERS = {"CustomerId": [i * 7 % 40 for i in range(240)], "ink": [0, 1, 2] * 80}
ORDERS["city"] = [number % 2 for number in ORDERS["CustomerId"]]


def test_a_column_that_an_option_asks_for_is_not_set_aside():
    assert "CustomerId" in find_reduct(ORDERS, "city").set_aside
    assert check_reduct(ORDERS, "city", ["customerid"]).is_valid
    assert find_reduct(ORDERS, "city", require=0).attributes == ("CustomerId",)
    assert not find_rules(ORDERS, "city", columns="CustomerId", folds=0).set_aside
    assert "CustomerId" in select_columns(ORDERS, "city", require="CustomerId").attributes


def test_nor_is_one_that_its_file_calls_meta(table, tmp_path):
    (path := tmp_path / "t.tab").write_text("a\tb\tc\nd\td\td\nm\tm\tclass\nx\tu\tp\ny\tv\tq\n")
    with pytest.raises(InputError, match="'a', 'b', set aside as meta"):
        table(path)
    assert table(path, nominal="b").names == ["b"]


@pytest.mark.parametrize("form", [str, "firm {}".format])
@pytest.mark.parametrize(
    ("name", "repeats", "is_aside"),
    [("customer", 11, False), ("customer", 5, True), ("patient_id", 20, True)],
)
def test_a_bare_noun_above_labels_that_recur(binned, form, name, repeats, is_aside, csv):
    labels = np.arange(40).repeat(repeats)
    loaded = binned(csv(**{name: list(map(form, labels))}, b=labels % 3, y=labels % 2))
    assert (name in loaded.table.set_aside, dict(loaded.bins)) == (is_aside, {})


@pytest.mark.parametrize(
    ("name", "form", "is_refused"),
    [
        ("order_id", str, True),
        ("caseid", "c{}".format, True),
        ("id", str, True),
        ("label", str, False),
        ("class_id", str, False),
    ],
)
def test_a_last_column_that_repeats(table, csv, name, form, is_refused):
    path = csv(a=[0, 1] * 100, **{name: list(map(form, np.arange(40).repeat(5)))})
    if is_refused:
        with pytest.raises(InputError, match="looks like an identifier"):
            table(path)
    assert len(table(path, name if is_refused else None).target.values) == 40


@pytest.mark.parametrize("span", [8, 14, 25])
def test_whole_numbers_keep_their_kind_around_32(table, span):
    numbers = np.random.default_rng(0).triangular(0, span / 2, span, 2000).round().astype(int)
    found = {bool(table({"a": numbers + low}, numbers % 2).measurements) for low in range(15, 40)}
    assert found == {span > 10}


def test_an_argument_is_tried_whole_before_it_is_split(table):
    X = {"Weight, kg": [0, 1], "Weight": [0, 1], "kg": [0, 1], "b": [0, 1]}
    assert table(X, [0, 1], ignore=comma_separated(["weight, kg"])).names == ["Weight", "kg", "b"]
    assert table(X, [0, 1], ignore=comma_separated(["kg,b", "Weight, kg"])).names == ["Weight"]
    assert table(X, [0, 1], ignore=comma_separated(["Weight", "kg"])).names == ["Weight, kg", "b"]
    assert check_reduct(X, [0, 1], comma_separated(["Weight, kg"])).attributes == ("Weight, kg",)
