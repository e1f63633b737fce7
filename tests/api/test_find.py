import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import brute
import numpy as np
import pandas as pd
import pytest

import reducts
from reducts import InputError, find_reduct

XOR = pd.DataFrame(brute.xor_table()[0], columns=list("abc")).assign(y=brute.xor_table()[1])


def hard_table(rows=1500, columns=120):
    """Random labels on random bits: far beyond a proof."""
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, (rows, columns)), rng.integers(0, 5, rows)


@pytest.mark.parametrize(
    ("attributes", "dependency"),
    [
        (["Muscle"], 0),
        (["Headache"], 0.4),
        (["Snivel"], 0.4),
        (["Muscle", "Headache"], 0.6),
        (["Headache", "Snivel"], 1),
    ],
)
def test_dependencies_worked_in_the_qssoar_paper(attributes, dependency):
    assert reducts.check_reduct("flu", attributes=attributes).dependency == dependency


def test_an_inconsistent_table_keeps_its_positive_region():
    best = find_reduct([[0, 0], [0, 0], [1, 0], [1, 1]], list("nyyy"))
    assert (best.attributes, best.dependency, best.contradicted, best.rows) == (("x0",), 0.5, 2, 4)


def test_containers_agree_and_are_left_unchanged():
    X, y = brute.xor_table()
    frozen = X.astype(np.uint8)
    frozen.flags.writeable = False
    frame = pd.DataFrame(X, index=[7, 3, 9, 1, 0, 5, 2, 8])
    for table in (X.tolist(), X, frozen, np.asfortranarray(X), frame):
        assert find_reduct(table, pd.Series(y)).indices == find_reduct(table, y).indices == (0, 1)
    assert (brute.xor_table()[0] == X).all() and (frame.to_numpy() == X).all()
    with pytest.raises(InputError, match="8 rows, but y has 7"):
        find_reduct(X, y[1:])


@pytest.mark.parametrize("y", [[1, 1, 1, 1], [0, 1, 0, 1]])
def test_the_empty_reduct(y):
    best = find_reduct([[0], [0], [1], [1]], y)
    assert best.attributes == () and best.optimal and best.is_reduct


def test_parity_needs_every_column():
    X, _ = brute.xor_table()
    best = find_reduct(X, X.sum(axis=1) % 2)
    assert best.optimal and best.attributes == best.core == ("x0", "x1", "x2")


def test_a_seed_gives_one_answer_on_any_number_of_threads():
    X, y = hard_table()
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    runs = [find_reduct(X, y, max_evaluations=150_000, n_jobs=jobs) for jobs in (1, 2, 4)]
    assert runs[0] == runs[1] == runs[2] and (np.random.get_state()[1] == state).all()  # noqa: NPY002
    assert (runs[0].seed, runs[0].stop_reason, runs[0].optimal) == (0, "max_evaluations", False)
    assert runs[0].evaluations <= 150_000 and brute.is_reduct(X, y, runs[0].indices)


def test_hash_seeds_change_nothing():
    script = "import reducts; print(reducts.find_reduct('digits', max_evaluations=5000).attributes)"
    runs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(runs) == 1


def test_each_run_has_its_own_clock():
    X, y = hard_table()
    for _ in range(3):
        best = find_reduct(X, y, time_limit=0.2)
        assert best.stop_reason == "time_limit" and best.seconds >= max(0.2, best.compile_seconds)
        assert best.lower_bound < len(best.attributes) and not best.optimal


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"max_evaluations": 0}, {"max_evaluations": 61}])
def test_limits_apply_once_a_reduct_exists(limit):
    X, y = hard_table(300, 40)
    assert brute.is_reduct(X, y, find_reduct(X, y, **limit).indices)


def test_ctrl_c_carries_the_best_so_far():
    def press(progress):
        raise KeyboardInterrupt

    X, y = hard_table(300, 40)
    with pytest.raises(reducts.Interrupted) as interruption:
        find_reduct(X, y, progress=press)
    best = interruption.value.result
    assert best.stop_reason == "interrupted" and not best.optimal and brute.is_reduct(X, y, best.indices)


def test_threads_and_processes_agree():
    script = """if __name__ == "__main__":
    import functools, multiprocessing, joblib, reducts
    find = functools.partial(reducts.find_reduct, as_is=True, max_evaluations=100_000)
    results = [find("digits")]
    results += joblib.Parallel(2, backend="threading")(joblib.delayed(find)("digits") for _ in range(2))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results += pool.map(find, ["digits"] * 2)
    results += joblib.Parallel(2, backend="loky")(joblib.delayed(find)("digits") for _ in range(2))
    print(len(results), all(result == results[0] for result in results))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "7 True\n"
    with ThreadPoolExecutor(2) as pool:
        assert len({best.attributes for best in pool.map(find_reduct, ["led"] * 4)}) == 1


def test_a_cap_is_hard_and_a_lossy_subset_is_no_reduct():
    capped = find_reduct(XOR, "y", max_size=1)
    assert len(capped.attributes) <= 1 and not capped.is_reduct and capped.dependency == 0
    X = np.random.default_rng(0).integers(0, 2, (200, 3002))
    wide = find_reduct(X, X[:, 7] ^ X[:, 2900], max_size=5)
    assert wide.indices == (7, 2900) and wide.is_reduct and wide.optimal


def test_required_and_ignored_columns():
    required = find_reduct(XOR, "y", require=["c"])
    assert required.attributes == ("a", "b", "c") and required.optimal and not required.is_reduct
    ignored = find_reduct(XOR, "y", ignore=["a"])
    assert ignored.full_dependency == 0 and ignored.lost == {"ignore": 1}


def test_copies_give_four_shortest_reducts_and_no_core():
    table = XOR.assign(a2=XOR.a, b2=XOR.b)
    best = find_reduct(table, "y")
    assert (best.core, best.lower_bound, best.optimal) == ((), 2, True)
    assert sorted(reducts.all_reducts(table, "y")) == [("a", "b"), ("a", "b2"), ("a2", "b2"), ("b", "a2")]
    assert reducts.check_reduct(table, "y", ["a", "b"]).roles[0].substitutes == ("a2",)


def test_significance_and_core_of_xor():
    roles = reducts.check_reduct(XOR, "y", ["a", "b"]).roles
    assert [(role.significance, role.core) for role in roles] == [(1, True), (1, True)]


def test_a_million_reducts_stream_lazily():
    X, y = np.vstack([np.zeros(20, int), np.eye(20, dtype=int)]).repeat(2, axis=1), np.arange(21) > 0
    stream = reducts.all_reducts(X, y, limit=10)
    assert len(set(stream)) == 10 and not stream.complete and stream.stop_reason == "limit"
    counted = reducts.count_reducts(X, y)
    assert counted.complete and counted.count == 2**20 and set(counted.shares.values()) == {0.5}
    exactly = reducts.all_reducts("tic-tac-toe", limit=9)
    assert len(list(exactly)) == 9 and exactly.complete


def test_several_decisions_at_once():
    assert find_reduct(XOR.assign(z=XOR.c), ["y", "z"]).attributes == ("a", "b", "c")


def test_wildcards_reach_every_question():
    X, y = [[1, 1], [0, None], [None, 0]], [1, 1, 0]
    assert list(reducts.all_reducts(X, y, missing="wildcard")) == [("x1",)]
    assert find_reduct(X, y, missing="wildcard").attributes == ("x1",)
    assert reducts.tradeoff(X, y, missing="wildcard").points[-1].attributes == ("x1",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "exakt"}, "did you mean 'exact'"),
        ({"criterion": "positiv"}, "did you mean 'positive'"),
        ({"time_limit": -1}, "time_limit must be a number from 0 up"),
        ({"epsilon": 2}, "from 0 to 1"),
        ({"random_state": -1}, "seed"),
        ({"n_jobs": 1.5}, "n_jobs"),
        ({"method": "greedy", "epsilon": 0.1}, "cannot honour epsilon"),
        ({"method": "qssoar", "costs": {"a": 1}}, "cannot honour costs"),
        ({"costs": {"a": 1, "b": 2}}, "no cost for 'c'"),
        ({"costs": {"a": 1, "b": -2, "c": 1}}, "cost of 'b'"),
        ({"costs": {"a": 1, "b": 2, "c": 1}, "groups": [["a", "b"]]}, "differ in cost"),
        ({"require": [True, False, True]}, "not as a mask"),
        ({"require": ["a", "b"], "max_size": 1}, "2 columns are required"),
        ({"require": ["a"], "ignore": ["a"]}, "'a' is set aside"),
        ({"epsilon": 0.1, "criterion": "distribution"}, "cannot honour criterion"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        find_reduct(XOR, "y", **options)


def test_unknown_keywords_are_refused():
    with pytest.raises(TypeError, match="time_limt"):
        find_reduct("flu", time_limt=1)


COPIES = XOR.assign(a2=XOR.a, b2=XOR.b)[["c", "a", "b", "a2", "b2"]]
PRICES = [1, 5, 1, 2, 7]


@pytest.mark.parametrize(
    "costs", [PRICES, np.array(PRICES), pd.Series(PRICES), pd.Series(PRICES, COPIES.columns)]
)
@pytest.mark.parametrize("ignore", [None, "c"])
def test_costs_by_position_follow_the_columns_of_x(costs, ignore):
    best = find_reduct(COPIES, XOR.y, costs=costs, ignore=ignore)
    assert (best.attributes, best.cost) == (("b", "a2"), 3)


def test_costs_come_from_a_file_in_which_an_ignored_column_has_none(tmp_path):
    (path := tmp_path / "prices.csv").write_text("test,price\nc,\na,5\nb,1\na2,2\nb2,7\n")
    assert find_reduct(COPIES, XOR.y, costs=path, ignore="c").cost == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": [1, 2]}, "one for each of the 5 columns"),
        ({"costs": [1e15, *PRICES[1:]]}, "lost beside the highest"),
        ({"groups": ["a", "c"]}, "each group is a list"),
        ({"groups": "a"}, "each group is a list"),
    ],
)
def test_costs_and_groups_that_would_be_misread_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        find_reduct(COPIES, XOR.y, **options)


@pytest.mark.parametrize("several", [np.array, pd.Index, iter])
def test_required_and_grouped_columns_come_in_any_container(several):
    for options in {"require": several(["a", "c"])}, {"groups": [several(["a", "c"])]}:
        best = find_reduct(XOR, "y", **options)
        assert best.attributes == ("a", "b", "c") and "Proven" in best._repr_html_()


@pytest.mark.parametrize("method", ["dmtrs", "fsce"])
def test_a_method_with_its_own_criterion_refuses_another(method):
    with pytest.raises(InputError, match="cannot honour criterion"):
        find_reduct(XOR, "y", method=method, criterion="distribution")


def test_attributes_may_follow_a_decision_table_directly():
    table = reducts.read_table("flu")
    assert reducts.check_reduct(table, ["Headache", "Snivel"]).is_reduct
    assert reducts.approximations(table, ["Headache"]).dependency == 0.4
    assert reducts.approximations(table, "Flu").dependency == 1


def test_results_of_the_same_question_are_equal():
    assert len({find_reduct("flu"), find_reduct("flu")}) == 1
    assert reducts.tradeoff("flu") == reducts.tradeoff("flu")


def test_a_curve_ends_at_the_empty_reduct_whatever_the_cap():
    assert [point.size for point in reducts.tradeoff(XOR.assign(y=0), "y", max_size=2).points] == [0]
