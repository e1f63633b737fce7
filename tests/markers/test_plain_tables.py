"""Tables whose outcome names the rows: failed calls, the order of alleles, tick boxes and saved indexes."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from reducts import InputError, check_reduct, describe_columns, find_reduct, find_rules
from reducts.relations import working

NOTATIONS = {  # the spellings of each of three genotypes, and of a failed call
    "slashes": (["A/A", "a/a"], ["A/G", "G/A"], ["G/G"], ["", "N/N", "./.", "A/N", "./G", "NA"]),
    "pairs": (["AA"], ["AG", "GA"], ["GG"], ["NN", "AN", "NC", "00", "?"]),
    "phased": (["0|0", "0/0"], ["0|1", "1|0", "0/1"], ["1|1"], ["./.", ".", "0/.", ".|1"]),
    "sizes": (["132/132", "132"], ["132/144", "144/132"], ["144/144"], ["0/0", "132/0", "-9/-9", ""]),
    "letters": (["C"], ["Y"], ["T"], ["N", ""]),
    "cross": (["A"], ["H"], ["B"], ["", "N"]),
    "dosages": (["0"], ["1"], ["2"], ["", "NA"]),
}


@pytest.fixture
def table(tmp_path):
    def write(*lines, name="t.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name

    return write


def separated(calls, markers):
    """The pairs of samples in which some of the markers has two different calls. 3 is a failed one."""
    return {
        (a, b)
        for a, b in combinations(range(len(calls)), 2)
        if any(calls[a, m] != calls[b, m] and 3 not in calls[[a, b], m] for m in markers)
    }


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("seed", range(6))
def test_a_panel_is_the_shortest_that_separates_every_pair_that_can_be(table, notation, seed):
    rng = np.random.default_rng(seed)
    calls = rng.choice(4, (9, 7), p=[0.4, 0.2, 0.25, 0.15])
    calls[:, 0] = rng.choice([0, 3], 9)  # It never varies, and is no tick box.
    rows = (
        ",".join([f"s{i}", *(rng.choice(NOTATIONS[notation][c]) for c in row)]) for i, row in enumerate(calls)
    )
    result = find_reduct(table("line,m0,m1,m2,m3,m4,m5,m6", *rows), "line", verify=True)
    wanted = separated(calls, range(7))
    shortest = min(
        k for k in range(8) for some in combinations(range(7), k) if separated(calls, some) == wanted
    )
    assert separated(calls, [int(name[1]) for name in result.attributes]) == wanted
    assert (len(result.attributes), result.verified) == (shortest, "proof")


FAILED = ("line,m1,m2", "a,A,A", "b,B,A", "c,,B", "d,B,B")


def test_a_note_counts_the_pairs_that_missing_cells_leave_together(table):
    result = find_reduct(table(*FAILED), "line")
    assert result.inseparable == (("c", "d"),)
    assert any("leaves 1 pair together; missing='category'" in note for note in result.notes)
    as_value = find_reduct(table(*FAILED), "line", missing="category")
    assert (as_value.dependency, as_value.inseparable) == (1, ())
    assert not any("separates nothing" in note for note in as_value.notes)


@pytest.mark.parametrize(
    "options", [{"criterion": "generalized"}, {"engine": "polars"}, {"engine": "duckdb"}]
)
def test_what_takes_no_wildcards_names_the_way_out(table, options):
    with pytest.raises(InputError, match="missing='category'"):
        find_reduct(table(*FAILED), "line", **options)
    assert find_reduct(table(*FAILED), "line", missing="category", **options).dependency == 1


def test_an_engine_finds_a_missing_cell_outside_its_sample(monkeypatch):
    monkeypatch.setattr(working, "MOST_ROWS", 50)
    rows = pl.LazyFrame({"id": range(4000), "a": [None, *range(3999)], "b": [0, 1] * 2000})
    with pytest.raises(InputError, match="missing='category'"):
        find_reduct(rows, "id", nominal="a")


def test_an_engine_refuses_a_genotype_with_two_spellings(table):
    with pytest.raises(InputError, match="several ways"):
        find_reduct(table("line,m", "a,A/G", "b,G/A", "c,A/A"), "line", engine="polars")


@pytest.mark.parametrize("tick", ["x", "1", "yes", "TRUE"])
def test_the_blank_of_a_tick_box_is_a_value(table, tick):
    path = table("species,wings,sting", "a,,", f"b,{tick},", f"c,,{tick}", f"d,{tick},{tick}")
    for options in ({}, {"engine": "polars"}, {"method": "frfs"}):
        result = find_reduct(path, "species", **options)
        assert (result.attributes, result.dependency) == (("wings", "sting"), 1)


def test_a_question_mark_is_no_blank(table):
    assert find_reduct(table("species,wings,legs", "a,x,4", "b,?,4", "c,x,6"), "species").inseparable == (
        ("a", "b"),
    )


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        ("A B H -", "-"),
        ("A C D -", "-"),
        ("AA AG GG --", "-"),
        ("A/A A/G G/G A/-", "-"),
        ("0 1 2 -1", "-1"),
        ("AA AG GG fail", "fail"),
    ],
)
def test_a_doubtful_mark_stops_the_search(table, cells, mark):
    first = cells.split()[0]
    path = table("line,m,n", *(f"s{i},{cell},{first}" for i, cell in enumerate(cells.split())))
    with pytest.raises(InputError, match=f"missing_values='{mark}'"):
        find_reduct(path, "line")
    assert len(find_reduct(path, "line", missing_values=mark).inseparable) == 3
    assert find_reduct(path, "line", missing_values="?").dependency == 1


def test_other_codes_are_not_taken_for_calls(table):
    path = table("species,gas,motile,slope", "a,+,Y,-1", "b,-,Y,0", "c,-,N,0", "d,-,N,1")
    assert find_reduct(path, "species").dependency == 1


def test_a_column_of_genotypes_is_no_identifier(table):
    rows = [f"cv{i},PI {5000 + i},{i + 1},{100 + 2 * i}/{180 - 2 * i},{'AG'[i % 2]}" for i in range(24)]
    result = find_reduct(table("cultivar,accession,row,ssr,snp", *rows), "cultivar")
    assert (result.attributes, list(result.set_aside)) == (("ssr",), ["accession", "row"])


def test_genotypes_are_text_where_the_outcome_is_a_class_or_is_predicted(table):
    assert check_reduct(table("m,y", "A/G,p", "G/A,q", "A/G,p", "G/A,q"), attributes=["m"]).dependency == 1
    path = table("line,m", "a,AG", "b,AA", "c,GG")
    assert describe_columns(path, "line").notes[0].startswith("Read 1 column as genotypes")
    assert not any("genotypes" in note for note in find_rules(path, "line").notes)


def test_a_key_leaves_out_a_saved_index_and_keeps_null_as_a_value(table):
    path = table(",shop,day", "1,north,mon", "2,north,", "3,south,mon", "4,south,")
    result = find_reduct(path, no_target=True)
    assert (result.attributes, result.identical) == (("shop", "day"), 0)
    assert len(find_reduct(path, no_target=True, as_is=True).attributes) == 1


def test_ignore_names_the_columns_of_a_transposed_file(table):
    path = table("rs,alleles,pos,S1,S2,S3", "m1,A/G,30,0,1,1", "m2,C/T,45,0,0,2", "m3,C/T,60,0,1,2")
    result = find_reduct(path, 1, transpose=True, ignore=["alleles", "POS", "m3"])
    assert (result.attributes, result.rows) == (("m1", "m2"), 3)


@pytest.mark.parametrize(
    ("text", "inseparable"),
    [
        (">a\nACGT\n>b\nACGU", (("a", "b"),)),
        (">a\nACGT\n>b\n..G.", (("a", "b"),)),
        ("; made by hand\n>a\n; first\nACG TAC\n# second\n>b\nACG TAA", ()),
        (">a\nMKRSTWY\n>b\nMKHSTWY", ()),
        (">a\nACGTACGR\n>b\nACGTACGY", (("a", "b"),)),
    ],
)
def test_sequences(table, text, inseparable):
    result = find_reduct(table(text, name="t.fasta"))
    assert (result.target, result.inseparable, len(result.attributes)) == (
        "name",
        inseparable,
        not inseparable,
    )


@pytest.mark.parametrize("names", [["x", "y"], [1, 2], ["x", "y", "z"], [1, 2, 3]])
def test_a_few_samples_beside_genotypes_are_names_and_not_classes(names):
    rows = [["A/G"], ["G/A"], ["G/G"]][: len(names)]
    assert find_reduct(rows, names).inseparable == (tuple(names[:2]),)
