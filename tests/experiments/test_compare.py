import json
import sys
from statistics import fmean

import brute
import numpy as np
import pytest
from scipy import stats

import reducts
from reducts import find_reduct
from reducts.experiments import runs
from reducts.experiments.study import Ranks, Sheet
from reducts.published import Gars, Random

RNG = np.random.default_rng(3)
X = RNG.integers(0, 3, (40, 11))
Y = RNG.integers(0, 2, 40)
WEAK = Random(population=2, iterations=2)


def compare(tables=(X, Y), methods=("greedy", WEAK), **options):
    return reducts.compare(tables, methods, **{"runs": 3, "n_jobs": 1, "as_is": True} | options)


def without_clock(study):
    return [run | {"seconds": 0} for run in study.runs]


def test_every_run_is_the_one_that_find_reduct_gives():
    study = compare(methods=["gars", "rga"], random_state=5)
    assert [(run["method"], run["seed"]) for run in study.runs] == [
        (method, seed) for method in ("gars", "rga") for seed in (5, 6, 7)
    ]
    for run in study.runs:
        alone = reducts.find_reduct(X, Y, method=run["method"], random_state=run["seed"], as_is=True)
        assert (tuple(run["attributes"]), run["evaluations"]) == (alone.attributes, alone.evaluations)


def test_the_summary_follows_from_the_runs_and_the_true_minimum():
    study = compare(methods={"weak": WEAK}, runs=12)
    [row], [effort] = study.tables["lengths"].rows, study.tables["effort"].rows
    lengths, minimum = [run["length"] for run in study.runs], len(brute.reducts(X, Y)[0])
    assert len(set(lengths)) > 1
    assert (row["minimum"], row["shortest"], row["mean_length"]) == (minimum, min(lengths), fmean(lengths))
    assert row["minimum_share"] == lengths.count(minimum) / 12
    assert row["raw_valid_share"] == fmean(run["raw_is_valid"] for run in study.runs)
    assert effort["worst_fitness"] < effort["mean_fitness"] < effort["best_fitness"]
    assert json.loads(json.dumps(study.to_dict(), allow_nan=False))["runs"] == study.runs


@pytest.mark.parametrize("limit", [100, 20_000])
def test_every_method_gets_the_same_evaluations_and_uses_them(limit):
    study = compare(methods=["qssoar", "gars", "pso", "random"], max_evaluations=limit, runs=1)
    assert all(limit - 40 <= run["evaluations"] <= limit for run in study.runs)


def test_iterations_that_the_user_chose_are_kept():
    study = compare(methods=Gars(iterations=7), max_evaluations=20_000)
    assert {(run["method"], run["iterations"]) for run in study.runs} == {("gars(iterations=7)", 7)}


def test_processes_give_the_same_runs_also_for_a_local_function(monkeypatch):
    def own(evaluator, rng):
        evaluator.fitness(rng.random((5, evaluator.width)) < 0.5)

    monkeypatch.setattr(runs, "_SECONDS_ALONE", 0)
    assert without_clock(compare(methods=[own, WEAK], n_jobs=2)) == without_clock(
        compare(methods=[own, WEAK])
    )


def test_peak_memory_sees_what_a_method_allocates():
    def hungry(evaluator, rng):
        np.ones(2**23, np.uint8)

    hoarder, modest = compare(methods=[hungry, WEAK]).tables["effort"].rows
    assert modest["peak_mib"] < 8 <= hoarder["peak_mib"] < 10


def test_a_run_that_imports_is_not_the_one_that_is_timed():
    def importing(evaluator, rng):
        evaluator.spend(0 if "colorsys" in sys.modules else 1000)
        import colorsys  # noqa: F401

    sys.modules.pop("colorsys", None)
    assert compare(methods=importing, runs=1).runs[0]["evaluations"] < 1000


def test_the_tests_are_scipys_with_holms_correction():
    study = compare(methods={"exact": "exact", "a": WEAK, "b": Random(population=2, iterations=1)}, runs=12)
    exact, a, b = np.reshape([run["length"] for run in study.runs], (3, 12))
    first, *others = study.tables["tests"].rows
    low, high = sorted(stats.wilcoxon(other - exact).pvalue for other in (a, b))
    assert first["friedman_p"] == pytest.approx(stats.friedmanchisquare(exact, a, b).pvalue)
    assert sorted(row["wilcoxon_p"] for row in others) == pytest.approx([2 * low, max(2 * low, high)])
    assert first["mean_rank"] < min(row["mean_rank"] for row in others)


def test_nemenyi_s_critical_difference_is_demsar_s():
    study = compare(methods={"exact": "exact", "a": WEAK, "b": Random(population=2, iterations=1)}, runs=12)
    ranks = study.plots["ranks"].panels["table, own answers"]
    assert ranks.critical_difference == pytest.approx(2.343 * (3 * 4 / (6 * 12)) ** 0.5, abs=1e-3)
    for row in study.tables["tests"].rows[1:]:
        differs = row["raw_mean_rank"] - ranks.by_method["exact"] > ranks.critical_difference
        assert differs and row["raw_nemenyi_p"] < 0.05
    assert Ranks({"a": 1, "b": 1.5, "c": 1.9, "d": 2.6, "e": 4}, 1).cliques() == [(1, 1.9), (1.9, 2.6)]


def test_repair_gets_the_credit_for_its_work():
    def first_two(evaluator, rng):
        return np.arange(evaluator.width) < 2

    def everything(evaluator, rng):
        return np.ones(evaluator.width)

    study = compare(methods=["qssoar", first_two, everything, "exact"], runs=6)
    ranks = {row["method"]: row["raw_mean_rank"] for row in study.tables["tests"].rows}
    assert max(ranks["exact"], ranks["qssoar"]) < ranks["first_two"] == 4
    assert study.tables["tests"].rows[1]["raw_wilcoxon_p"] < 0.1
    said = {note.kind: note for note in study.notes}
    assert said["repaired"].startswith("Repair did the work for first_two on 'table'")
    assert said["pruned"].startswith("Pruning did the work for everything")


def test_a_method_that_needs_all_rows_of_a_tall_table_survives_the_rehearsal():
    def sampling(evaluator, rng):
        rng.choice(evaluator.row_count, 1000, replace=False)
        return np.ones(evaluator.width, bool)

    cells = np.random.default_rng(0).integers(0, 2, (50_001, 4))
    study = compare((cells, cells[:, 1] ^ cells[:, 2]), [sampling], runs=1, n_jobs=1)
    assert [run["attributes"] for run in study.runs] == [["x1", "x2"]]


def test_a_trial_that_spends_the_budget_is_the_first_run():
    seen = []
    study = compare(
        "led", "gars", runs=2, max_evaluations=500, n_jobs=1, progress=lambda *now: seen.append(now)
    )
    assert seen == [(0, 1), (1, 1), (1, 3), (2, 3), (3, 3)]  # The third is for the peak memory.
    alone = [find_reduct("led", method="gars", max_evaluations=500, random_state=seed) for seed in (0, 1)]
    assert [run["raw_attributes"] for run in study.runs] == [list(each.raw.attributes) for each in alone]


def test_latex_keeps_names_as_text():
    study = compare({"[a] 50%_&": (X, Y)}, {"\\input{x}$^#~": "greedy"}, runs=1)
    text = study.tables["lengths"].to_latex()
    assert r"{[}a] 50\%\_\& & \textbackslash{}input\{x\}\$\textasciicircum{}\#\textasciitilde{} & " in text
    assert r"\begin{tabular}{llrrrr}" in text
    whole = study.to_latex()
    assert whole.count(r"\toprule") == len(study.tables) + whole.count(", continued.}")


def test_latex_too_large_for_a_page_is_split_and_loses_no_cell():
    rows = [
        {"table": f"t{row}", **{f"method {m}": 1000 * row + m for m in range(20)}} for row in range(1, 61)
    ]
    floats = Sheet("Lengths", rows, "A note.").to_latex().split(r"\begin{table}")[1:]
    assert "A note." in floats[0] and all("Lengths, continued." in each for each in floats[1:])
    cells = {}
    for each in floats:
        lines = each.split(r"\midrule")[1].split(r"\bottomrule")[0].strip().splitlines()
        assert len(lines) <= 45 and max(map(len, lines)) < 100
        for line in lines:
            name, *numbers = line.removesuffix(r" \\").split(" & ")
            cells.setdefault(name, []).extend(int(number.replace(",", "")) for number in numbers)
    assert cells == {row["table"]: list(row.values())[1:] for row in rows}


def test_methods_that_always_tie_do_not_differ_and_many_tables_are_tested_together():
    study = compare(["flu"] * 6, ["exact", "greedy", "exact"], runs=1)
    assert [(row["table"], row["friedman_p"], row["wilcoxon_p"]) for row in study.tables["tests"].rows] == [
        ("all", 1, None),
        ("all", 1, 1),
        ("all", 1, 1),
    ]
    assert len(study.tables["tables"].rows) == 6
    assert list(study.plots) == ["ranks"]


def test_an_unproven_minimum_is_not_shown():
    rng = np.random.default_rng(0)
    study = compare((rng.integers(0, 2, (300, 80)), rng.integers(0, 2, 300)), "greedy", proof_time_limit=0)
    assert "minimum" not in study.tables["tables"].rows[0]
    assert "minimum_share" not in study.tables["lengths"].rows[0]
    assert any("not proven" in note for note in study.notes)


def test_a_short_subset_under_another_criterion_is_not_at_the_minimum():
    """The first column is the only reduct. Within the tolerance, the second is."""
    table = np.array([[0, 0], [0.01, 0], [0.02, 1], [1, 1]]), [0, 1, 0, 0]
    [row] = compare(table, "dmtrs").tables["lengths"].rows
    assert row["shortest"] == row["minimum"] == 1
    assert (row["criterion"], row["minimum_share"]) == ("tolerance dependency", 0)


def test_progress_counts_up_to_its_total():
    seen = []
    compare(progress=lambda done, total: seen.append((done, total)))
    assert seen == [(done, 8) for done in range(9)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["qsoar"]}, "did you mean 'qssoar'"),
        ({"methods": []}, "at least one method"),
        ({"tables": []}, "at least one table"),
        ({"runs": 0}, "runs must be"),
        ({"classifiers": "svn"}, "did you mean 'svm'"),
        ({"classifiers": [3]}, "not 3"),
        ({"split": "forward"}, "no rows are held out"),
    ],
)
def test_bad_requests_are_refused_before_any_run(options, message):
    with pytest.raises(reducts.InputError, match=message):
        compare(**options)


def test_ctrl_c_keeps_the_finished_runs_of_every_method():
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(reducts.Interrupted) as caught:
        compare(runs=50, progress=interrupt)
    assert caught.value.result.interrupted
    assert without_clock(caught.value.result) == without_clock(compare(runs=2))
