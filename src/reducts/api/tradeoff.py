"""Fewer columns for a little loss: `tradeoff`."""

from dataclasses import replace

from reducts.analysis.curve import Tradeoff, trace
from reducts.api.posing import InMemory, posed_in_memory
from reducts.exact.curve import Curve
from reducts.problem.abilities import approximate
from reducts.problem.goal import Goal, Tracing
from reducts.support.budget import Budget, Meter
from reducts.support.options import option_group, part, takes


@option_group
class TradeoffCall(Budget, InMemory, Tracing):
    """The parameters of `tradeoff`."""


@takes(TradeoffCall)
def tradeoff(call: TradeoffCall) -> Tradeoff:
    """The most that 1, 2, ... columns can keep of the dependency; with `costs`, the most at each cost.

    With `errors=True` it is the fewest errors of a majority vote. `max_errors` also ends that curve early.

    >>> [(point.size, point.dependency) for point in tradeoff("flu").points]
    [(1, 0.4), (2, 1.0)]
    """
    meter = Meter(call)
    if call.errors and call.max_errors is None:
        call = replace(call, max_errors=0)
    question = posed_in_memory(call, approximate(part(Goal, call)))
    return trace(question, Curve(question.problem, meter), call.max_size)
