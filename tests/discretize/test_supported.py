"""What the default binning promises."""

import pickle
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from reducts import find_reduct
from reducts.discretize.splitting import Groups, Measurement
from reducts.discretize.supported.placing import Nearby
from reducts.discretize.supported.screening import _Halvings
from reducts.options.reading import Reading
from reducts.tables.loading import load

RULES = {
    "xor": lambda a, b: (a > 0) ^ (b > 0),
    "xor off centre": lambda a, b: (a > 0.8) ^ (b > -0.5),
    "or": lambda a, b: (a > 1) | (b < -1),
    "sum": lambda a, b: a + b > 0,
}
SHARP_RULES = {
    "threshold": lambda a, b: a > 0.31416,
    "rare class": lambda a, b: (a > 3) & (b > -1),
    "xor off centre": lambda a, b: (a > 0.81234) ^ (b > -0.54321),
    "band": lambda a, b: (abs(a) < 0.6) ^ (b > 0),
}


def binned(X, y="y", **options):
    return load(X, y, Reading(**options))


def tangled(rows, seed=0):
    """Measurements with ties, gaps and dates, and a category. Several pairs of them interact."""
    random = np.random.default_rng(seed)
    a, b, c, d, noise = random.normal(size=(5, rows))
    colour = random.choice(["red", "green", "blue"], rows)
    y = np.where(colour == "red", c > 0.4, (a > 0.5) ^ (b > -0.2)) + 2 * ((a > -0.6) ^ (d > 0.3))
    y[random.random(rows) < 0.01 * (seed % 2)] = 0
    day = np.datetime64("2024-01-01") + (300 * d).astype(int)
    b = np.where(random.random(rows) < 0.05, np.nan, b)
    return pl.DataFrame(
        {"a": a, "b": b, "colour": colour, "c": c.round(1), "day": day, "noise": noise, "y": y}
    )


def entropy(*cells):
    return -sum(n * np.log(n / len(cell)) for cell in cells for n in np.unique(cell, return_counts=True)[1])


@pytest.mark.parametrize("seed", range(20))
def test_the_kernels_agree_with_the_definition_of_entropy(seed):
    x, groups, y = np.random.default_rng(seed).integers(0, [[7], [3], [3]], (3, 10 + 12 * seed))
    present = x < 6  # The last code is that of a missing cell.
    left = [
        entropy(*(y[present & (groups == g) & ((x < cut) == side)] for g in range(3) for side in (0, 1)))
        for cut in range(7)
    ]
    split = Measurement.of(x, np.arange(6), Groups(y, 3)).best_split(Groups(groups, 3))
    assert split.gain == pytest.approx(left[0] - min(left))
    masks = [x < 3, groups == 1, x < 5]
    crossed = [entropy(*(y[2 * masks[0] + mask == cell] for cell in range(4))) for mask in masks]
    assert _Halvings(masks, Groups(y, 3)).crossed(0) == pytest.approx(crossed)


@pytest.mark.parametrize(
    ("rows", "seed"), [(20, 0), (200, 0), (1500, 1), (1500, 2), (15_000, 2), (15_000, 3)]
)
def test_cuts_are_the_union_of_what_a_column_earns_alone_and_with_each_partner(rows, seed):
    frame = tangled(rows, seed)
    whole = binned(frame)
    union = {name: set() for name in whole.bins}
    for pair in combinations(whole.table.names, 2):
        part = binned(frame.select(*pair, "y"))
        predicted = whole.cut_alone(pair)
        assert part.bins == {n: cuts for n, cuts in (predicted or whole).bins.items() if n in pair}
        assert predicted is None or (predicted.codes == part.codes).all()
        for name, cuts in part.bins.items():
            union[name].update(cuts)
    assert union == {name: set(cuts) for name, cuts in whole.bins.items()}
    assert whole.bins["a"]
    assert binned(frame.select(frame.columns[::-1])).bins == whole.bins
    assert binned(frame, ignore=["b", "day"]).bins == binned(frame.drop("b", "day")).bins


@pytest.mark.parametrize("binning", ["frequency", "width", "mdlp"])
def test_the_cuts_of_one_column_at_a_time_do_not_depend_on_the_width(binning):
    X = np.random.default_rng(0).normal(size=(60_000, 40)).round(3)
    y = X[:, 0] + X[:, 1] > 0
    whole = binned(X, y, binning=binning)
    assert binned(X[:, :1], y, binning=binning).bins["x0"] == whole.bins["x0"]
    assert whole.cut_alone([0]) is None


@pytest.mark.parametrize("name", ["pima", "heart-statlog", "wine"])
def test_no_part_of_a_table_beats_its_proof(shared, name):
    frame = pl.read_csv(shared / "data" / f"{name}.csv")
    result = find_reduct(frame, "class")
    for column in frame.columns[:-1]:
        part = find_reduct(frame.drop(column), "class")
        assert (-part.dependency, len(part.attributes)) >= (-result.dependency, len(result.attributes))
        assert column not in result.core or part.dependency < result.dependency


@pytest.mark.parametrize("name", ["pima", "sonar", "ionosphere", "arrhythmia", "spambase"])
def test_the_answer_stands_alone(shared, name):
    frame = pl.read_csv(
        next((shared / "data").glob(f"{name}.csv*")), null_values="?", infer_schema_length=None
    )
    result = find_reduct(frame, "class", max_evaluations=20_000)
    assert (
        find_reduct(frame.select(*result.attributes, "class"), "class").dependency > result.dependency - 0.01
    )


def test_madelon_s_answer_holds_only_its_useful_columns(shared):
    useful = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475, 493}
    chosen = set(find_reduct(shared / "data" / "madelon.csv.gz").indices)
    assert len(chosen) > 10 and chosen <= useful


def test_cuts_earned_with_an_absent_partner_are_not_kept():
    X = np.random.default_rng(0).normal(size=(500, 3))
    whole = binned(X, RULES["xor"](X[:, 0], X[:, 1]))
    assert whole.cut_alone([0, 1]) is None
    assert pickle.loads(pickle.dumps(whole)).cut_alone(["x0", "x2"]).bins == {"x0": (), "x2": ()}


def test_a_cap_on_the_bins_chooses_between_partners():
    a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
    y = 2 * ((a > 0.6) ^ (b > 0)) + ((a > -0.6) ^ (c > 0))
    capped = binned(np.c_[a, b, c], y, binning="supported", bins=2)
    assert all(len(cuts) == 1 for cuts in capped.bins.values())


def test_joint_cuts_and_skipped_pairs_are_chosen_again_for_a_part():
    X = np.random.default_rng(0).normal(size=(200, 1001))
    y = RULES["xor"](X[:, 0], X[:, 1])
    wide = binned(X, y)
    assert all(wide.cut_alone([0, 1]).bins.values())
    joint = binned(X[:, :8], X[:, :8].sum(axis=1) > 0, binning="discernibility")
    alone = binned(X[:, :2], X[:, :8].sum(axis=1) > 0, binning="discernibility")
    assert joint.cut_alone([0, 1]).bins == alone.bins


@pytest.mark.parametrize(("rows", "classes"), [(60, 2), (300, 2), (300, 6), (3000, 3)])
def test_noise_stays_uncut(rows, classes):
    random = np.random.default_rng(0)
    result = find_reduct(random.normal(size=(rows, 60)), random.integers(classes, size=rows))
    assert set(result.bins.values()) == {()}
    assert (result.attributes, result.dependency, result.contradicted) == ((), 0, 0)


def test_a_textbook_table_gets_its_cuts():
    temperature = [36.6, 36.9, 37.2, 38.4, 39.1, 39.8, 40.2]
    result = find_reduct(pl.DataFrame({"temperature": temperature, "flu": [0, 0, 0, 1, 1, 1, 1]}), "flu")
    assert (result.bins, result.dependency) == ({"temperature": (38,)}, 1)


def test_a_band_is_found_where_one_cut_would_not_stand_out():
    x = np.arange(60) + 0.5
    assert binned(x[:, None], abs(x - 30) < 8).bins == {"x0": (22, 38)}


@pytest.mark.parametrize("rule", RULES)
def test_columns_that_matter_together_are_found(rule):
    tables = [np.random.default_rng(seed).normal(size=(1000, 12)) for seed in range(10)]
    results = [find_reduct(X, RULES[rule](X[:, 3], X[:, 8])) for X in tables]
    assert sum(result.indices == (3, 8) for result in results) >= 9
    assert all(result.dependency == 1 for result in results)


@pytest.mark.parametrize("rows", [1000, 40_000])
@pytest.mark.parametrize("given", [False, True])
def test_each_level_of_a_category_may_have_its_own_threshold(rows, given):
    random = np.random.default_rng(0)
    x, level = random.normal(size=rows), random.integers(3, size=rows)
    X = np.c_[x, level + given * random.random(rows)]
    assert find_reduct(X, x > 0.7 * level - 0.7, cuts={"x1": [1, 2]} if given else None).dependency == 1


@pytest.mark.parametrize("rule", SHARP_RULES)
def test_a_sharp_cut_is_placed_on_all_rows(rule):
    X = np.random.default_rng(0).normal(size=(100_000, 3))
    assert find_reduct(X, SHARP_RULES[rule](X[:, 0], X[:, 1])).dependency == 1


def test_dates_and_missing_cells_are_placed_on_all_rows():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 50_000))
    b[random.random(len(b)) < 0.1] = np.nan
    moment = np.datetime64("2024-01-01", "us") + (a * 1e13).astype(np.int64)
    frame = pl.DataFrame({"moment": moment, "b": b, "y": (a > 0.3) ^ (b > 0.2)})
    assert find_reduct(frame, "y").dependency == 1


def test_a_sample_asks_only_for_the_rows_near_its_cuts():
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    y = SHARP_RULES["xor off centre"](*X.T).astype(int)
    columns = {"x0": X[:, 0], "x1": X[:, 1], None: X[:, 0]}

    def rows_within(windows):
        for column, low, high, partner in windows:
            rows = (low <= columns[column]) & (columns[column] <= high)
            assert rows.mean() < 0.03
            yield Nearby(columns[column][rows], columns[partner][rows] if partner else None, y[rows])

    sample = binned(X[:2000], y[:2000])
    placed = sample.placed_on_all_rows(lambda windows: list(rows_within(windows)))
    assert find_reduct(X, y, cuts=sample.bins).dependency < 1
    assert find_reduct(X, y, cuts=placed.bins).dependency == 1
    assert sample.placed_on_all_rows(lambda windows: [None] * len(windows)).bins == sample.bins
