"""Titles, headers and footers, the encoding, and tables that lie on their side."""

from datetime import date

import openpyxl
import polars as pl
import pytest

from reducts import InputError, read_table

pytestmark = pytest.mark.usefixtures("either_reader")

TREES = "species,girth,ground,fate\n" + "elm,76,wet,kept\noak,51,dry,felled\nash,33,wet,kept\n" * 3


def kinds(table):
    return [note.kind for note in table.notes]


def test_the_encoding_can_be_named_and_a_guess_is_noted(file, cells):
    path = file("miasto;wynik\nŁódź;chorą\nKraków;zdrów\n".encode("cp1250"))
    named = read_table(path, encoding="cp1250")
    assert (cells(named)[0], named.notes) == (["Łódź", "chorą"], ())
    assert kinds(read_table(path)) == ["encoding"]
    with pytest.raises(InputError, match="not all in utf-8"):
        read_table(path, encoding="utf8")
    for unknown in "klingon", "base64":
        with pytest.raises(InputError, match="encoding must name"):
            read_table(path, encoding=unknown)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", [",", " "])
def test_a_quoted_cell_is_never_edited(file, cells, separator, end):
    texts = ['say "hi" , ok', 'say "hi", ok', "a  b", "a\tb", "a\rb", "a\nb"]
    lines = ["note,y", *('"' + text.replace('"', '""') + '" ,p' for text in texts)]
    content = "".join(separator.join(line.rsplit(",", 1)) + end for line in lines)
    assert [row[0] for row in cells(read_table(file(f"sep={separator}{end}{content}"), header=True))] == texts


@pytest.mark.parametrize(
    "title", ["Woodland audit,,,\nPlot,,East,\nChecked,,,yes\n", "Plot,East\n", "Audit\n\nPlot,,,7\n\n"]
)
def test_titles_with_several_cells(file, cells, title):
    table = read_table(file(title + TREES))
    assert (table.names, len(table.codes), kinds(table)) == (["species", "girth", "ground"], 9, ["titles"])


def test_header_row_settles_any_title(file, cells):
    path = file("Plot,7,Crew,B\n\nelm,1,wet,kept\n" + TREES)
    assert cells(read_table(path, header_row=4)) == cells(read_table(file(TREES, "plain.csv")))
    assert read_table(file("x;y;z\n" * 400 + TREES), header_row=401).target.name == "fate"
    for row in 2, 10**9:
        with pytest.raises(InputError, match=f"row {row} is empty"):
            read_table(file("a,b\n\n1,2\n"), header_row=row)
    with pytest.raises(InputError, match="exclude each other"):
        read_table(path, header_row=4, header=False)


def test_header_row_counts_as_a_spreadsheet_does(tmp_path, cells):
    book = openpyxl.Workbook()
    for row in [[], [], ["Plot", 7], ["day", "y"], [date(2024, 1, 2), "p"]]:
        book.active.append([None, *row])
    book.save(tmp_path / "t.xlsx")
    assert cells(read_table(tmp_path / "t.xlsx", header_row=4)) == [[date(2024, 1, 2), "p"]]


def test_qualtrics(file):
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("_recordId", "QID1", "QID2"))
    path = file(f"ResponseId,Q1,Q2\nResponse ID,Commute?,Renew?\n{ids}\nR_1,Car,No\nR_2,Bike,Yes\n")
    table = read_table(path)
    assert (table.names, len(table.codes)) == (["ResponseId", "Q1"], 2)
    table = read_table(path, header_row=2)
    assert (table.target.name, len(table.codes)) == ("Renew?", 2)


def test_surveymonkey(file):
    head = "Respondent ID,Breakfast?,Drink?,,Renew?\n,Response,Tea,Coffee,Response\n"
    table = read_table(file(head + "881,Yes,,Coffee,Yes\n882,No,Tea,,No\n883,No,Tea,Coffee,No\n"))
    assert table.names == ["Respondent ID", "Breakfast?", "Drink?: Tea", "Drink?: Coffee"]
    assert (table.target.name, len(table.codes)) == ("Renew?", 3)


def test_headings_above_names_that_repeat(file):
    table = read_table(
        file("site,before,,after,,y\n,low,high,low,high,\n" + "a,1,2,3,4,p\nb,2,3,1,5,q\n" * 3)
    )
    assert table.names == ["site", "before: low", "before: high", "after: low", "after: high"]


@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("SD,1,,0", True),
        ("Max,1,1,1", True),
        ("Max,1,0,1\nMin,2,,0", True),
        ("Mean,1,0.4,0.33", True),
        ("Max,2,1,1", False),
        ("Mean,1,0.3,0.333", False),
        ("SD,1.00,0.58,", False),
        ("Std:,0.82,,0.47", False),
        ("Count,3,3,3\nMedian,1,0,0", False),
        ("Sum,3,1,1", False),
        ("Total,7,7,7", False),
        ("\nMax,1,1,1", False),
        ("Min,0,0,0\nMax,2,1,1", False),
    ],
)
def test_a_last_row_is_dropped_only_on_evidence(file, last, is_data):
    table = read_table(file(f"state,a,b,y\nAL,0,0,0\nAK,1,1,1\nSC,2,0,0\n{last}\n"))
    expected = (4 + last.count("\n"), ["doubtful_footer"]) if is_data else (3, ["footer"])
    assert (len(table.codes), kinds(table)) == expected


def test_values_below_a_limit_are_no_row_of_units(file):
    rows = "".join(f"{i}.5,{i % 7}.1,{i % 3}.2\n" for i in range(30))
    assert len(read_table(file("lead,zinc,copper\n<0.5,<0.1,<0.2\n" + rows)).codes) == 31


def test_a_header_on_thin_evidence_is_announced(file):
    body = "sun,hot,no\nrain,mild,yes\n" * 10
    assert kinds(read_table(file("fog,cold,no\n" + body))) == ["doubtful_header"]
    assert kinds(read_table(file("sky,heat,go\n" + body))) == []


@pytest.mark.parametrize("corner", ["marker,", ",", ""])
def test_transpose(file, cells, corner):
    text = f"Panel\n{corner}A,B,A,C\nsnp0,1,0,2,007\nsnp1,AA,AG,GG,AA\nsnp2,0.5,?,1,2\n"
    table = read_table(file(text), 1, transpose=True)
    assert table.names == ["snp0", "snp1", "snp2"]
    assert cells(table) == [
        ["1", "AA", 0.5, "A"],
        ["0", "AG", None, "B"],
        ["2", "GG", 1, "A"],
        ["007", "AA", 2, "C"],
    ]


def test_transpose_keeps_a_row_of_words_below_the_names(file, cells):
    text = "gene,s1,s2\nclass,ill,well\n" + "".join(f"g{i},{i},{i + 1}\n" for i in range(25))
    assert [row[-1] for row in cells(read_table(file(text), "class", transpose=True))] == ["ill", "well"]


def test_transpose_without_names_and_of_typed_columns(file, tmp_path, cells):
    assert cells(read_table(file("1,2\n3,4\np,q\n"), header=False, transpose=True)) == [
        [1, 3, "p"],
        [2, 4, "q"],
    ]
    pl.DataFrame({"gene": ["g", "y"], "s1": [1.5, 0], "s2": [2, 1]}).write_parquet(tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet", transpose=True)) == [["s1", 1.5, 0], ["s2", 2, 1]]


def test_one_column_of_quantities_is_not_split_at_its_spaces(file):
    table = read_table(file("weight\n500 g\n900 g\n"), no_target=True)
    assert (table.names, list(table.columns[0].values)) == (["weight"], ["500 g", "900 g"])


@pytest.mark.parametrize(
    ("last", "rows"), [("32,m,,,,", 2), (",f,,,,", 2), ("1,Taken at rest,,,,", 1), ("Confidential,,,,,", 1)]
)
def test_a_row_with_many_gaps_is_no_footnote(file, last, rows):
    path = file(f"age,sex,a,b,c,d\n40,f,1,2,3,4\n,,,,,\n{last}\n")
    assert len(read_table(path, no_target=True).codes) == rows


def test_one_comma_does_not_turn_many_points_into_thousands(file, cells):
    path = file("v;w;y\n" + "".join(f"{n}.002;1;a\n" for n in range(1, 13)) + "3;1,5;b\n")
    assert cells(read_table(path))[0][0] == 1.002


@pytest.mark.parametrize(("mean", "rows"), [("4499,5", 9000), ("149,5", 9001)])
def test_a_statistic_is_of_all_rows_and_not_of_the_first(file, monkeypatch, mean, rows):
    monkeypatch.setattr("reducts.formats.text.streaming._PIECE", 1)
    path = file("site;2020;y\n" + "".join(f"north-west;{i};1\n" for i in range(9000)) + f"Mean;{mean};1\n")
    assert len(read_table(path).codes) == len(read_table(path.parent / "*.csv").codes) == rows


WORDS = "elm,wet,n,kept\noak,dry,s,felled\nash,wet,s,kept\n" * 4


@pytest.mark.parametrize("body", ["species,ground,aspect,fate\n" + WORDS, TREES + "yew,9,dry,kept\n"])
@pytest.mark.parametrize("title", ["Plot:,7,Crew:,B\n", "Survey,,,\nPlot:,East,Crew:,B\n\n"])
def test_the_header_is_the_first_row_with_the_names_in_options(file, title, body):
    path, row = file(title + body), title.count("\n") + 1
    for options in {"target": "FATE"}, {"nominal": ["species"]}, {"target": "ground,fate"}:
        table = read_table(path, **options)
        assert (table.header[0], len(table.codes)) == ("species", body.count("\n") - 1)
    for position in None, 4, "4":
        with pytest.raises(InputError, match=f"header_row={row} takes its names"):
            read_table(path, position)


@pytest.mark.parametrize("value", ["elm", "yew"])
def test_a_value_given_for_a_name_makes_no_header(file, value):
    for text in TREES + "yew,9,dry,kept\n" + TREES[26:], TREES[26:]:
        with pytest.raises(InputError, match=f"no column '{value}'"):
            read_table(file(text), value)


NUMBERS = "".join(f"{i},{i % 7}.5,{i % 5}.5,{i % 3}.5,{i % 2}\n" for i in range(30))


@pytest.mark.parametrize(
    ("head", "body", "row"),
    [
        ("site,1,1,2,2\nprobe,1,2,1,2\nside,l,r,l,r\n,,,,\n", NUMBERS, 3),
        ("site,a,a,b,b\nprobe,1,2,1,2\n", NUMBERS, 2),
        (",a,a,b,b\n,1,2,1,2\n", NUMBERS, 2),
        ("3,1,1,2,0\ntime,a,b,c,y\n", NUMBERS, 2),
        ("Q1,Q2,Q3,Q4\nWhich tree?,Is it wet?,Facing?,Fate?\n", WORDS, 2),
    ],
    ids=range(5),
)
def test_further_header_rows_are_for_the_user_to_settle(file, head, body, row):
    path = file(head + body)
    with pytest.raises(InputError, match=f"header_row={row} takes its names"):
        read_table(path)
    assert len(read_table(path, header_row=row).codes) == body.count("\n")


def test_names_that_are_mostly_empty_are_refused(file):
    path = file("time,,,,y\n" + NUMBERS)
    with pytest.raises(InputError, match=r"names in row 1 are empty.*header_row"):
        read_table(path)
    assert read_table(path, header_row=1).names == ["time", "x1", "x2", "x3"]


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("Checked:,,3 May,,\nt,a,b,b,y\n", "t|a|b|b_2"),
        ("t,in,in,out,out\nt,lo,hi,lo,hi\n", "t|in: lo|in: hi|out: lo"),
        (",in,,out,\nt,lo,hi,lo,hi\n", "t|in: lo|in: hi|out: lo"),
        ("t,a,b,c,y\ns,kg,kg,m,-\n", "t|a|b|c"),
        (",a,b,c,y\ns,kg,cm,m,g\n", "x0|a|b|c"),
        ("t,900,902,904,y\ns,nm,nm,nm,\n", "t|900|902|904"),
        ("Spectra,,,,\nt,900,902,904,y\n", "t|900|902|904"),
        ("Run 7,,,,\n,a,b,c,y\n", "x0|a|b|c"),
    ],
)
def test_headers_that_leave_no_doubt(file, head, names):
    table = read_table(file(head + NUMBERS))
    assert (list(table.names), len(table.codes)) == (names.split("|"), 30)
