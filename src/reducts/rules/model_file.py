"""Reading and checking a model file. docs/model-file.md describes each version of the format."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from math import inf, isnan
from pathlib import Path
from typing import Any

from reducts.rules.card import Card
from reducts.rules.rule import OPERATORS, Condition, Rule
from reducts.rules.rule_set import COLUMN_1, COLUMN_2, FORMAT, SCALARS, VERSION, RuleSet
from reducts.schema.table import Column
from reducts.support.errors import InputError

_NULL = type(None)
_INFINITIES = frozendict({"inf": inf, "-inf": -inf})  # JSON has none, so they are text among numbers.
_LARGEST = 2**53
_TYPES_OF_KIND = frozendict(text=(str,), number=(int, float), boolean=(bool,), date=(str,))


def load_rules(path: Any) -> RuleSet:
    """Read a model file that `RuleSet.save` or `reducts rules --save` wrote."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {str(path)!r}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a model file: it is not valid JSON ({error})") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a model file; `reducts rules TABLE --save FILE` writes one")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(f"{path} has format version {version}, newer than {VERSION}; upgrade reducts")
    try:
        _require(version in range(1, VERSION + 1), "version")
        return _rule_set(document, first=version == 1)
    except ValueError as error:
        raise InputError(f"{path} is a damaged model file: {error}") from error


def column_of_classes(name: str, classes: Sequence[Any]) -> Column:
    """How to read an outcome of which only the values are known."""
    types = set(map(type, classes))
    kind = "boolean" if types == {bool} else "number" if types <= {int, float} else "text"
    return Column(name, -1, (), kind=kind)


def _require(holds: object, key: str) -> None:
    if not holds:
        raise ValueError(f"{key!r} is missing or wrong")


def _field(holder: dict[str, Any], key: str, *types: type) -> Any:
    _require(key in holder and type(holder[key]) in types, key)
    return holder[key]


def _items(holder: dict[str, Any], key: str, *types: type) -> tuple[Any, ...]:
    _require(all(type(item) in types for item in _field(holder, key, list)), key)
    return tuple(holder[key])


def _by_class(holder: dict[str, Any], key: str, classes: tuple[Any, ...], *types: type) -> tuple[Any, ...]:
    numbers = _items(holder, key, *types)
    _require(len(numbers) == len(classes) and all(0 <= number < _LARGEST for number in numbers), key)
    return numbers


def _rule_set(document: dict[str, Any], first: bool) -> RuleSet:
    target, width = _field(document, "target", str), _field(document, "width", int)
    classes = _items(document, "classes", *SCALARS)
    _require(classes, "classes")
    counted = (int,) if first else (int, float)
    sizes = _by_class(document, "class_counts", classes, *counted)
    _require(all(sizes), "class_counts")
    columns = {}
    for stored in _items(document, "columns", dict):
        column = _column(stored, COLUMN_1 if first else COLUMN_2)
        _require(0 <= column.position < width, "position")
        columns[column.name] = column
    outcome = column_of_classes(target, classes) if first else _outcome(_field(document, "outcome", dict))
    named = classes
    if outcome.kind == "number":
        named = tuple(_INFINITIES.get(each, each) for each in classes)
    rules = []
    for stored in _items(document, "rules", dict):
        counts = _by_class(stored, "counts", classes, *counted)
        _require(any(counts), "counts")
        _require(stored.get("decision") in classes, "decision")
        label = classes.index(stored["decision"])
        _require(not first or label == counts.index(max(counts)), "decision")
        points = None if first else _field(stored, "points", int)
        _require(first or 0 < stored["points"] < _LARGEST, "points")
        conditions = [_condition(each, columns) for each in _items(stored, "conditions", dict)]
        rules.append(Rule.of(conditions, counts, named, sizes, label, points))
    weights = (1.0,) * len(classes) if first else _by_class(document, "class_weights", classes, *counted)
    _require(all(weights), "class_weights")
    marked = first and _field(document, "missing_values", list, _NULL) is not None
    model = RuleSet(
        rules=tuple(rules),
        target=target,
        classes=named,
        class_counts=sizes,
        unmatched_counts=_by_class(document, "unmatched_counts", classes, *counted),
        class_weights=weights,
        start=None if first else _by_class(document, "start", classes, int),
        columns=columns,
        outcome=outcome,
        width=width,
        target_position=_field(document, "target_position", int, _NULL),
        missing_values=_items(document, "missing_values", str) if marked else None,
        card=_card(_field(document, "card", dict), classes, named) if document["version"] == 3 else None,
    )
    _require(document.get("fallback") == classes[named.index(model.fallback)], "fallback")
    return model


def _card(stored: dict[str, Any], classes: tuple[Any, ...], named: tuple[Any, ...]) -> Card:
    _require(len(classes) == 2 and stored.get("positive") in classes, "positive")
    cut_off = _field(stored, "cut_off", int)
    intercept, slope = (_field(stored, key, int, float) for key in ("intercept", "slope"))
    _require(abs(cut_off) < _LARGEST, "cut_off")
    _require(abs(intercept) < _LARGEST, "intercept")
    _require(0 <= slope < _LARGEST, "slope")
    return Card(named[classes.index(stored["positive"])], cut_off, intercept, slope)


def _column(stored: dict[str, Any], keys: Mapping[str, Any]) -> Column:
    given = {key: _field(stored, key, *types) for key, types in keys.items()}
    given |= {key: _items(stored, key, str) for key, value in given.items() if type(value) is list}
    _require(given["kind"] in _TYPES_OF_KIND, "kind")
    return Column(values=(), **given)


def _outcome(stored: dict[str, Any]) -> Column:
    column = _column(stored, COLUMN_2)
    if _field(stored, "cuts", list, _NULL) is None:
        return column
    _require(column.kind in ("number", "date"), "cuts")
    return replace(column, cuts=_values(stored, "cuts", column.kind))


def _condition(stored: dict[str, Any], columns: dict[str, Column]) -> Condition:
    name, operator = _field(stored, "column", str), _field(stored, "operator", str)
    _require(name in columns, "column")
    _require(operator in OPERATORS, "operator")
    kind = columns[name].kind
    values = _values(stored, "values", kind)
    _require(values if OPERATORS[operator] is None else len(values) == OPERATORS[operator], "values")
    condition = Condition(name, operator, values)
    _require(kind in ("number", "date") or not condition.is_interval, "operator")
    return condition


def _values(holder: dict[str, Any], key: str, kind: str) -> tuple[Any, ...]:
    values = _items(holder, key, *SCALARS)
    if kind == "number":
        values = tuple(_INFINITIES.get(value, value) for value in values)
    _require(all(type(value) in _TYPES_OF_KIND[kind] for value in values), key)
    _require(not any(type(value) is float and isnan(value) for value in values), key)
    if kind == "date":
        return tuple((datetime if len(text) > 10 else date).fromisoformat(text) for text in values)
    return values
