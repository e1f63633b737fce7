"""Which options of a goal each solver supports. It refuses all others by name, so none is ever ignored."""

from dataclasses import dataclass

from reducts.problem.goal import Goal
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import changed


@dataclass(frozen=True)
class Abilities:
    """The options that a solver, or a way of holding the rows, honours away from their defaults."""

    name: str  # as the subject of a sentence
    options: frozenset[str]
    advice: str = ""
    needs_all_rows: bool = True  # if not, a working set of them will do

    def allows(self, goal: Goal) -> bool:
        return changed(goal).keys() <= self.options

    def check(self, goal: Goal) -> None:
        for option, value in changed(goal).items():
            if option not in self.options:
                asked = keyword(option, value if isinstance(value, str) else None)
                raise InputError(f"{self.name} cannot honour {asked}{self.advice}")


_PRESERVING = frozenset({"criterion", "missing"})
_CHOOSING = frozenset({"require", "groups", "costs"})
_LOSING = frozenset({"epsilon", "max_size"})
_USE_EXACT = "; the method 'exact' can"

EXACT = Abilities("the method 'exact'", _PRESERVING | _CHOOSING, needs_all_rows=False)
GREEDY = Abilities("the method 'greedy'", _PRESERVING | _CHOOSING, _USE_EXACT, needs_all_rows=False)
CHECK = Abilities("a check", _PRESERVING, needs_all_rows=False)
LISTING = Abilities("a listing", _PRESERVING | {"require", "groups", "max_size"})
CHEAPEST_WITHIN_LOSS = Abilities("an approximate subset", _CHOOSING | {"missing", "epsilon"})
BEST_OF_SIZE = Abilities("the best subset of a size", _LOSING | {"missing", "require", "groups"})

# Ways of holding the rows.
WILDCARDS = Abilities("a table with wildcards", _CHOOSING | _LOSING | {"missing"})
ENGINE = Abilities("an engine", _CHOOSING | {"criterion"}, ", which needs the table in memory")
TALL = Abilities("a working set in memory", _CHOOSING)


def published(name: str, own_criterion: bool) -> Abilities:
    """A published method, or one of the user's, searches plain subsets of the columns."""
    options = {"missing", "require"} | (set() if own_criterion else {"criterion"})
    return Abilities(f"the method {name!r}", frozenset(options), _USE_EXACT)
