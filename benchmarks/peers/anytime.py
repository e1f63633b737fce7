# /// script
# requires-python = "==3.14.*"  # OR-Tools has no build for 3.15
# dependencies = ["numpy>=2", "pandas", "highspy>=1.12", "ortools==9.15.6755"]
# ///
"""The best answer and bound of a general solver within a time: anytime.py TABLE.npz highs|cpsat SECONDS

The model has all conflicts if they are few. Otherwise it starts from the smallest, and after each solve
takes in those that the answer misses, while a greedy repair keeps a valid answer at hand. Equal and
dominated columns are merged first.
"""

import json
import sys
import time
from math import ceil

import numpy as np

MOST_ENTRIES, FIRST_ENTRIES, ADDED = 1_000_000, 150_000, 200
WIDEST_DOMINANCE = 3000  # columns; for more, the test of all pairs takes longer than it saves


def distinct_rows(X, y):
    """Contradicted rows get the class -1."""
    keys = np.ascontiguousarray(X).view(f"V{X.shape[1] * X.itemsize}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    labels = y[first].astype(np.int64)
    labels[group[y != y[first][group]]] = -1
    return X[first], labels


def opposed_pairs(X, y):
    """Both rows of every pair with different classes, the closest first, and their distances."""
    first, second = np.nonzero(y[:, None] < y)
    if len(first) < 10 * len(y):
        sizes = (X[first] != X[second]).sum(axis=1)
    else:
        indicators = [(value == X).astype(np.float32) for value in range(X.max() + 1)]
        sizes = X.shape[1] - sum(part @ part.T for part in indicators)[first, second].astype(int)
    order = sizes.argsort(kind="stable")
    return first[order], second[order], sizes[order]


def missed(X, first, second, chosen):
    """The positions of the pairs that the chosen columns confuse."""
    keys = X[:, chosen] @ np.random.default_rng(0).integers(1 << 55, size=len(chosen))
    return np.flatnonzero(keys[first] == keys[second])


def repaired(X, first, second, costs, chosen):
    chosen, left = list(chosen), missed(X, first, second, chosen)
    added = len(left)
    while len(left):
        sample = left[:: 1 + len(left) // 1000]
        chosen.append(int(((X[first[sample]] != X[second[sample]]).sum(axis=0) / costs).argmax()))
        left = left[X[first[left], chosen[-1]] == X[second[left], chosen[-1]]]
    for column in sorted(chosen, key=lambda column: -costs[column]) if added else []:
        fewer = [other for other in chosen if other != column]
        chosen = chosen if len(missed(X, first, second, fewer)) else fewer
    return chosen


def useful(cover, costs):
    """The cheapest of each group of equal columns, less those that another dominates."""
    order = costs.argsort(kind="stable")
    packed = np.ascontiguousarray(np.packbits(cover[:, order].T, axis=1))
    kept = order[np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)[1]]
    if len(kept) > WIDEST_DOMINANCE:
        return kept
    matrix = cover[:, kept].astype(np.float32)
    within = (matrix.T @ matrix == matrix.sum(axis=0)[:, None]) & (costs[kept] <= costs[kept, None])
    return kept[within.sum(axis=1) == 1]


def highs(cover, costs, seconds):
    import highspy

    solver, (count, width) = highspy.Highs(), cover.shape
    for name, value in {"output_flag": False, "mip_rel_gap": 0.0, "time_limit": seconds}.items():
        solver.setOptionValue(name, value)
    (lines, members), columns = cover.nonzero(), np.arange(width, dtype=np.int32)
    solver.addVars(width, np.zeros(width), np.ones(width))
    solver.changeColsCost(width, columns, costs.astype(float))
    solver.changeColsIntegrality(width, columns, np.ones(width, np.uint8))
    starts = lines.searchsorted(np.arange(count))
    solver.addRows(
        count, np.ones(count), np.full(count, np.inf), len(lines), starts, members, np.ones(len(lines))
    )
    solver.run()
    return np.array(solver.getSolution().col_value) > 0.5, solver.getInfo().mip_dual_bound


def cpsat(cover, costs, seconds):
    from ortools.sat.python import cp_model

    began, model, solver = time.perf_counter(), cp_model.CpModel(), cp_model.CpSolver()
    taken = [model.new_bool_var("") for _ in costs]
    for line in cover:
        model.add_bool_or([taken[column] for column in np.flatnonzero(line).tolist()])
    model.minimize(cp_model.LinearExpr.weighted_sum(taken, costs.tolist()))
    solver.parameters.num_workers = solver.parameters.num_full_subsolvers = 2
    solver.parameters.subsolvers.extend(["max_lp", "core"])
    solver.parameters.linearization_level = 2
    solver.parameters.max_time_in_seconds = max(0.01, seconds - (time.perf_counter() - began))
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return np.array([found and solver.value(flag) for flag in taken], bool), solver.best_objective_bound


def search(X, y, costs, solve, limit):
    began = time.perf_counter()
    X, y = distinct_rows(X, y)
    first, second, sizes = opposed_pairs(X, y)
    is_whole = sizes.sum() <= MOST_ENTRIES
    held = np.arange(len(sizes) if is_whole else sizes.cumsum().searchsorted(FIRST_ENTRIES) + 1)
    best, bound = np.inf, 0
    while bound < best and (left := limit - (time.perf_counter() - began)) > 0.05:
        cover = X[first[held]] != X[second[held]]
        columns = useful(cover, costs)
        flags, value = solve(cover[:, columns], costs[columns], left if is_whole else min(left, limit / 2))
        bound = max(bound, ceil(max(value, 0) - 1e-6))
        held = np.append(held, missed(X, first, second, columns[flags])[:ADDED])
        best = min(best, int(costs[repaired(X, first, second, costs, columns[flags])].sum()))
    return {"cost": best, "bound": bound, "seconds": time.perf_counter() - began}


if __name__ == "__main__":
    table, solve = np.load(sys.argv[1]), {"highs": highs, "cpsat": cpsat}[sys.argv[2]]
    X, y = table["X"], table["y"]
    solve(np.ones((1, 2), bool), np.ones(2, int), 1.0)  # loads the solver
    costs, results = table.get("costs", np.ones(X.shape[1], int)), []
    while len(results) < 3 and sum(result["seconds"] for result in results) < 1:
        results.append(search(X, y, costs, solve, float(sys.argv[3])))
    print(json.dumps(min(results, key=lambda result: result["seconds"])))
