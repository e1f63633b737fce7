"""The errors that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType
from typing import Any

from reducts.support.urls import without_password


class InputError(ValueError):
    """A table or an option that cannot be used. The message is one line that names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(without_password(message))  # A database's URL may be given in any wrong place.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` holds the best answer found until then."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(known)
    if nearest := get_close_matches(str(name), names, n=1, cutoff=0.5):
        return InputError(f"there is no {kind} {name!r}; did you mean {nearest[0]!r}?")
    shown = ", ".join(map(repr, names[:16])) + (", ..." if len(names) > 16 else "")
    return InputError(f"there is no {kind} {name!r}; choose from {shown}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"this needs {module.partition('.')[0]}: pip install 'reducts[{extra}]'") from error
