"""Which options of a goal each solver supports. It refuses all others by name, so none is ever ignored."""

from dataclasses import dataclass, replace
from typing import Any

from reducts.options.goal import Goal
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import changed


def _asked(goal: Goal) -> dict[str, Any]:
    options = changed(goal)
    if goal.missing == "category":
        del options["missing"]
    return options


@dataclass(frozen=True)
class SupportedOptions:
    """The options that a solver, or a way of holding the rows, honours away from their defaults."""

    name: str  # as the subject of a sentence
    options: frozenset[str]
    advice: str = ""
    needs_all_rows: bool = True  # if not, a working set of them will do

    def allows(self, goal: Goal) -> bool:
        return _asked(goal).keys() <= self.options

    def check(self, goal: Goal) -> None:
        for option, value in _asked(goal).items():
            if option not in self.options:
                asked = keyword(option, value if isinstance(value, str) else None)
                if option in _WEIGHTS and goal.max_errors is None:
                    raise InputError(f"{asked} weighs errors, so it needs {keyword('max_errors')}")
                raise InputError(f"{self.name} cannot honour {asked}{self.advice}")

    def check_wildcards(self, goal: Goal) -> None:
        """For a table whose missing cells separate nothing unless the goal says otherwise."""
        try:
            self.check(replace(goal, missing="wildcard"))
        except InputError as error:
            raise InputError(f"{error}; {as_category()}") from None


def as_category() -> str:
    return f"{keyword('missing', 'category')} makes a missing cell a value of its own"


_ALIKE = frozenset({"missing", "tolerance", "radius"})
_APART = _ALIKE | {"criterion", "min_distance"}
_CHOOSING = frozenset({"require", "groups", "costs"})
_WEIGHTS = frozenset({"sample_weight", "class_weight"})
_VOTING = _ALIKE | _WEIGHTS | {"max_errors"}
_SIZED = frozenset({"require", "groups", "max_size"})
_USE_EXACT = "; the method 'exact' can"

EXACT = SupportedOptions("the method 'exact'", _APART | _CHOOSING, needs_all_rows=False)
GREEDY = SupportedOptions("the method 'greedy'", _APART | _CHOOSING, _USE_EXACT, needs_all_rows=False)
CHECK = SupportedOptions("a check", _APART | {"groups"}, needs_all_rows=False)
CHECK_OF_ERRORS = SupportedOptions("a check of errors", _VOTING | {"groups"})
LISTING = SupportedOptions("a listing", _APART | _SIZED)
CHEAPEST_WITHIN_LOSS = SupportedOptions("an approximate subset", _ALIKE | _CHOOSING | {"epsilon"})
CHEAPEST_WITHIN_ERRORS = SupportedOptions("a search that allows errors", _VOTING | _CHOOSING)
BEST_OF_SIZE = SupportedOptions("the best subset of a size", _ALIKE | _SIZED | {"epsilon"})
FEWEST_ERRORS_OF_SIZE = SupportedOptions("the best subset of a size by errors", _VOTING | _SIZED)

# Ways of holding the rows.
_ANY_BUT_A_CRITERION = _VOTING | _CHOOSING | {"epsilon", "max_size", "min_distance"}
WILDCARDS = SupportedOptions("a table with wildcards", _ANY_BUT_A_CRITERION)
TOLERANCES = SupportedOptions("a table with tolerances", _ANY_BUT_A_CRITERION)
ENGINE = SupportedOptions("an engine", _CHOOSING | {"criterion"}, ", which needs the table in memory")
EQUAL_CELLS = SupportedOptions("a table compared cell by cell", _CHOOSING | {"epsilon", "max_size"})
TALL = SupportedOptions("a working set in memory", _CHOOSING)


def published(name: str, own_criterion: bool) -> SupportedOptions:
    """A published method, or one of the user's, searches plain subsets of the columns."""
    options = {"missing", "require"} | (set() if own_criterion else {"criterion"})
    if not own_criterion or name == "nrs":  # That criterion is the radius.
        options |= {"tolerance", "radius"}
    return SupportedOptions(f"the method {name!r}", frozenset(options), _USE_EXACT)


def approximate(goal: Goal) -> SupportedOptions:
    """Of the search for subsets that may lose something."""
    if goal.max_errors is None:
        return CHEAPEST_WITHIN_LOSS if goal.max_size is None else BEST_OF_SIZE
    return CHEAPEST_WITHIN_ERRORS if goal.max_size is None else FEWEST_ERRORS_OF_SIZE
