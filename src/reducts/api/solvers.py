"""Which solver answers a method and a goal."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from reducts.exact import curve, greedy, multicover, solver, working
from reducts.options.goal import Goal
from reducts.problem import abilities
from reducts.problem.question import Question
from reducts.problem.statement import Outcome, Problem
from reducts.published import methods
from reducts.relations.working import WorkingSet
from reducts.support.budget import Meter


class Solver(NamedTuple):
    abilities: abilities.Abilities
    search: Callable[[Problem, Meter], Outcome]

    def solve(self, question: Question, meter: Meter) -> Outcome:
        if isinstance(question.rows, WorkingSet):
            return working.solve(question.problem, question.rows, meter, prove=self is _EXACT)
        return self.search(question.problem, meter)


_EXACT = Solver(abilities.EXACT, solver.solve)
_GREEDY = Solver(abilities.GREEDY, greedy.solve)


def solver_for(method: Any, goal: Goal) -> Solver:
    if method == "greedy":
        return _GREEDY
    if method != "exact":
        name = methods.name_of(method)
        search = partial(methods.solve, methods.resolve(method))
        return Solver(abilities.published(name, name in methods.OWN_CRITERION), search)
    if goal.may_lose:
        return Solver(abilities.approximate(goal), curve.solve)
    return _EXACT if goal.min_distance == 1 else Solver(abilities.EXACT, multicover.solve)
