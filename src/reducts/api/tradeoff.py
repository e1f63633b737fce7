"""Fewer columns for a little loss: `tradeoff`."""

from dataclasses import replace

from reducts.analysis.curve import Tradeoff, trace
from reducts.api.posing import posed_in_memory
from reducts.exact.curve import Curve
from reducts.options.calls import TradeoffCall
from reducts.options.goal import Goal
from reducts.problem.abilities import approximate
from reducts.problem.pricing import with_prices
from reducts.support.budget import Meter
from reducts.support.options import part, takes


@takes(TradeoffCall)
def tradeoff(call: TradeoffCall) -> Tradeoff:
    """The most that 1, 2, ... columns can keep of the dependency; with `costs`, the most at each cost.

    With `errors=True` it is the fewest errors of a majority vote. `max_errors` also ends that curve early.

    >>> [(point.size, point.dependency) for point in tradeoff("flu").points]
    [(1, 0.4), (2, 1.0)]
    """
    meter, call = Meter(call), with_prices(call)
    if call.errors and call.max_errors is None:
        call = replace(call, max_errors=0)
    question = posed_in_memory(call, approximate(part(Goal, call)))
    return trace(question, Curve(question.problem, meter), call.max_size)
