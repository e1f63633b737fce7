import csv
import io
import subprocess
import sys
from datetime import date, datetime
from unittest.mock import patch

import pytest
from awkward import BAD_FILES, BODY, PLAIN, ROWS, SPELLINGS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reducts import InputError, find_rules, read_table

pytestmark = pytest.mark.usefixtures("either_reader")


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_table(file, cells, content):
    table = read_table(file(content))
    assert [*table.names, table.target.name] == ["città", "size", "rooms", "sold"]
    assert cells(table) == ROWS


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, "x0 x1 x2"),
        ("a,b,y\n0,1,1\n", "a b"),
        ("a,b,c\na,b,x\nb,a,y\na,a,x\nb,b,y\n", "a b"),
        ("a,1\nb,2.5\nc,3\n", "x0"),
        ("1\t2  3\n2 2\t\t1\n1 1\t1\n", "x0 x1"),
        ("| a | b | y |\n|---|---|---|\n| 1 | 2 | p |\n", "a b"),
        ("sun,hot,no\nrain,hot,yes\nsun,mild,yes\nrain,mild,no\n", "x0 x1"),
        ("sky,heat,go\nrain,hot,yes\nsun,mild,yes\n", "sky heat"),
        ("0,1,2\n0.5,0.25,a\n0.1,0.75,b\n0.3,0.5,a\n", "0 1"),
        ("0,1,2,3\n0,1,1,0\n1,0,0,1\n", "0 1 2"),
        ("1,2,3\n1,1,3\n2,2,1\n3,2,2\n", "x0 x1"),
        ("land,2019,2020,rich\nno,5,6,y\nse,7,3,n\ndk,4,4,y\n", "land 2019 2020"),
        ("a,a,,y\n1,2,3,4\n", "a a_2 x2"),
        ("a,b,y\nr1,1,2,3\nr2,1,2,4\nr3,1,1,3\n", "x0 a b"),
    ],
)
def test_names(file, text, names):
    assert list(read_table(file(text)).names) == names.split()


@pytest.mark.parametrize(
    "text",
    [
        "doors,size,y\nmore,big,good\n2,small,bad\n4,small,bad\n2,medium,bad\n4,medium,fair\n",
        "operation,n,y\nsum,1,0\nmultiply,2,1\nsum,3,1\n",
        "0,1,2,3\n1,1,0,0\n0,1,2,3\n2,0,1,1\n",
        "a,b\na,a\na,b\nb,b\n",
    ],
    ids=["a word above numbers", "a row called sum", "numbers like the header", "words like the header"],
)
def test_data_is_not_taken_for_a_header_or_a_footer(file, text):
    table = read_table(file(text), header=True)
    assert (len(table.codes), table.notes) == (text.count("\n") - 1, ())


def test_the_end_of_a_cell_of_several_lines_is_no_footnote(file, cells):
    assert cells(read_table(file('a,y\n1,p\n2,"q\n\nNote: r"\n')))[-1] == [2, "q\n\nNote: r"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a;b;y\n1,250;3;p\n2,125;4;q\n", [1.25, 3]),
        ("a\tb\ty\n1,250\t0,125\tp\n2,125\t0,500\tq\n", [1.25, 0.125]),
        ("a;b;y\n1.200;1.234,50 €;p\n950;2.000,00 €;q\n", [1200, 1234.5]),
        ("a;b;y\n1,250;1.5;p\n2,002;3;q\n3,004;4;q\n", [1.25, 1.5]),
        ('a,b,y\n1.250,"1,5",p\n2.002,3,q\n3.004,4,q\n', [1.25, 1.5]),
        ("a;b;y\n1,250;0.5;p\n900;1.5;q\n", [1250, 0.5]),
    ],
)
def test_the_rest_of_the_file_shows_the_decimal_mark(file, cells, text, first):
    assert cells(read_table(file(text)))[0][:2] == first


def test_a_decimal_comma_may_come_after_the_sample(file, cells):
    assert cells(read_table(file("a;y\n" + "1;p\n" * 400 + "1,250;q\n")))[-1] == [1.25, "q"]


def test_header_option_overrides(file):
    assert read_table(file(BODY), header=True).target.name == "no"
    assert len(read_table(file(PLAIN), header=False).codes) == 6


def test_na_is_missing_only_among_numbers_unless_named(file, cells):
    path = file("region,n,y\nNA,NA,a\n?,null,b\nEU,-999,a\n,1,b\n")
    assert cells(read_table(path)) == [
        ["NA", None, "a"],
        [None, None, "b"],
        ["EU", -999, "a"],
        [None, 1, "b"],
    ]
    marked = read_table(path, missing_values=["NA", "null", -999])
    assert [row[:2] for row in cells(marked)] == [[None, None], ["?", None], ["EU", None], [None, 1]]


def test_codes_stay_distinct(file, cells):
    table = read_table(file("code,long,y\n007,9007199254740993,a\n7,9007199254740992,b\n07,,a\n"))
    assert [row[:2] for row in cells(table)] == [["007", 2**53 + 1], ["7", 2**53], ["07", None]]


def test_types_may_change_after_the_sample(file, cells):
    table = read_table(file("a,b,c,y\n" + "1,2,3,0\n" * 400 + "70000,2.5,many,1\n"))
    assert cells(table)[-2:] == [[1, 2, "3", 0], [70000, 2.5, "many", 1]]


def test_gaps_and_fractions_may_come_after_the_sample(file, cells):
    table = read_table(file("a,b,y\n" + "1,2,0\n" * 400 + "NA,2.5,1\n\n\n"))
    assert (cells(table)[-2:], table.unlabelled) == ([[1, 2, 0], [None, 2.5, 1]], 0)


def test_new_words_may_come_after_the_sample(file, cells):
    table = read_table(file("colour,y\n" + "red,no\n" * 400 + "blue,yes\n"))
    assert cells(table)[-2:] == [["red", "no"], ["blue", "yes"]]


def test_ambiguous_marks_are_noted_and_can_be_set(file, cells):
    path = file('n,y\n"1,250",a\n900,b\n')
    assert cells(read_table(path))[0][0] == 1250
    assert "decimal=" in read_table(path).notes[0]
    assert cells(read_table(path, decimal=","))[0][0] == 1.25


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["2024-01-31", "2023-12-01"], [date(2024, 1, 31), date(2023, 12, 1)]),
        (["31/01/2024", "01/12/2023"], [date(2024, 1, 31), date(2023, 12, 1)]),
        (["1/31/2024", "12/1/2023"], [date(2024, 1, 31), date(2023, 12, 1)]),
        (["2024-01-31 10:00:00 UTC"], [datetime(2024, 1, 31, 10)]),
        (["31 Jan 2024", "1 December 2023"], [date(2024, 1, 31), date(2023, 12, 1)]),
        (
            ["2024-01-31T10:00:00+02:00", "2024-01-31 09:30"],
            [datetime(2024, 1, 31, 8), datetime(2024, 1, 31, 9, 30)],
        ),
    ],
)
def test_dates(file, cells, written, meant):
    assert cells(read_table(file("day,y\n" + "".join(f"{day},a\n" for day in written)))) == [
        [m, "a"] for m in meant
    ]


def test_rows_without_a_decision_are_left_out_and_counted(file, cells):
    table = read_table(file("a,y\n1,p\nunknown,\n3,?\n4,q\n"))
    assert (cells(table), list(table.row_numbers), table.unlabelled) == ([[1, "p"], [4, "q"]], [0, 3], 2)
    assert table.notes == ("Left out 2 rows without a decision.",)


@pytest.mark.parametrize(
    ("content", "message"),
    BAD_FILES,
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_one_clear_line(file, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_table(file(content))
    assert "\n" not in str(caught.value)


def test_paths_that_are_no_file(tmp_path):
    for absent in tmp_path / "absent.csv", "", "a,y\n" * 200:
        with pytest.raises(InputError, match="there is no file"):
            read_table(absent)
    with pytest.raises(InputError, match="no Parquet or CSV file"):
        read_table(tmp_path)


def test_a_name_is_no_pattern(file, cells):
    assert cells(read_table(file("a,y\n1,2\n", "data [1]*.csv"))) == [[1, 2]]


def test_standard_input(cells):
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode()))):
        assert cells(read_table("-")) == ROWS


def test_a_small_table_of_categories_needs_no_heavy_import(file):
    code = (
        "import sys; from reducts.tables.loading import load; from reducts.options.reading import Reading;"
        "load(sys.argv[1], None, Reading());"
        "assert not {'polars', 'numba', 'narwhals', 'bs4'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, file("a,y\nx,1\nz,0\n")], check=True)


WORDS = st.text('ab,;|\t"\n é', max_size=5).map("w{}w".format)
NUMBERS = st.integers(-(10**12), 10**12) | st.floats(-1e9, 1e9)
REUSING = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])


@REUSING
@given(st.lists(st.tuples(WORDS, NUMBERS, WORDS), min_size=1, max_size=8), st.sampled_from(",;|\t"))
def test_what_the_csv_module_writes_is_read_back(file, cells, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("a", "b", "y"), *rows])
    assert cells(read_table(file(text.getvalue()), header=True)) == [list(row) for row in rows]


@REUSING
@given(st.text('ab01 ,;\t"\n\r.?#é\0', max_size=60))
def test_any_text_is_read_or_refused(file, table, text):
    try:
        loaded = table(file(text))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert loaded.codes.shape == (len(loaded.decisions), len(list(loaded.columns)))


@pytest.mark.parametrize("repeats", [1, 60_000])
@pytest.mark.parametrize("blank_line", ["", "\n"])
def test_a_line_of_separators_is_a_row_only_among_rows_to_predict(file, repeats, blank_line):
    path = file("a,b\n" + "1,1\n,\n2,2\n" * repeats + blank_line + "3,3\n,\n,\n")
    assert len(read_table(path, no_target=True).codes) == 2 * repeats + 1
    rules = find_rules({"a": [1, 2, 3] * 4}, [1, 2, 3] * 4, folds=0).rules
    predicted = rules.predict(path)
    assert len(predicted) == 3 * repeats + 1 and predicted[-4:] == [1, None, 2, 3]


def test_a_line_of_separators_makes_no_column_when_transposed(file):
    assert read_table(file("m,A,B\ns1,0,1\n,,\ns2,1,1\n"), "m", transpose=True).names == ["s1", "s2"]
