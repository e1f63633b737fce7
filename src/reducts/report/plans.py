"""A plan in plain words and as a numbered key, for the terminal and for the page alike."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import Any

from reducts.options.prediction import FEW_ROWS
from reducts.report import evidence as evidence_words
from reducts.report.sentences import FOR_THESE_CUTS, STOPS, percent
from reducts.support.notes import counted, keyword, listed
lazy from reducts.plans.result import Node, Plan

_STOPS = STOPS | {"memory": "The search filled the memory that it may use."}
_MOST_NESTED = 40  # questions on a path of the page
_AGREES = 0.95  # of the held-out rows, below which a plan is a poor stand-in for its model


def amount(cost: float) -> str:
    return f"{cost:,.2f}".rstrip("0").removesuffix(".") if cost >= 1 else f"{cost:.3g}"


def answer(plan: Plan) -> str:
    """The mean and the worst cost, beside those of asking every row the same."""
    if not plan.questions:
        return f"No question is needed: every row gets {outcome(plan, plan.root)}."
    goal = (
        f"reaches the model's decision on {plan.target}" if plan.follows_model else f"decides {plan.target}"
    )
    goal = goal if plan.has_target else "tells the rows apart"
    mean, most, fixed = map(amount, (plan.mean_cost, plan.max_cost, plan.fixed_cost))
    cost = f"a cost of {mean}" if plan.priced else f"{mean} question{'s' * (mean != '1')}"
    panel = f"The {'cheapest' if plan.priced else 'shortest'} fixed set{' found' * (not plan.fixed_optimal)}"
    verb = "costs" if plan.priced else "takes"
    against = f"The model's columns {verb[:-1]}" if plan.follows_model else f"{panel} {verb}"
    return f"The plan {goal} for {cost} a row on average, and {most} at most. {against} {fixed}."


def proof(plan: Plan) -> str:
    scope = FOR_THESE_CUTS * bool(plan.bins.keys() - {plan.target})
    if plan.follows_model:
        scope = f" that agrees with the model on these rows and on {plan.mixtures:,} mixtures of them"
    if plan.optimal:
        return f"Proven: there is no plan of a lower mean{scope}."
    floor = f", but none below {amount(plan.lower_bound)}" * (plan.lower_bound > 0)
    return f"Unproven: there may be a plan of a lower mean{scope}{floor}. {_STOPS[plan.stop_reason]}"


def remarks(plan: Plan) -> list[str]:
    """What becomes of the rows that the key does not simply decide."""
    lines = []
    if plan.undecided:
        rows = f"{plan.undecided:,} of {counted(plan.rows, 'row')}"
        lines.append(f"{rows} may end with several outcomes, which no column tells apart.")
    if plan.wildcards:
        lines.append("A row with a missing cell follows every branch, and counts evenly in each.")
    if plan.follows_model and plan.questions:
        lines.append("A row that finds no branch has the model's other columns asked, and gets its decision.")
    return lines


def fails(plan: Plan) -> bool:
    """Whether held-out rows speak against the plan."""
    if plan.follows_model:
        return plan.agreement is not None and plan.agreement < _AGREES
    evidence = plan.evidence
    return bool(
        evidence and evidence.rows >= FEW_ROWS and (evidence.holds is False or not evidence.informative)
    )


def warning(plan: Plan) -> list[str]:
    """What must come before a plan that fails on new rows."""
    if not fails(plan):
        return []
    if plan.follows_model:
        return [
            "The plan often misses the model's decision on new rows. A model of fewer rules would suit it."
        ]
    if plan.evidence and not plan.evidence.informative:
        return [evidence_words.verdict(plan.evidence), "The plan is true of these rows only."]
    return [
        "This plan does not hold on new rows: it predicts worse than all columns do.",
        "For new rows: reducts select TABLE --save model.json, then reducts plan TABLE --model model.json",
    ]


def held_out(plan: Plan) -> list[str]:
    """The verdict, unless it came first, and the figures behind it."""
    if plan.held_out_cost is None:
        return []
    evidence, cost = plan.evidence, f"Mean cost on held-out rows: {amount(plan.held_out_cost)}."
    if plan.agreement is not None:
        lines = [f"Plan and model agree on {percent(plan.agreement)} of the held-out rows. {cost}"]
        if evidence and evidence.balanced_accuracy is not None:
            own, full = (
                percent(each or 0) for each in (evidence.balanced_accuracy, evidence.full_balanced_accuracy)
            )
            lines += [
                f"Balanced accuracy: {own}, against the model's {full}.",
                evidence_words.split(evidence),
            ]
        return [*lines, *(evidence.notes if evidence else ())]
    if evidence is None or evidence.rows < FEW_ROWS:
        return ["Too few rows to tell whether the plan holds on new rows."]
    verdict = (
        "This plan holds on new rows: it predicts about as well as all columns do."
        if evidence.holds
        else "Too few rows to tell whether this plan predicts new rows as well as all columns do."
    )
    return [*[verdict] * (not fails(plan)), *evidence_words.lines(evidence), cost]


def outcome(plan: Plan, leaf: Node) -> str:
    """A class such as 2 or "yes" would read like an answer, so it gets the target's name."""
    if not plan.has_target:
        return "row " + " or ".join(f"{row + 1:,}" for row in (leaf.decision, *leaf.others))
    text = str(leaf.decision) + (f" (or {listed(map(str, leaf.others))})" if leaf.others else "")
    is_name = isinstance(leaf.decision, str) and leaf.decision.casefold() not in ("yes", "no")
    return text if is_name and len(leaf.decision) > 1 else f"{plan.target} = {text}"


def _shown(root: Node, limit: int | None, deepest: int | None = None) -> set[int]:
    """The ids of so many questions that most rows come to."""
    order, shown = count(), set[int]()
    waiting = [(0.0, next(order), 1, root)] if root.branches else []
    while waiting and len(shown) != limit:
        _, _, depth, node = heapq.heappop(waiting)
        shown.add(id(node))
        for branch in node.branches if depth != deepest else ():
            if branch.node.branches:
                heapq.heappush(waiting, (-branch.node.share, next(order), depth + 1, branch.node))
    return shown


def _end(plan: Plan, node: Node) -> str:
    """What a branch leads to, if not to a question that is shown."""
    return f"go on with {node.column} (not shown)" if node.branches else outcome(plan, node)


def _shortened(plan: Plan, shown: int) -> str:
    return f"Shortened to the {shown:,} of {counted(plan.questions, 'question')} that most rows come to"


def key(plan: Plan, limit: int | None = None) -> Iterator[str]:
    """One numbered line for each question, or for the `limit` most used."""
    shown, steps, waiting = _shown(plan.root, limit), [], [plan.root]
    while waiting:
        if id(node := waiting.pop()) in shown:
            steps.append(node)
            waiting += [branch.node for branch in reversed(node.branches)]
    numbers = {id(node): number for number, node in enumerate(steps, 1)}
    for number, node in enumerate(steps, 1):
        ways = (
            branch.label
            + (" " if branch.label == "otherwise" else ", ")
            + (f"go to {numbers[id(branch.node)]}" if id(branch.node) in shown else _end(plan, branch.node))
            for branch in node.branches
        )
        yield f"{number:{len(str(len(steps)))}}. {node.column}: {'; '.join(ways)}"
    if len(steps) < plan.questions:
        yield f"{_shortened(plan, len(steps))}; {keyword('limit', 0)} prints all."


def folding(plan: Plan, limit: int) -> tuple[list[dict[str, Any]], str]:
    """The root as nested branches for the page, and a sentence if some questions are left out."""
    shown = _shown(plan.root, limit, _MOST_NESTED)

    def described(label: str, node: Node) -> dict[str, Any]:
        below = [described(way.label, way.node) for way in node.branches] if id(node) in shown else []
        return {
            "label": label,
            "node": node,
            "text": node.column if below else _end(plan, node),
            "branches": below,
        }

    sentence = f"{_shortened(plan, len(shown))}. The JSON has them all." * (len(shown) < plan.questions)
    return [described("", plan.root)], sentence
