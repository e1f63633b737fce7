"""`find_plan`: the cheapest plan for a table's outcome, or for a model's decision."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from reducts.analysis.result import Origin
from reducts.api.find import refuse_idle_folds
from reducts.api.origin import path_of
from reducts.api.posing import solver_for
from reducts.discretize.binned import Binned
from reducts.options.calls import PlanCall
from reducts.options.goal import Goal
from reducts.options.prediction import reserved
from reducts.options.reading import Reading
from reducts.plans.planning import Examples, Planned, Prices, labelled_rows, plan_for
from reducts.plans.result import Plan, root_of
from reducts.problem.posing import table_for
from reducts.problem.pricing import with_prices
from reducts.problem.question import Question
from reducts.problem.weights import row_weights
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError, Interrupted
from reducts.support.notes import keyword
from reducts.support.options import changed, part, takes
from reducts.tables.loading import load_training
lazy from reducts.plans import held_out
lazy from reducts.plans.modelled import model_examples, model_prices
lazy from reducts.rules.model_file import load_rules
lazy from reducts.rules.rule_set import RuleSet

_EFFORT = 3_000_000_000  # of a search that has no time limit: about 20 seconds
_MODEL_EFFORT = 200_000_000  # since more only fits the plan to these rows
_FIXED_EFFORT, _FIXED_SHARE = (
    3_000_000,
    0.1,
)  # for the fixed set: subsets times items, and a share of the time


@takes(PlanCall)
def find_plan(call: PlanCall) -> Plan:
    """Find the order of questions that decides y at the least mean cost a row.

    X and y are as for `find_reduct`, but in memory. Each question asks one column, and a row stops as soon as
    its outcome is known. `sample_weight` says how common each row is. With `model`, which is rules or their
    file, the plan leads to the model's decision. That is the way for noisy tables.
    Ctrl-C raises `Interrupted`, whose `result` is the best plan so far.

    >>> plan = find_plan("flu")
    >>> plan.mean_cost, plan.fixed_cost, plan.optimal
    (1.6, 2, True)
    """
    meter, call = Meter(call), with_prices(call)
    plan, test = (_exact if call.model is None else _through_model)(call, meter)
    try:
        if plan.stop_reason != "interrupted":
            return plan._amended(**test())
    except KeyboardInterrupt:
        pass
    raise Interrupted(plan)


def _exact(call: PlanCall, meter: Meter) -> tuple[Plan, Any]:
    refuse_idle_folds(call)
    goal = Goal(groups=call.groups, costs=call.costs, missing=call.missing)
    binned = table_for(call.X, call.y, call, goal, reserved(call))
    table = binned.table
    goal = replace(goal, missing=goal.missing or ("wildcard" if table.tells_apart else table.missing))
    wildcards = goal.missing == "wildcard"
    question = Question(binned, goal, None if wildcards else labelled_rows(binned.codes, table.decisions))
    problem = question.problem
    members = list(question.items.values()) or [[j] for j in range(binned.codes.shape[1])]
    examples = Examples(
        columns=binned.columns,
        codes=binned.codes,
        decisions=table.decisions,
        classes=table.target.values,
        weights=row_weights(table, call.sample_weight),
        prices=_checked(Prices(members, problem.costs, problem.unit)),
        wildcards=wildcards,
    )
    seconds = None if call.time_limit is None else _FIXED_SHARE * call.time_limit
    subsets = min(meter.evaluations_left, _FIXED_EFFORT // max(1, len(members)))
    budget = Budget(time_limit=seconds, max_evaluations=subsets, random_state=meter.seed, n_jobs=call.n_jobs)
    fixed = solver_for("exact", goal).solve(question, Meter(budget))
    if fixed.stop_reason == "interrupted":
        raise KeyboardInterrupt
    planned = plan_for(examples, meter, _EFFORT if call.time_limit is None else inf, fixed.subset)
    cost = int(problem.costs @ fixed.subset)
    plan = _described(planned, examples, binned, call, meter, None)
    plan = plan._amended(fixed_cost=problem.amount(cost), fixed_optimal=fixed.lower_bound >= cost)
    return (
        plan,
        lambda: (
            held_out.of_table(binned, examples, planned.route, fixed.subset, call, meter)
            if call.evidence
            else {}
        ),
    )


def _through_model(call: PlanCall, meter: Meter) -> tuple[Plan, Any]:
    if unfit := changed(call).keys() & {"binning", "bins", "cuts", "missing", "no_target"}:
        raise InputError(
            f"a plan through a model cannot honour {keyword(min(unfit))}; it reads cells as the model does"
        )
    model = call.model if isinstance(call.model, RuleSet) else load_rules(call.model)
    if not model.columns:
        raise InputError(f"the model asks nothing: it always decides {model.fallback!r}")
    table = load_training(call.X, model.target if call.y is None else call.y, call, take_out=reserved(call))
    prices, weights = _checked(model_prices(table, model, call)), row_weights(table, call.sample_weight)
    examples = model_examples(table, weights, model, prices, meter.seed)
    planned = plan_for(examples, meter, _MODEL_EFFORT if call.time_limit is None else inf)
    plan = _described(planned, examples, Binned.uncut(table), call, meter, model)
    return plan, lambda: held_out.of_model(table, planned.route, model, call, meter)


def _checked(prices: Prices) -> Prices:
    columns = [j for members in prices.members for j in set(members)]
    if len(set(columns)) < len(columns):
        raise InputError(f"a plan cannot honour {keyword('groups')} that share a column")
    return prices


def _described(
    planned: Planned, examples: Examples, binned: Binned, call: PlanCall, meter: Meter, model: RuleSet | None
) -> Plan:
    table, route, tree = binned.table, planned.route, planned.route.tree
    height, prices = len(table.codes), route.prices
    codes, weights = planned.codes[:height], examples.weights[:height]
    rows, nodes, shares = tree.ends(codes)
    mean = float(prices.amounts(np.average(tree.spent[nodes], weights=shares * weights[rows])))
    is_optimal = planned.stop_reason == "proven" or mean <= planned.lower_bound
    is_mixed = np.array([len(classes) > 1 for classes in route.weights])
    asked = sorted((route.columns[j] for j in set(tree.asked.tolist()) - {-1}), key=lambda one: one.position)
    plan = Plan(
        root=root_of(route, codes, weights),
        mean_cost=mean,
        max_cost=float(prices.amounts(tree.spent.max())),
        lower_bound=mean if is_optimal else planned.lower_bound,
        optimal=is_optimal,
        fixed_cost=float(prices.amounts(prices.whole.sum())),
        fixed_optimal=False,
        attributes=tuple(column.name for column in asked),
        questions=int((tree.asked >= 0).sum()),
        rows=height,
        undecided=len(np.unique(rows[is_mixed[nodes]])),
        target=table.target.name,
        has_target=table.has_target,
        priced=call.costs is not None,
        wildcards=bool(examples.wildcards and any(column.missing is not None for column in asked)),
        follows_model=model is not None,
        mixtures=len(examples.codes) - height,
        set_aside=table.set_aside,
        bins=binned.bins,
        notes=table.notes,
        seed=meter.seed,
        stop_reason=planned.stop_reason,
        evaluations=meter.evaluations,
        seconds=meter.seconds,
    )
    return plan._amended(_route=route, _model=model, _origin=Origin(path_of(call.X), part(Reading, call)))
