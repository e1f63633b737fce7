import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reducts import InputError, find_reduct
from reducts.discretize.discernibility import _Blocks, _Sorted
from reducts.discretize.intervals import cut_below
from reducts.options.reading import BINNINGS
from reducts.tables.new_rows import read_rows


@pytest.mark.parametrize("seed", range(5))
def test_discernibility_is_the_textbook_rule(binned, seed):
    random = np.random.default_rng(seed)
    X, y = random.permuted(np.tile(np.arange(40.0) + 0.5, (3, 1)), axis=1).T, random.integers(0, 3, 40)
    together, cuts = np.triu(y[:, None] != y), [[], [], []]
    while together.any():
        sides = [(j, cut, X[:, j] > cut) for j in range(3) for cut in range(1, 40)]
        j, cut, side = max(sides, key=lambda each: (together & (each[2][:, None] != each[2])).sum())
        cuts[j].append(cut)
        together &= side[:, None] == side
    found = binned(X, y, binning="discernibility")
    # Between the same two rows of a block, the cuts may lie at different values.
    assert [len(found.bins[f"x{j}"]) for j in range(3)] == list(map(len, cuts))


def test_discernibility_decides_the_rows_outside_its_sample():
    X = np.random.default_rng(0).normal(size=(60_000, 20))
    result = find_reduct(X, (X[:, 5] > 0.7) & (X[:, 9] < 1.1), binning="discernibility")
    assert result.dependency == 1 and {5, 9} <= set(result.indices)


@pytest.mark.parametrize("seed", range(5))
def test_discernibility_loses_no_dependency(seed):
    random = np.random.default_rng(seed)
    X = np.where(random.random((150, 8)) < 0.05, np.nan, random.normal(size=(150, 8)))
    result = find_reduct(X, random.integers(0, 3, 150), binning="discernibility")
    assert result.full_dependency == 1


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=25))
def test_the_best_cut_parts_the_most_pairs(rows):
    def parted(start):
        return sum(
            a < start <= b and block == other and y != z for a, block, y in rows for b, other, z in rows
        )

    values, blocks, decisions = np.array(rows).T
    everyone = np.arange(len(rows))
    view = _Sorted(values[:, None], everyone, [0])
    [gain], [start] = view.best_cuts(_Blocks.keyed(everyone, blocks, decisions))
    assert gain == parted(start) == max(map(parted, range(6)))


def test_the_other_methods(binned):
    x = np.r_[np.linspace(0.5, 10, 90), np.linspace(50, 100.5, 10)][:, None]
    y = (x[:, 0] > 3) & (x[:, 0] < 20)
    assert np.bincount(binned(x, y, bins=4).codes[:, 0]).tolist() == [25] * 4
    assert binned(x, y, binning="width", bins=4).bins == {"x0": (25.5, 50.5, 75.5)}
    assert binned(x, y, binning="mdlp").bins == {"x0": (3, 30)}
    assert binned(x, np.arange(100) % 2, binning="mdlp").bins == {"x0": ()}
    assert len(binned(x, np.arange(100) % 2, binning="discernibility", bins=5).bins["x0"]) == 4


@given(
    st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True)
    | st.lists(st.integers(-(2**62), 2**62), min_size=2, max_size=2, unique=True)
)
@example([1e308, np.inf])
@example([1.6e308, 1.7e308])
@example([-np.inf, np.inf])
def test_a_cut_lies_between_its_neighbours(pair):
    low, high = sorted(pair)
    assert low < cut_below(np.array([low, high]), 1) <= high


@pytest.mark.parametrize("binning", BINNINGS)
def test_printed_bounds_agree_with_the_codes(table, binning):
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 2)) * [1e-6, 1e7]
    X[:3, 0] = np.nan, np.inf, -np.inf
    loaded = table(X, X[:, 1] > 5e6, binning=binning)
    assert (read_rows(X, loaded.columns).codes == loaded.codes).all()
    for j, column in enumerate(pickle.loads(pickle.dumps(loaded.columns))):
        for value in [-1e300, *column.cuts, *X[3:, j], 1e300]:
            [[code]] = read_rows([[value, value]], [column]).codes
            low, high = map(float, column.values[code][1:-1].split(","))
            assert low <= value < high


def test_bins_cover_the_whole_line(table):
    [column] = table([[1], [1], [1], [2], [3]], [0, 0, 0, 1, 1], numeric=["x0"]).columns
    codes = read_rows([[-9], [2], [99], [None]], [column]).codes[:, 0]
    assert (column.values, codes.tolist()) == (["(-inf, 2)", "[2, inf)"], [0, 1, 1, 2])


def test_own_cuts_of_numbers_and_dates(table, cells):
    frame = pd.DataFrame(
        {"age": [5, 18, 70], "day": pd.to_datetime(["2023-05-01", "2024-01-01", None]), "y": [0, 1, 0]}
    )
    loaded = table(frame, "y", cuts={"age": ["65", 18, 200, 300], "day": [date(2024, 1, 1)]})
    assert cells(loaded) == [
        ["(-inf, 18)", "(-inf, 2024-01-01)", 0],
        ["[18, 65)", "[2024-01-01, inf)", 1],
        ["[65, 200)", None, 0],
    ]


def test_new_rows_are_read_as_the_learnt_ones_were(table, file):
    lines = ["yes,red,007,1,31/01/2024,a", "no,?,A1,3,01/02/2024,b", "no,blue,12,3,01/02/2024,b"]
    learnt = table(file("\n".join(["ok,colour,code,n,day,y", *lines])))
    lines = ["01/02/2024,3.0,x,12, red ,YES", "02/02/2024,,x,13,green,no", "?,many,x,12,,no"]
    path = file("\n".join(["day,n,extra,code,colour,OK", *lines]), "new.csv")
    named = [
        [
            column.values[code] if code < len(column.values) else "unseen"
            for column, code in zip(learnt.columns, row, strict=True)
        ]
        for row in read_rows(path, learnt.columns).codes
    ]
    assert named == [
        ["yes", "red", "12", 3, date(2024, 2, 1)],
        ["no", "unseen", "unseen", "unseen", "unseen"],
        ["no", None, "12", "unseen", "unseen"],
    ]
    assert read_rows(pd.DataFrame({"code": [12]}), [learnt.columns[2]]).codes.tolist() == [[1]]
    with pytest.raises(InputError, match="no column 'colour'"):
        read_rows(pd.DataFrame({"ok": ["yes"]}), learnt.columns)
