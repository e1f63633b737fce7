"""Published algorithms, one a module, over one evaluator. Their settings are importable from here."""

from importlib import import_module
from typing import Any

from reducts.published.methods import METHODS

_HOMES = {name: module for module, name in METHODS.values()}
_HOMES |= {"Evaluator": "evaluator", "OwnAnswer": "running"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reducts.published' has no attribute {name!r}")
    return getattr(import_module(f"reducts.published.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
