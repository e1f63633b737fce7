"""The independent check confirms true answers, and refuses corrupted ones."""

import ast
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import reducts
from reducts.api import verifying
from reducts.api.verifying import verified
from reducts.options.reading import Reading
from reducts.problem.posing import table_for
from reducts.problem.question import Question
from reducts.published import OwnAnswer
from reducts.published.methods import METHODS, OWN_CRITERION
from reducts.relations import working
from reducts.verify import TooMuchWork, VerificationError, answer
from reducts.verify.bound import confirm_bound


def solved(X, y=None, reading=None, **options):
    result = reducts.find_reduct(X, y, **(reading or {}), **options)
    return Question(table_for(X, y, Reading(**reading or {}), result.goal), result.goal), result


def random_case(seed):
    """A small table with twins, contradictions and gaps, and a random mix of the covered options."""
    rng = np.random.default_rng(seed)
    height, width = rng.integers(4, 50), rng.integers(2, 9)
    names = [f"c{column}" for column in range(width)]
    cells = rng.integers(-2, rng.integers(0, 6), (height, width)) / 10
    cells[1:][rng.random((height - 1, width)) < rng.choice([0, 0.15])] = np.nan
    X = pd.DataFrame(cells[np.append(0, rng.integers(0, height, height))], columns=names)
    X["y"] = np.append([0, 1], rng.integers(0, rng.integers(2, 6), height - 1))
    y, reading, options = "y", {"as_is": True}, {"tolerance": {}}

    def sometimes():
        return rng.random() < 0.35

    if (kind := rng.integers(5)) == 0:
        X, y, reading = X[names], None, {"as_is": True, "no_target": True}
    elif kind == 1:
        X["y"], reading = [f"strain {row}" for row in range(len(X))], {}
    elif kind == 2:
        options["tolerance"]["y"] = [1, "40%"][rng.integers(2)]
    if sometimes():
        options["tolerance"] |= {name: [0.1, 0.3, "50%"][rng.integers(3)] for name in names if sometimes()}
    if sometimes():
        options["missing"] = "wildcard"
    if sometimes():
        options["min_distance"] = int(rng.integers(2, 5))
    if sometimes():
        options["require"] = names[:1]
    if sometimes():
        options["groups"] = {"g": names[:2], "h": names[-2:]} if width > 3 else {"g": names[:2]}
    if sometimes():
        options["costs"] = {name: rng.integers(0, 9) / 4 for name in [*names, *options.get("groups", ())]}
    return X, y, reading, options | {"tolerance": options["tolerance"] or None}


def claiming(question, result, subset, **claims):
    """The result with other items, and the cost that goes with them."""
    names = np.array(question.table.names)[question.attributes(subset)].tolist()
    cost = question.problem.amount(int(question.problem.costs @ subset))
    claims = {"lower_bound": cost if claims.get("optimal") else 0, "optimal": False} | claims
    return replace(result, attributes=tuple(names), cost=cost, **claims)


@pytest.mark.parametrize("seed", range(150))
def test_true_answers_are_confirmed(seed):
    X, y, reading, options = random_case(seed)
    assert verified(*solved(X, y, reading, **options)) == "proof"
    question, quick = solved(X, y, reading, method="greedy", **options)
    assert verified(question, quick) == ("proof" if quick.optimal else "answer")


@pytest.mark.parametrize("seed", range(60))
def test_of_all_subsets_just_the_minimal_valid_ones_pass_and_just_the_cheapest_as_proven(seed):
    X, y, reading, options = random_case(seed)
    question, best = solved(X, y, reading, **options)
    rows, required = question.problem.rows, question.problem.required
    for number in range(1 << rows.width):
        subset = (number >> np.arange(rows.width) & 1).astype(bool)
        is_minimal = (
            (subset >= required).all()
            and rows.is_valid(subset)
            and (rows.prune(subset, np.flatnonzero(subset & ~required)) == subset).all()
        )
        claim, proven = claiming(question, best, subset), claiming(question, best, subset, optimal=True)
        if is_minimal:
            assert verified(question, claim) == "answer"
        if is_minimal and claim.cost == best.cost:
            assert verified(question, proven) == "proof"
        else:
            with pytest.raises(VerificationError):
                verified(question, proven if is_minimal else claim)


@pytest.mark.parametrize(
    ("corruption", "reason"),
    [
        ({"attributes": ("Headache",), "cost": 1, "lower_bound": 1}, "confuse two rows"),
        ({"cost": 1, "lower_bound": 1}, "cost is not that of its columns"),
        ({"lower_bound": 3}, "does not fit its cost"),
        ({"lower_bound": 1}, "does not fit its cost"),
    ],
)
def test_a_mismatch_says_what_is_wrong_and_asks_for_a_report(corruption, reason):
    question, result = solved("flu")
    with pytest.raises(RuntimeError, match=f"internal error.*{reason}.*report this bug"):
        verified(question, replace(result, **corruption))


def test_a_solver_that_lies_about_its_pairs_is_caught(monkeypatch):
    X, y = [[0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 0, 0]], [0, 1, 1, 1, 0]
    question, result = solved(X, y)
    for pairs, reason in (([(0, 1), (0, 2)], "does not follow"), ([(1, 2)], "need not be told apart")):
        monkeypatch.setattr(verifying, "pairs_behind", lambda *_, pairs=pairs: pairs)
        with pytest.raises(VerificationError, match=reason):
            verified(question, result)
    monkeypatch.setattr(question.rows, "clash", lambda _: (0, 1))
    with pytest.raises(VerificationError, match="spare"):
        verified(question, claiming(question, result, np.ones(3, bool)))


@pytest.mark.parametrize("seed", range(40))
def test_the_bound_that_is_confirmed_is_that_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    conflicts, costs, distance = rng.random((9, 8)) < 0.4, rng.integers(0, 6, 8), seed % 3 + 1
    needs = np.minimum(distance, conflicts.sum(axis=1))
    subsets = ([0, *others] for size in range(8) for others in combinations(range(1, 8), size))
    least = min(int(costs[s].sum()) for s in subsets if (conflicts[:, s].sum(axis=1) >= needs).all())
    confirm_bound(conflicts, distance, costs.tolist(), [0], least, work=10**6)
    with pytest.raises(VerificationError):
        confirm_bound(conflicts, distance, costs.tolist(), [0], least + 1, work=10**6)
    with pytest.raises(TooMuchWork):
        confirm_bound(conflicts, distance, costs.tolist(), [0], least + 1, work=1)


def test_conflicts_that_share_no_column_do_not_multiply_the_work():
    triangles = np.kron(np.eye(20, dtype=bool), ~np.eye(3, dtype=bool))  # Each needs two of its columns.
    confirm_bound(triangles, 1, [1] * 60, [], 40, work=200_000)
    with pytest.raises(VerificationError):
        confirm_bound(triangles, 1, [1] * 60, [], 41, work=200_000)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("limit", [{"max_evaluations": 300}, {"time_limit": 1e-6}])
def test_published_methods_are_checked_unless_their_criterion_is_their_own(method, limit):
    question, result = solved("wine", method=method, **limit)
    assert verified(question, result) == (None if method in OWN_CRITERION else "answer")


@pytest.mark.parametrize(
    "options", [{"epsilon": 0.1}, {"max_size": 1}, {"max_errors": 1}, {"criterion": "distribution"}]
)
def test_other_goals_are_not_covered(options):
    assert verified(*solved("flu", **options)) is None


def test_overlapping_groups_are_checked_once_it_is_known_which_were_selected():
    X, y = [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 1, 1]
    question, result = solved(X, y, {"as_is": True}, groups={"both": ["x0", "x1"], "one": ["x1"]})
    assert verified(question, result) is None
    assert verified(question, result, np.array([True, False, False])) == "proof"
    with pytest.raises(VerificationError, match="not those of its groups"):
        verified(question, result, np.array([False, True, False]))


@pytest.mark.parametrize("seed", range(30))
def test_find_reduct_tells_the_check_which_overlapping_groups_it_selected(seed):
    X, y, reading, options = random_case(seed)
    rng, names = np.random.default_rng(seed), [name for name in X if name != "y"]
    groups = {f"g{number}": rng.choice(names, 2, replace=False).tolist() for number in range(5)}
    options |= {"groups": groups, "require": None, "costs": {n: rng.integers(3) for n in [*names, *groups]}}
    assert reducts.find_reduct(X, y, verify=True, **reading, **options).verified == "proof"


@pytest.mark.parametrize("options", [{}, {"method": "greedy"}, {"time_limit": 0}])
def test_a_tall_table_is_checked_on_all_its_rows(options, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (600, 10))
    y = (X[:, 0] + X[:, 1]) % 3 ^ (rng.random(600) < 0.01)
    monkeypatch.setattr(working, "MOST_ROWS", 16)
    result = reducts.find_reduct(X, y, verify=True, **options)
    assert result.verified == ("proof" if result.optimal else "answer")


def test_an_engine_is_not_covered():
    frame = pl.LazyFrame({"a": [0, 1, 0], "b": [0, 0, 1], "y": [0, 1, 1]})
    assert reducts.find_reduct(frame, "y", verify=True).verified is None


def test_an_own_answer_is_not_held_to_be_a_reduct():
    def everything(evaluator, rng):
        return OwnAnswer(np.ones(evaluator.width, bool), "positive")

    assert reducts.find_reduct("flu", method=everything, verify=True).verified is None


def test_a_marker_panel_keeps_even_undecided_names_apart(tmp_path):
    sequences = {"a": "AACA", "twin": "AACA", "b": "ACCA", "other twin": "ACCA", "c": "NNGA", "d": "TNGC"}
    path = tmp_path / "panel.fasta"
    path.write_text("".join(f">{name.replace(' ', '_')}\n{bases}\n" for name, bases in sequences.items()))
    question, result = solved(path)
    assert (len(result.attributes), verified(question, result)) == (3, "proof")
    without_second = np.array([name in result.attributes[1:] for name in question.table.names])
    with pytest.raises(VerificationError, match="confuse"):
        verified(question, claiming(question, result, without_second))


def test_dates_have_their_tolerance_in_days():
    X = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-09"]), "b": [0, 1, 0]})
    for days, length in ((1, 1), (2, 2)):
        question, result = solved(X, [0, 1, 2], {"as_is": True}, tolerance={"day": days})
        assert (len(result.attributes), verified(question, result)) == (length, "proof")


@pytest.mark.parametrize(
    ("cap", "verdict"),
    [("_CELLS_COMPARED", None), ("_CERTIFYING", "answer"), ("_CONFLICTS_VISITED", "answer")],
)
def test_what_does_not_fit_its_cap_is_skipped(cap, verdict, monkeypatch):
    question, result = solved("wine", radius=0.25)
    assert verified(question, result) == "proof"
    monkeypatch.setattr(verifying, cap, 0)
    assert verified(question, result) == verdict


def test_the_check_is_short_and_imports_nothing_else_of_the_library():
    sources = [path.read_text(encoding="utf-8") for path in Path(answer.__file__).parent.glob("*.py")]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[1] for name in modules if name.startswith("reducts")} == {"verify"}
    assert sum(source.count("\n") for source in sources) <= 250
