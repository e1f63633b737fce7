import csv
from collections import Counter
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reducts import InputError, find_reduct, read_table

REUSING = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    ("name", "target", "shape", "decision", "missing", "twin"),
    [
        ("house-votes-84.data", 1, (435, 16), "x0", 392, "vote"),
        ("breast-cancer-wisconsin.data", None, (699, 9), "x10", 16, "breast-cancer-wisconsin"),
        ("zoo.data", None, (101, 16), "x17", 0, "zoo"),
        ("monks-1.train", "1", (124, 6), "x0", 0, "monk1"),
        ("breast-cancer.arff", None, (286, 9), "Class", 9, "breast-cancer"),
        ("Corel5k-test-sparse.arff", None, (500, 872), "hawaii", 0, None),
        ("hayes-roth.dat", None, (160, 4), "Class", 0, None),
        ("lymphography.dat", None, (148, 18), "class", 0, "lymphography"),
        ("heart.dat", None, (270, 13), "diagnosis", 0, "heart-statlog"),
        ("zoo.tab", None, (101, 16), "type", 0, "zoo"),
        ("heart_disease.tab", None, (303, 13), "diameter narrowing", 6, None),
        ("student-mat.csv", None, (395, 32), "G3", 0, None),
    ],
)
def test_real_files(shared, binned, name, target, shape, decision, missing, twin):
    loaded = binned(shared / "data/formats" / name, target)
    assert (loaded.codes.shape, loaded.table.target.name) == (shape, decision)
    assert sum((loaded.codes[:, j] == c.missing).sum() for j, c in enumerate(loaded.columns)) == missing
    if twin:
        ours, theirs = find_reduct(loaded), find_reduct(shared / f"data/{twin}.csv")
        assert (len(ours.attributes), ours.dependency) == (len(theirs.attributes), theirs.dependency)


def test_real_file_with_dates(shared, cells):
    table = read_table(shared / "data/formats/rmftsa_mtwashnh6597.arff", no_target=True)
    rows = cells(table)
    assert table.codes.shape == (12053, 10)
    assert rows[1][:3] == [date(1965, 1, 2), 16, 0]
    assert sum(row.count(None) for row in rows) == 9844


def test_no_shared_table_loses_a_column(shared, table):
    for path in (shared / "data").glob("*.csv"):
        loaded = table(path)
        with path.open() as lines:
            header, *rows = csv.reader(lines)
        assert ([*loaded.names, "class"], len(loaded.codes), loaded.notes) == (header, len(rows), ())


@pytest.mark.parametrize(
    ("name", "twin"), [("tic-tac-toe", "tic-tac-toe.csv"), ("balance-scale", "balance-scale.csv")]
)
def test_generated_tables_equal_the_published_ones(shared, cells, name, twin):
    assert sorted(cells(read_table(name))) == sorted(cells(read_table(shared / "data" / twin)))


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("flu", (5, 3), [2, 3]),
        ("tic-tac-toe", (958, 9), [332, 626]),
        ("monk1", (432, 6), [216, 216]),
        ("balance-scale", (625, 4), [49, 288, 288]),
        ("led", (2000, 24), [200] * 10),
        ("wine", (178, 13), [48, 59, 71]),
        ("wdbc", (569, 30), [212, 357]),
        ("digits", (1797, 64), [174, 177, 178, 179, 180, 181, 181, 182, 182, 183]),
    ],
)
def test_embedded_tables(table, name, shape, classes):
    loaded = table(name)
    assert (loaded.codes.shape, sorted(Counter(loaded.decisions).values())) == (shape, classes)


def test_a_file_wins_over_an_embedded_name(file, monkeypatch):
    monkeypatch.chdir(file("a,y\n1,2\n", "flu").parent)
    assert read_table("flu").names == ["a"]


def test_sparse_arff_fills_in_zeros_and_first_values(file, cells):
    text = "@RELATION r\n@attribute n real\n@attribute 'a b' {lo,'h i'}\n@attribute y {p,q}\n@DATA\n"
    table = read_table(file(text + "{0 2.5, 2 q} % note\n{}\n{1 'h i', 0 ?}\n"))
    assert cells(table) == [[2.5, "lo", "q"], [0, "lo", "p"], [None, "h i", "p"]]
    assert table.names == ["n", "a b"]


def test_keel_roles(file, cells):
    header = "@relation r\n@attribute y {p, q}\n@attribute a integer[0,9]\n@attribute b real [0.0, 1.0]\n"
    table = read_table(file(header + "@inputs a\n@outputs y\n@data\np, 1, 0.5\nq, <null>, 0.1\n"))
    assert (cells(table), list(table.set_aside)) == ([[1, "p"], [None, "q"]], ["b"])


def test_declared_nominal_numbers_are_not_binned(file, binned):
    values = [str(7 * i) for i in range(40)]
    rows = "".join(
        f"{value},{value},{i % 2}\n" for i, value in enumerate(np.random.default_rng(0).choice(values, 200))
    )
    header = f"@relation r\n@attribute a {{{','.join(values)}}}\n@attribute b numeric\n"
    header += "@attribute y {0,1}\n@data\n"
    assert list(binned(file(header + rows)).bins) == ["b"]


def test_rseslib_roles_and_missing_values(file, cells):
    header = (
        "\\beginheader\nmissing_value -\nwho text\ny decision, nominal\na conditional, nominal\n\\endheader\n"
    )
    assert cells(read_table(file(header + "ann p x\n# note\nbob, q, -\n"))) == [["x", "p"], [None, "q"]]


def test_orange_roles(file, cells):
    table = read_table(
        file("y\tw\ta\tnote\nd\tc\tlo hi\tstring\nclass\tignore\t\t\np\t1\tlo\tx\nq\t2\t\tz\n")
    )
    assert (cells(table), list(table.set_aside), table.positions) == (
        [["lo", "p"], [None, "q"]],
        ["w", "note"],
        [1],
    )


def test_letters_in_a_tab_file_are_no_orange_header(file):
    assert len(read_table(file("p\tq\ty\nc\td\ts\nc\tm\ti\nd\td\ts\n"), header=True).codes) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@relation r\n@attribute a\n@data\n", "line 2: expected @attribute"),
        ("@relation r\n@attribute a relational\n@data\n", "line 2: attributes of the type"),
        ("@relation r\n@attribute a real\n", "no @data"),
        ("@relation r\n@attribute a real\n@attribute y real\n@data\n1,2\n3\n", "line 6 has 1 cell"),
        ("@relation r\n@attribute a real\n@attribute y real\n@data\n1,'2\n", "line 5: cannot read"),
        (
            "@relation r\n@attribute a real\n@attribute y real\n@data\n{2 1}\n",
            "line 5: there is no attribute 2",
        ),
        ("\\beginheader\na numeric\n", "endheader"),
        ("\\beginheader\na numeric\n1 2\n", "line 3: expected a name"),
        ("\\beginheader\na numeric\ny decision\n\\endheader\n1 2\n3\n", "line 6 has 1 cell"),
    ],
)
def test_malformed_headers(file, text, message):
    with pytest.raises(InputError, match=message):
        read_table(file(text))


HEADS = [
    "@relation r\n",
    "@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n",
    "\\beginheader\n",
    "a\ty\nc\td\n",
]
PIECES = [
    "@attribute ",
    "@data\n",
    "@outputs ",
    "\\endheader\n",
    " numeric\n",
    "class",
    *"{}'\",%\\\n\t 01p?",
]


@REUSING
@given(st.sampled_from(HEADS), st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_headed_text_is_read_or_refused(file, head, pieces):
    try:
        table = read_table(file(head + "".join(pieces)))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert table.codes.shape == (len(table.decisions), len(list(table.columns)))


def test_workbook(tmp_path, cells):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    rows = [[date(2024, 1, 2), 1e-12, "p"], [date(2024, 1, 3), 2, "q"], [None, "n/a", "p"]]
    for row in [["A title"], [], ["day", "dose", "y"], *rows]:
        sheet.append([None, *row])
    book.save(path := tmp_path / "book.xlsx")
    rows[2][1] = None
    assert (
        cells(read_table(path))
        == cells(read_table(path, sheet="data"))
        == cells(read_table(path, sheet=2))
        == rows
    )
    assert "'Data'" in read_table(path).notes[0]
    with pytest.raises(InputError, match="did you mean 'Data'"):
        read_table(path, sheet="Date")


def test_a_legend_and_a_footer_are_not_the_table(tmp_path, cells):
    book = openpyxl.Workbook()
    for row in [["variable", "meaning", "unit"], *([f"v{i}", "a dose", "mg"] for i in range(5))]:
        book.active.append(row)
    rows = [[i, i % 3, i % 2] for i in range(30)]
    sheet = book.create_sheet("Data")
    for row in [["a", "b", "y"], *rows, ["Average", 1, 0.5], [], ["Confidential"]]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert cells(read_table(path)) == rows


def test_a_named_index_in_parquet_is_not_the_decision(tmp_path):
    frame = pd.DataFrame({"key": [7, 3, 9], "a": [1, 1, 2], "y": list("pqp")}).set_index("key")
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert (table.names, table.targets) == (["a"], ("y",))


def test_parquet_with_a_saved_index(tmp_path, cells):
    pd.DataFrame({"a": [1.5, None, 2], "y": list("pqp")}, index=[7, 3, 9]).to_parquet(tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet")) == [[1.5, "p"], [None, "q"], [2, "p"]]


def arff(kind, *rows):
    return f"@relation r\n@attribute a {kind}\n@attribute y {{p,NA}}\n@data\n" + "\n".join(rows) + "\n"


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("text", "values"),
    [
        (arff("{x,'y z'}", "x\tp", "'y z' \t NA"), ["x", "y z"]),
        (arff("{x,z}", "x\t,\tp\t", "z,\tNA % note"), ["x", "z"]),
        (arff("{1,1.0}", "1,p", "1.0,NA"), ["1", "1.0"]),
        (arff("{'?',x}", "'?',p", "?,NA"), ["?", None]),
        (arff("{x}", "x, p", " ?, NA"), ["x", None]),
        (arff('date "dd/MM/yyyy"', "01/02/2020,p", "?,NA"), [date(2020, 2, 1), None]),
        (arff("date yyyyMMdd", "18500201,p", "?,NA"), [date(1850, 2, 1), None]),
        (
            arff("date \"d MMM yy 'at' h:mm a Z\"", "'1 Feb 20 at 1:30 PM +0100',p", "?,NA"),
            [datetime(2020, 2, 1, 12, 30), None],
        ),
    ],
)
def test_the_rules_of_arff(file, cells, text, values):
    assert cells(read_table(file(text))) == [[values[0], "p"], [values[1], "NA"]]


def test_a_date_of_another_form_than_declared_is_refused(file):
    with pytest.raises(InputError, match="'01/13/2020' in 'a' is not a date of the form"):
        read_table(file(arff('date "dd/MM/yyyy"', "01/13/2020,p")))


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("header", ["y\tn\ta\tb\np q\ts\tc\tu v\nclass\t\t\t", "cD#y\tmS#n\tC#a\tb"])
def test_the_headers_of_orange(file, cells, header):
    table = read_table(file(header + "\np\tann\t1\t~\nq\tbob\t~\tv\n"))
    assert (table.names, cells(table)) == (["a", "b"], [[1, None, "p"], [None, "v", "q"]])


def test_orange_with_only_value_lists(file, cells):
    assert cells(read_table(file("a\ty\nu v\tp q\n\tclass\nu\tp\nv\tq\n"))) == [["u", "p"], ["v", "q"]]


def sheet_of(tmp_path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None, *row])
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_merged_cells_hold_their_value_in_every_row(tmp_path, cells):
    rows = [[], ["A title"], ["region", "n", "y"], ["north", 1, "p"], [None, 2, "q"], [None, 3, "p"]]
    table = read_table(sheet_of(tmp_path, rows, ["B2:D2", "B4:B5"]))
    assert cells(table) == [["north", 1, "p"], ["north", 2, "q"], [None, 3, "p"]]


def test_true_is_not_one(tmp_path):
    table = read_table(sheet_of(tmp_path, [["a", "y"], [True, "p"], [1, "q"]]))
    assert table.codes[0, 0] != table.codes[1, 0]


def test_a_sheet_may_repeat_its_header(tmp_path, cells):
    rows = [["a", "y"], [1, "p"], [2, "q"], ["a", "y"], [3, "p"]]
    assert cells(read_table(sheet_of(tmp_path, rows))) == [[1, "p"], [2, "q"], [3, "p"]]


def test_formulas_without_values_are_reported(tmp_path):
    rows = [["a", "b", "y"], ["=C2*2", 1, "p"], ["=C3*2", 2, "q"]]
    with pytest.raises(InputError, match="formulas without stored values: 2 cells, from B2 on"):
        read_table(sheet_of(tmp_path, rows))
    rows[1][0] = 2
    assert [note.kind for note in read_table(sheet_of(tmp_path, rows)).notes] == ["formulas"]
