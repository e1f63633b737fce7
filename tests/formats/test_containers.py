import copy
import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from reducts import InputError, find_reduct, read_table

XOR = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
Y = [a ^ b for a, b, _ in XOR]
CONTAINERS = {
    "list": copy.deepcopy,
    "array": np.array,
    "read-only": lambda rows: np.broadcast_to(np.array(rows, np.uint8), (8, 3)),
    "Fortran order": lambda rows: np.asfortranarray(rows, np.int8),
    "big-endian": lambda rows: np.array(rows, ">i4"),
    "floats": lambda rows: np.array(rows, np.float32),
    "booleans": lambda rows: np.array(rows, bool),
    "strings": lambda rows: np.array(rows, str),
    "objects": lambda rows: np.array(rows, object),
    "pandas": pd.DataFrame,
    "categories": lambda rows: pd.DataFrame(rows).astype("category"),
    "nullable": lambda rows: pd.DataFrame(rows).astype("Int64"),
    "polars": lambda rows: pl.DataFrame(rows, orient="row"),
    "arrow": lambda rows: pa.table(dict(zip("abc", np.transpose(rows), strict=True))),
    "records": lambda rows: [dict(zip("abc", row, strict=True)) for row in rows],
    "sparse": sparse.csr_array,
}


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize(
    "y", [Y, np.array(Y), pl.Series(Y), pd.Series(Y, index=range(8, 0, -1)), pa.array(Y)]
)
def test_every_container_gives_the_same_reduct_and_is_left_unchanged(make, y):
    X = make(XOR)
    assert find_reduct(X, y).indices == (0, 1)
    assert repr(X) == repr(make(XOR))


def test_small_integers_are_not_copied(table):
    X = np.array(XOR, np.int8)
    assert np.shares_memory(table(X, np.array(Y), as_is=True).codes, X)


@given(
    arrays(
        st.sampled_from(["i1", "u1", "i2", "i8", "u8", "f2", "f4", "f8", "?"]),
        array_shapes(min_dims=2, max_dims=2),
    )
)
def test_codes_stand_for_the_cells(table, cells, X):
    loaded = table(X, np.zeros(len(X), int), as_is=True)
    assert [row[:-1] for row in cells(loaded)] == [[None if v != v else v for v in row] for row in X.tolist()]
    for column in loaded.columns:
        assert list(column.known) == sorted(set(column.known))


def test_floats_that_differ_only_in_their_last_bits(table):
    largest = np.finfo(float).max
    edges = [0.0, -0.0, 5e-324, -5e-324, np.inf, -np.inf, largest, -largest, np.nan]
    close = 1 + np.arange(500) * 2.0**-52
    x = np.random.default_rng(0).choice([*edges * 9, *close, *-close], 3000)
    loaded = table(x[:, None], np.zeros(len(x), int), as_is=True)
    np.testing.assert_array_equal(loaded.codes[:, 0], np.unique(x, return_inverse=True)[1])


@pytest.mark.parametrize("decimals", [0, 2, 9])
@pytest.mark.parametrize("gaps", [False, True])
def test_tall_columns(table, decimals, gaps):
    random = np.random.default_rng(0)
    X = random.normal(0, 100, (40_000, 3)).round(decimals)
    X[-1, 1] = 0.123456
    X[random.random(X.shape) < 0.1 * gaps] = np.nan
    loaded = table(X, np.zeros(len(X), int), as_is=True)
    for j, column in enumerate(loaded.columns):
        np.testing.assert_array_equal(column.numbers[loaded.codes[:, j]], X[:, j])
        assert len(column.values) == len(np.unique(X[:, j]))


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ([0, 0.0, -0.0, 1], [0, 1]),
        ([np.nan, None, pd.NA, "?", "a", " a "], ["a", None]),
        ([np.nan, None, pd.NA, 1.5, Decimal("1.50")], [1.5, None]),
        (["1", "1.0", "NA", 2], [1, 2, None]),
        (["$5", "€5"], ["$5", "€5"]),
        (["1_0", "10"], ["10", "1_0"]),
        ([2**53, 2**53 + 1, None], [2**53, 2**53 + 1, None]),
        ([True, None, False], [False, True, None]),
        ([date(2024, 1, 1), pd.NaT], [date(2024, 1, 1), None]),
        ([None, None], [None]),
    ],
)
def test_one_value_however_it_is_spelt(table, column, values):
    for X in pd.DataFrame({"a": pd.Series(column, dtype=object)}), [[cell] for cell in column]:
        assert list(table(X, [0] * len(column), as_is=True).columns[0].values) == values


def test_many_distinct_texts(table):
    texts = [f"t{i * 7919 % 100_003}" for i in range(100_010)] + ["?", None]
    loaded = table(pl.DataFrame({"a": texts}), np.zeros(len(texts)), as_is=True)
    values = list(loaded.columns[0].values)
    assert values == [*sorted(set(texts[:-2])), None]
    assert [values[code] for code in loaded.codes[:, 0]] == [*texts[:-2], None, None]


def test_types_of_frames(table, cells):
    frame = pl.DataFrame(
        {
            "^a.*$": pl.Series(["x", None], dtype=pl.Categorical),
            "*": pl.Series(["z", "w"], dtype=pl.Enum(["z", "w", "unused"])),
            "day": [date(2024, 1, 1), None],
            "flag": [True, None],
            "long": [2**60 + 1, None],
            "nan": [float("nan"), None],
            "y": ["1", "2"],
        }
    )
    rows = [
        ["x", "z", date(2024, 1, 1), True, 2**60 + 1, None, "1"],
        [None, "w", None, None, None, None, "2"],
    ]
    for X in frame, frame.to_arrow(), frame.to_pandas(use_pyarrow_extension_array=True):
        assert cells(table(X, "y")) == rows


def test_several_decisions(table, cells):
    frame = pd.DataFrame(XOR, columns=list("abc"))
    for loaded in table(frame, ["a", "B"]), table(frame, "a,2"), table(frame[["c"]], frame[["a", "b"]]):
        assert (loaded.targets, cells(loaded)) == (("a", "b"), [[c, (a, b)] for a, b, c in XOR])


def test_labels_that_are_no_text(table):
    numbered = pd.DataFrame(XOR, columns=[1, 2, 3])
    assert table(numbered, 3, ignore=[1]).names == ["2"]
    assert table(numbered, -1).targets == ("3",)
    levels = pd.DataFrame(XOR, columns=pd.MultiIndex.from_product([["a"], [1, 2, 3]]))
    assert table(levels, ("a", 2)).targets == ("('a', 2)",)


def test_options_for_reading_are_honoured_or_refused(table, cells):
    assert cells(table({"a": ["1,250"]}, [0], decimal=",")) == [[1.25, 0]]
    with pytest.raises(InputError, match="pass header to read_table"):
        find_reduct(read_table("flu"), header=False)


def test_no_target_keeps_every_column_as_it_is(binned):
    loaded = binned(np.arange(60.0).reshape(30, 2), no_target=True)
    assert (loaded.table.decisions.tolist(), loaded.table.set_aside, loaded.bins, loaded.table.targets) == (
        list(range(30)),
        {},
        {},
        (),
    )


def test_a_table_is_treated_once_and_survives_pickling(binned, cells):
    literal = read_table("wine")
    treated = binned(literal)
    assert treated.bins and not any(column.cuts for column in literal.columns)
    assert not binned(literal, as_is=True).bins
    assert binned(treated, bins=7) is treated
    assert cells(pickle.loads(pickle.dumps(treated)).as_table()) == cells(treated.as_table())


def test_names_and_numbers_of_columns(table):
    loaded = table(pd.DataFrame([[0] * 5], columns=["y", "Age", "aa", "AA", "skip"]), "y", ignore="skip")
    assert loaded.locate(["age", "AA", "3", 0]) == [0, 2, 1, 0]
    problems = {
        "Aa": "could be",
        "Agee": "did you mean 'Age'",
        "y": "the decision",
        "skip": "set aside",
        "9": "has 5",
    }
    for name, message in problems.items():
        with pytest.raises(InputError, match=message):
            loaded.locate(name)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (XOR, None, "pass the decision as y"),
        (XOR, Y[:3], "X has 8 rows, but y has 3"),
        (np.array(XOR), np.array(Y[:3]), "X has 8 rows, but y has 3"),
        ([[1, 2], [3]], [0, 1], "differ in length"),
        ([1, 2], [0, 1], "rows and columns"),
        ([], [], "empty"),
        (np.empty((0, 2), int), np.empty(0, int), "empty"),
        (pd.DataFrame({"a": [[1], [2]]}), [0, 1], "single value"),
        (XOR, [None] * 8, "no row has a decision"),
        (pl.LazyFrame({"a": [1]}), [0], "collect"),
    ],
)
def test_bad_containers(table, X, y, message):
    with pytest.raises(InputError, match=message):
        table(X, y)
