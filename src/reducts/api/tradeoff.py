"""Fewer columns for a little loss: `tradeoff`, and `find_reduct` with `epsilon` or `max_size`."""

from fractions import Fraction
from math import ceil

from reducts.analysis.curve import Tradeoff, trace
from reducts.api.posing import InMemory, posed_in_memory
from reducts.exact.curve import Curve
from reducts.problem.abilities import BEST_OF_SIZE
from reducts.problem.goal import Bounded
from reducts.problem.statement import Outcome, Problem
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import option_group, takes


@option_group
class TradeoffCall(Budget, InMemory, Bounded):
    """The parameters of `tradeoff`."""


@takes(TradeoffCall)
def tradeoff(call: TradeoffCall) -> Tradeoff:
    """The most that 1, 2, ... columns can keep of the dependency.

    >>> [(point.size, point.dependency) for point in tradeoff("flu").points]
    [(1, 0.4), (2, 1.0)]
    """
    meter = Meter(call)
    question = posed_in_memory(call, BEST_OF_SIZE)
    return trace(question, _start(question.problem, meter), call.max_size)


def solve_approximately(problem: Problem, meter: Meter) -> Outcome:
    """The cheapest subset that keeps enough; failing that within `max_size`, the best of that size."""
    curve, epsilon, max_size = (
        _start(problem, meter),
        problem.requirement.epsilon,
        problem.requirement.max_size,
    )
    if epsilon is not None:
        outcome = curve.cheapest_keeping(ceil((1 - Fraction(str(epsilon))) * problem.rows.full_positive))
        if max_size is None or outcome.subset.sum() <= max_size:
            return outcome
    assert max_size is not None
    return curve.best_of_size(max_size)


def _start(problem: Problem, meter: Meter) -> Curve:
    max_size, required = problem.requirement.max_size, problem.required.sum()
    if max_size is not None and required > max_size:
        raise InputError(f"{keyword('max_size')} is {max_size}, but {required} columns are required")
    return Curve(problem, meter)
