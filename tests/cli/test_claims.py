"""What the commands say of an answer is true of the user's table, and is what a reader takes it for."""

import json
from collections import Counter

import brute
import numpy as np
import polars as pl
import pytest

import reducts


@pytest.fixture
def saved(tmp_path):
    def save(**columns):
        pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
        return tmp_path / "table.csv"

    return save


@pytest.fixture
def rare(saved):
    """Column a decides the 95 well rows that have a = 0, and none of the 5 sick ones."""
    return saved(a=[0] * 90 + [1] * 10, b=[0, 1] * 45 + [0] * 5 + [1] * 5, y=["well"] * 95 + ["sick"] * 5)


@pytest.mark.parametrize("seed", range(10))
def test_dependency_by_class_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(3, size=(40, 4)), rng.integers(3, size=40)
    found = reducts.find_reduct(X, y, max_size=2)
    checked, point = reducts.check_reduct(X, y, found.indices), reducts.tradeoff(X, y).points[-1]
    for result in found, checked, point:
        cells = X[:, [int(name[1:]) for name in result.attributes]]
        decided = Counter(int(y[i]) for i in range(40) if len(set(y[(cells == cells[i]).all(axis=1)])) == 1)
        assert [(each.decision, each.rows, each.decided) for each in result.by_class] == [
            (label, int((y == label).sum()), decided[label]) for label in range(3)
        ]
    assert sum(each.decided for each in found.by_class) == brute.positive(X, y, found.indices)


def test_a_loss_that_falls_on_the_rare_class_is_shown(run, rare, tmp_path):
    shown = "sick 0% (0 of 5), well 94.7% (90 of 95)"
    assert shown in run("find", rare, "--epsilon", 0.1, "--report", tmp_path / "page.html").out
    assert shown in (tmp_path / "page.html").read_text()
    assert shown in run("check", rare, "--attributes", "a").out
    assert "sick 0%, well 94.7%" in run("tradeoff", rare).out
    assert json.loads(run("find", rare, "--epsilon", 0.1, "--json").out)["by_class"][0]["decided"] == 0
    assert "each class" not in run("find", rare).out


def test_nothing_can_be_dropped(run, rare):
    assert run("find", rare).out.startswith("Nothing can be dropped: all 2 columns are needed")
    assert "Nothing" not in run("find", "flu", "--require", "Muscle").out


def test_identical_rows_are_counted_without_a_target(run, saved):
    path = saved(a=[1, 1, 1, 2], b=[5, 5, 5, 5])
    assert "2 are identical to an earlier row" in run("find", path, "--no-target").out


def test_a_column_that_gives_the_outcome_alone_is_questioned(run, saved):
    path = saved(closed=["n", "n", "y", "y"] * 3, size=[1, 2] * 6, y=[0, 0, 1, 1] * 3)
    assert "closed alone gives y for every row. If it is derived from y, --ignore" in run("find", path).err


@pytest.mark.parametrize(("last", "relies"), [(1, True), (0, False)])
def test_missing_cells_are_mentioned_only_when_the_answer_needs_them(run, saved, last, relies):
    path = saved(a=["p", "q", "p", None], b=[0, 0, 1, 2 - 2 * last], y=[0, 1, 1, last])
    assert ("only because a cell is missing, in a" in run("find", path).err) == relies


def test_rows_that_only_share_bins_do_not_contradict_each_other(run, saved, tmp_path):
    path = saved(v=[0.1, 0.2, 0.3, 0.3, 0.8, 0.9], y=[0, 1, 0, 1, 1, 1])
    result = reducts.find_reduct(path, cuts={"v": [0.5]})
    assert (result.contradicted, result.unseparated) == (2, 2)
    printed = run("find", path, "--cuts", "v=0.5", "--report", tmp_path / "page.html").out
    assert "2 are not separated by the cuts; 2 contradict each other" in printed
    assert "2 rows fall into 1 group" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    "words", [["find"], ["tradeoff"], ["check", "--attributes", "a,b"]], ids=lambda words: words[0]
)
def test_intervals_qualify_every_claim(run, saved, words):
    a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    path = saved(a=a, b=b, c=c, y=(a > 0) & (b > 0))
    printed = run(words[0], path, *words[1:]).out
    claims = [line for line in printed.splitlines() if "roven" in line or "(core" in line]
    assert claims and all("for these intervals" in line for line in claims)
    assert "intervals" not in run(words[0], path, *words[1:], "--as-is").out


def test_needed_columns_are_needed_for_their_intervals(run, saved):
    a, b = np.random.default_rng(0).normal(size=(2, 300))
    printed = run("find", saved(a=a, b=b, y=(a > 0) & (b > 0))).out
    assert printed.startswith("Nothing can be dropped: all 2 columns are needed for these intervals.")


@pytest.mark.parametrize("spare", [{}, {"b": [0] * 1000}])
def test_the_first_line_gives_the_share_of_a_noisy_table(run, saved, spare):
    path = saved(a=[1] + [0] * 999, **spare, y=[0, 1] * 500)
    first = run("find", path, "--no-evidence", "--nominal", "a").out.splitlines()[0]
    assert first.endswith("but only 0.1% of the rows are decided. If y is noisy, use reducts select.")


def test_a_few_undecided_rows_are_no_noise(run, saved):
    path = saved(a=[0, 1] * 49 + [2, 2], b=[0, 0, 1, 1] * 24 + [0] * 4, y=[0, 1] * 50)
    first = run("find", path, "--no-evidence").out.splitlines()[0]
    assert first == "1 of 2 columns does as well as all of them, and 98% of the rows are decided."


@pytest.mark.parametrize("is_exact", [True, False])
def test_only_memorised_noise_opens_with_a_warning(run, saved, tmp_path, is_exact):
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(22, 900))
    y = bits[:12].sum(axis=0) % 2 if is_exact else random.integers(2, size=900)
    path = saved(**{f"bit{i}": bit for i, bit in enumerate(bits[: 15 if is_exact else 22])}, y=y)
    done = run("find", path, "--report", tmp_path / "page.html")
    assert done.out.startswith("12 of 15 columns decide y" if is_exact else "Nothing here predicts")
    assert ("to be luck" in done.err) == is_exact
    assert ("Nothing here predicts" in (tmp_path / "page.html").read_text()) != is_exact
