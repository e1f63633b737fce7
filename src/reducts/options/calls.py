"""The parameters of each public function, which are also the flags of its command.

A class lists the arguments that may be given by position, and joins groups of options. Those that `only`
leaves out keep their defaults, so the code that receives a call can read any group whole.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from os import PathLike
from typing import Any

from reducts.options.goal import Goal, Method
from reducts.options.prediction import Choosing, Induction, Judging, ShortForm, Validation
from reducts.options.reading import FILE_OPTIONS, Reading
from reducts.options.running import DEFAULT_METHODS, MOST_RUNS, Comparison, Engine, Repetition
from reducts.support.budget import Budget
from reducts.support.options import all_but, call, option

type MethodLike = str | Callable[..., Any]

_CELLS = (*FILE_OPTIONS, "missing_values")
_ALIKE = ("criterion", "missing", "tolerance", "radius")  # what makes two rows a pair to tell apart


def evidence_option() -> Any:
    return option(False, "Also say whether the columns hold on new rows.", bool)


def verify_option() -> Any:
    """It has no flag, since the command always checks."""
    return option(False, "Confirm the answer and its bound, independently of the solver.", None)


@call(only={Reading: (*_CELLS, "nominal", "no_target")})
class ReadCall(Reading):
    """Of `read_table`."""

    path: Any
    target: Any = None


@call()
class TableCall(Reading):
    """Of a function that needs only a table, such as `discernibility_matrix`."""

    X: Any
    y: Any = None


@call(only={Budget: ("n_jobs",), Engine: all_but(Engine, "core")})
class OpenCall(Budget, Engine, Reading):
    """Of `open_table`."""

    path: str | PathLike[str]
    y: Any = None


@call()
class FindCall(Validation, Budget, Engine, Reading, Goal, Method):
    """Of `find_reduct`."""

    X: Any
    y: Any = None
    _: KW_ONLY
    evidence: bool = evidence_option()
    verify: bool = verify_option()


@call(only={Goal: all_but(Goal, "require", "max_size", "costs", "epsilon")})
class CheckCall(Validation, Engine, Reading, Goal):
    """Of `check_reduct`."""

    X: Any
    y: Any = None
    attributes: Any = None
    _: KW_ONLY
    evidence: bool = evidence_option()


@call()
class ApproximationsCall(Reading):
    """Of `approximations`."""

    X: Any
    y: Any = None
    attributes: Any = None


@call(only={Goal: (*_ALIKE, "groups", "require", "max_size", "min_distance")})
class ListCall(Budget, Reading, Goal):
    """Of `all_reducts` and `count_reducts`."""

    X: Any
    y: Any = None
    _: KW_ONLY
    shortest_only: bool = option(False, "Only those of the least length.", bool)
    limit: int | None = option(None, "Stop after this many.", int, minimum=0)


@call(only={Reading: (*FILE_OPTIONS, "ignore"), Budget: ("time_limit", "max_evaluations", "n_jobs")})
class DependenciesCall(Budget, Reading):
    """Of `all_dependencies` and `database_dependencies`."""

    X: Any
    _: KW_ONLY
    max_size: int | None = option(None, "At most this many columns in a key or a left side.", int, minimum=0)
    limit: int = option(1_000_000, "Stop after this many dependencies and keys in a table.", int, minimum=0)


@call(only={Goal: all_but(Goal, "min_distance", "epsilon")})
class TradeoffCall(Budget, Reading, Goal):
    """Of `tradeoff`."""

    X: Any
    y: Any = None
    _: KW_ONLY
    errors: bool = option(False, "Count the errors of a majority vote, in place of the decided rows.", bool)


@call(only={Choosing: all_but(Choosing, "n_features_to_select"), Induction: ("max_conditions",)})
class SelectCall(Budget, Reading, Validation, Induction, ShortForm, Judging, Choosing):
    """Of `select_columns`."""

    X: Any
    y: Any = None


@call(only={Choosing: ("n_features_to_select", "class_weight", "sample_weight")})
class RulesCall(Budget, Reading, Validation, Choosing, Induction):
    """Of `find_rules`."""

    X: Any
    y: Any = None


@call(only={Goal: ("costs", "groups", "missing", "sample_weight")})
class PlanCall(Validation, Budget, Reading, Goal):
    """Of `find_plan`."""

    X: Any
    y: Any = None
    _: KW_ONLY
    model: Any = option(None, "Saved rules, whose decision the plan is to reach.", str, metavar="FILE")
    evidence: bool = option(False, "Also say whether the plan holds on new rows.", bool)


@call(only={Reading: _CELLS})
class ApplyCall(Reading):
    """Of applying rules to new rows."""

    X: Any


@call(only={Reading: _CELLS})
class ScoreCall(Reading):
    """Of scoring rules on rows with their outcome."""

    X: Any
    y: Any = None


@call()
class WriteCall(Reading):
    """Of writing a file about a result, with the table that gave it."""

    result: Any
    path: Any
    X: Any = None
    y: Any = None


@call(only={Goal: _ALIKE})
class CompareCall(Reading, Goal, Comparison):
    """Of `compare`."""

    tables: Any
    methods: MethodLike | Sequence[MethodLike] | Mapping[str, MethodLike] = DEFAULT_METHODS
    target: Any = None


@call()
class ReproduceCall(Repetition):
    """Of `reproduce`."""

    paper: str
    data: str | PathLike[str] | None = None
    _: KW_ONLY
    runs: int | None = option(
        None, "Runs of each method on each table. The paper's by default.", int, minimum=1, maximum=MOST_RUNS
    )
