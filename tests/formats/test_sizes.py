"""A file's size never changes its cells: the readers of small, large and streamed files agree."""

import multiprocessing
import random

import polars as pl
import pytest
from awkward import BAD_FILES, SPELLINGS

from reducts import InputError, read_table
from reducts.formats.files import read_source
from reducts.formats.parts import parquet_parts
from reducts.options.reading import Reading
from reducts.tables.loading import load_literal

USUAL = [
    ["1", "2", "3"],
    ["10", "250", "-3"],
    ["0.5", "1.25", "3"],
    ["red", "blue"],
    ["1", "?"],
    ["01/02/2020 05:00", "007"],
    ["2,5", "0,125"],
]
LATE = [
    *(
        "007",
        "00.5",
        "-07",
        "+7",
        " 7",
        "7 ",
        "1.0",
        "1e3",
        "300",
        "3000000000",
        "1.200",
        "1,200",
        "inf",
        "nan",
    ),
    *(
        "9007199254740993",
        "9007199254740992",
        "1" * 25,
        "",
        " ",
        "?",
        "NA",
        "N/A",
        "None",
        "-",
        "word",
        "1_0",
    ),
    *(
        '"7"',
        '"007"',
        '""',
        '"a;b"',
        '"a\nb"',
        '"a ""b"" ;c"',
        ' "a"',
        '"a" ',
        '5" disk',
        '"open',
        "0x1F",
        "é",
    ),
]
LATE_ROWS = ["", " ", ";;", "?;?;?", "1;2", "1;2;3;", "1;2;3;4", "a;b;y", " a ; b ; y", "\r"]


def outcome(read, cells):
    try:
        table = read()
    except InputError as error:
        return str(error)
    return [*table.names, table.target.name], cells(table), table.unlabelled, set(table.notes)


@pytest.fixture
def readings(monkeypatch, tmp_path, cells):
    """What each of the readers makes of a file: the table, or the refusal."""

    def read_all(path, **options):
        def streamed():
            parts = parquet_parts([path], path.parent, Reading(**options), tmp_path)
            source = parts.source(pl.read_parquet(parts.paths).select(parts.columns))
            return load_literal(source, None, Reading(**options))

        small = outcome(lambda: read_table(path, **options), cells)
        with monkeypatch.context() as patch:
            patch.setattr("reducts.formats.text.delimited._SMALL_FILE", 0)
            patch.setattr("reducts.formats.text.large._WINDOW", 61)
            patch.setattr("reducts.formats.text.streaming._PIECE", 50)
            patch.setattr("reducts.formats.text.streaming._SHORTEST_PIECE", 100)
            return small, outcome(lambda: read_table(path, **options), cells), outcome(streamed, cells)

    return read_all


@pytest.mark.parametrize("seed", range(60))
def test_an_odd_cell_after_the_sample(file, readings, monkeypatch, seed):
    monkeypatch.setattr("reducts.formats.text.dialect._SAMPLE_BYTES", 90)
    rng = random.Random(seed)
    kinds = rng.choices(USUAL, k=3)
    rows = [[rng.choice(kind) for kind in kinds] for _ in range(40)]
    for cell in LATE[seed % len(LATE)], *rng.choices(LATE, k=rng.randrange(2)):
        rows[rng.randrange(12, 38)][rng.randrange(3)] = cell
    lines = ["a;b;y", *map(";".join, rows)]
    if rng.random() < 0.3:
        lines.insert(rng.randrange(12, 38), rng.choice(LATE_ROWS))
    small, large, streamed = readings(file(rng.choice(["\n", "\r\n"]).join([*lines, ""])), header=True)
    assert small == large == streamed


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling(file, readings, content):
    small, large, streamed = readings(file(content))
    assert small == large == streamed


@pytest.mark.parametrize("content", [content for content, message in BAD_FILES if message.startswith("line")])
def test_a_fault_has_the_same_line(file, readings, content):
    small, large, streamed = readings(file(content))
    assert small == large == streamed and "line" in small


def test_late_codes_in_a_really_large_file(file, cells):
    body = "7,9007199254740992,0.5,p\n" * 30_000 + "007,9007199254740993,9007199254740993,q\n"
    assert cells(read_table(file("a,b,c,y\n" + body)))[-2:] == [
        ["7", 2**53, "0.5", "p"],
        ["007", 2**53 + 1, "9007199254740993", "q"],
    ]


def test_a_mark_among_numbers_leaves_other_columns_alone(file, cells):
    table = read_table(file("n,region,y\n" + "NA,NA,p\n1,EU,q\n" * 50_000))
    assert cells(table)[:2] == [[None, "NA", "p"], [1, "EU", "q"]]


def test_many_numbers_beside_a_rare_mark_are_still_parsed(file):
    text = "a,b,y\n" + "".join(f"{i / 7},{i:06},p\n" for i in range(30_000)) + "N/A,1,q\n"
    blocks = {positions[0]: cells for positions, cells in read_source(file(text), Reading()).blocks}
    assert blocks[0][7, 0] == 1 and "000007" in blocks[1].distinct


def test_a_large_file_gives_its_spelling_on_demand(file, table, cells):
    path = file(",version,y\n" + ",1.10,p\n,1.1,q\n" * 40_000)
    assert cells(table(path, nominal=["version"]))[:2] == [["1.10", "p"], ["1.1", "q"]]


def test_a_file_larger_than_memory_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("reducts.formats.paths.usable_memory", lambda: 5e7)
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(10**8)
    with pytest.raises(InputError, match="too much for this machine's memory"):
        read_table(tmp_path / "t.csv")


def _count_rows(path, answers):
    try:
        answers.put(len(read_table(path).codes))
    except InputError as error:
        answers.put(str(error))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_hang(file, tmp_path, monkeypatch):
    monkeypatch.setattr("reducts.support.forks._PATIENCE", 0.2)
    path = file("a,y\n" + "1,p\n2,q\n" * 70_000)
    pl.read_csv(path).write_parquet(tmp_path / "t.parquet")
    context, found = multiprocessing.get_context("fork"), []
    for source in path, tmp_path / "t.parquet":
        answers = context.Queue()
        child = context.Process(target=_count_rows, args=(source, answers), daemon=True)
        child.start()
        found.append(answers.get(timeout=120))
        child.join()
    assert found[0] == 140_000
    assert found[1] == 140_000 or "spawn" in found[1]
