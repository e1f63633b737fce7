"""The model file: a `RuleSet` as JSON. docs/prediction.md describes the format."""

import json
from dataclasses import asdict
from datetime import date, datetime
from math import isnan
from pathlib import Path
from typing import Any

from reducts.rules.rule import OPERATORS, Condition, Rule
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import Column, one_or_several
from reducts.support.errors import InputError

FORMAT, VERSION = "reducts-rules", 1

_OPTIONAL = type(None)
_SCALARS = (str, int, float, bool)
_TYPES_OF_KIND = {"text": (str,), "number": (int, float), "boolean": (bool,), "date": (str,)}
_COLUMN = {
    "name": (str,),
    "position": (int,),
    "kind": (str,),
    "notation": (str, _OPTIONAL),
    "any_case": (bool,),
}


def as_document(rules: RuleSet) -> dict[str, Any]:
    marks = rules.missing_values
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": rules.target,
        "classes": rules.classes,
        "class_counts": rules.class_counts,
        "unmatched_counts": rules.unmatched_counts,
        "fallback": rules.fallback,
        "width": rules.width,
        "target_position": rules.target_position,
        "missing_values": None if marks is None else [str(mark) for mark in one_or_several(marks)],
        "columns": [{key: getattr(column, key) for key in _COLUMN} for column in rules.columns.values()],
        "rules": [asdict(rule) for rule in rules],
    }


def dumps(rules: RuleSet) -> str:
    return json.dumps(as_document(rules), indent=2, ensure_ascii=False, default=str)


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
        _require(version == VERSION, "version")
        return _rule_set(document)
    except ValueError as error:
        raise InputError(f"{path} is a damaged model file: {error}") from error


def _require(holds: object, key: str) -> None:
    if not holds:
        raise ValueError(f"{key!r} is missing or wrong")


def _field(holder: dict[str, Any], key: str, *types: type) -> Any:
    _require(key in holder and type(holder[key]) in types, key)
    return holder[key]


def _items(holder: dict[str, Any], key: str, *types: type) -> tuple[Any, ...]:
    _require(all(type(item) in types for item in _field(holder, key, list)), key)
    return tuple(holder[key])


def _counts(holder: dict[str, Any], key: str, classes: tuple[Any, ...], least: int = 0) -> tuple[int, ...]:
    counts = _items(holder, key, int)
    _require(len(counts) == len(classes) and all(least <= count < 2**53 for count in counts), key)
    return counts


def _rule_set(document: dict[str, Any]) -> RuleSet:
    classes, width = _items(document, "classes", *_SCALARS), _field(document, "width", int)
    _require(classes, "classes")
    sizes = _counts(document, "class_counts", classes, least=1)
    columns = {}
    for stored in _items(document, "columns", dict):
        column = Column(values=(), **{key: _field(stored, key, *types) for key, types in _COLUMN.items()})
        _require(column.kind in _TYPES_OF_KIND, "kind")
        _require(0 <= column.position < width, "position")
        columns[column.name] = column
    rules = []
    for stored in _items(document, "rules", dict):
        counts = _counts(stored, "counts", classes)
        _require(any(counts), "counts")
        conditions = [_condition(each, columns) for each in _items(stored, "conditions", dict)]
        rules.append(Rule.of(conditions, counts, classes, sizes))
        _require(stored.get("decision") == rules[-1].decision, "decision")
    marked = _field(document, "missing_values", list, _OPTIONAL) is not None
    model = RuleSet(
        rules=tuple(rules),
        target=_field(document, "target", str),
        classes=classes,
        class_counts=sizes,
        unmatched_counts=_counts(document, "unmatched_counts", classes),
        columns=columns,
        width=width,
        target_position=_field(document, "target_position", int, _OPTIONAL),
        missing_values=_items(document, "missing_values", str) if marked else None,
    )
    _require(document.get("fallback") == model.fallback, "fallback")
    return model


def _condition(stored: dict[str, Any], columns: dict[str, Column]) -> Condition:
    name, operator = _field(stored, "column", str), _field(stored, "operator", str)
    _require(name in columns, "column")
    _require(operator in OPERATORS, "operator")
    kind = columns[name].kind
    values = _items(stored, "values", *_TYPES_OF_KIND[kind])
    _require(values if OPERATORS[operator] is None else len(values) == OPERATORS[operator], "values")
    _require(not any(type(value) is float and isnan(value) for value in values), "values")
    if kind == "date":
        values = tuple((datetime if len(text) > 10 else date).fromisoformat(text) for text in values)
    condition = Condition(name, operator, values)
    _require(kind in ("number", "date") or not condition.is_interval, "operator")
    return condition
